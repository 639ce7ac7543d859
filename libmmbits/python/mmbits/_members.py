"""Members and matches, from the library's numbers and bytes to Python's types."""

from collections.abc import Callable, Iterator
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from ._params import KeyRule
from ._ranges import RULES_WITH_VALUES, AddressRange, Network

if TYPE_CHECKING:
    from ._native import Listing, _Range

Match: TypeAlias = range | AddressRange | str | bytes

_Item = TypeVar("_Item")
_MAPPED = range(0xFFFF << 32, 0x10000 << 32)


def _drain(next_items: Callable[[], list[_Item]]) -> Iterator[_Item]:
    while items := next_items():
        yield from items


def _range(native: "_Range", key_rule: KeyRule | None) -> range | AddressRange:
    first, last, is_ipv6 = native
    if key_rule != "ip":
        return range(first, last + 1)
    address = IPv6Address if is_ipv6 else IPv4Address
    return AddressRange(address(first), address(last))


def _text(key: bytes) -> str | bytes:
    """What is not UTF-8 stays bytes, since no str is the same key."""
    try:
        return key.decode()
    except UnicodeDecodeError:
        return key


def _addresses(listing: "Listing") -> Iterator[str]:
    for first, last, is_ipv6 in _drain(listing.next_ranges):
        if not is_ipv6:
            yield from map(str, map(IPv4Address, range(first, last + 1)))
            continue
        below = range(first, min(last + 1, _MAPPED.start))
        above = range(max(first, _MAPPED.stop), last + 1)
        for values in below, above:
            yield from map(str, map(IPv6Address, values))


def members(listing: "Listing", key_rule: KeyRule | None) -> Iterator[int | str | bytes]:
    if key_rule == "ip":
        return _addresses(listing)
    if key_rule in RULES_WITH_VALUES:
        return _drain(listing.next_values)
    return _drain(listing.next_keys)


def ranges(listing: "Listing", key_rule: KeyRule | None) -> Iterator[range | AddressRange]:
    return (_range(native, key_rule) for native in _drain(listing.next_ranges))


def networks(listing: "Listing") -> Iterator[Network]:
    for address, prefix_length, is_ipv6 in _drain(listing.next_blocks):
        yield (IPv6Network if is_ipv6 else IPv4Network)((address, prefix_length))


def match(native: "_Range | bytes", key_rule: KeyRule | None) -> Match:
    if isinstance(native, tuple):
        return _range(native, key_rule)
    if key_rule == "bytes":
        return native
    # The library gives a part of the key that was asked for, in that key's spelling.
    return (
        native.strip().lower().removesuffix(b".").decode()
        if key_rule == "domain"
        else _text(native)
    )
