"""Addresses, networks and ranges, which reach the library as the text that its key rules read."""

import operator
from dataclasses import dataclass
from ipaddress import (
    IPv4Address,
    IPv4Interface,
    IPv4Network,
    IPv6Address,
    IPv6Interface,
    IPv6Network,
)
from typing import Any, TypeAlias

from ._errors import InvalidKeyError

Address: TypeAlias = IPv4Address | IPv6Address
Network: TypeAlias = IPv4Network | IPv6Network

RULES_WITH_VALUES = ("int", "uint", "ip")


@dataclass(frozen=True)
class AddressRange:
    """Consecutive addresses of one family, both ends included.

    It is no tuple, which would pass for a batch of just its two ends.
    """

    first: Address
    last: Address

    def __contains__(self, address: Address) -> bool:
        """As in a set, an address in ::ffff:0:0/96 is IPv4."""
        if not isinstance(address, Address):
            raise TypeError(f"this takes an IPv4Address or IPv6Address, not {address!r}")
        first, asked, last = map(_position, (self.first, address, self.last))
        return first <= asked <= last

    def __str__(self) -> str:
        return f"{self.first}-{self.last}"


def _position(address: Address) -> tuple[int, int]:
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or address
    return address.version, int(address)


def is_one_range(keys: object) -> bool:
    """Whether all of these keys can be stored as one item, however many they are."""
    if isinstance(keys, range):
        return bool(keys) and abs(keys.step) == 1
    return isinstance(keys, Network | AddressRange)


def _spell_value(value: int, key_rule: str) -> str:
    return str(IPv4Address(value) if key_rule == "ip" and 0 <= value < 2**32 else value)


def spell(key: object, key_rule: str | None) -> str:
    """The native module calls this for a key that is no str, bytes or int."""
    if isinstance(key, IPv4Interface | IPv6Interface):
        raise TypeError(f"{key!r} is both an address and a network; pass its .ip or .network")
    if isinstance(key, Address | Network | AddressRange):
        if key_rule != "ip":
            raise TypeError(f'{key!r} is a key only under key_rule="ip"')
        return str(key)
    if not isinstance(key, range):
        raise TypeError(f"a key is a str, bytes or int, not {type(key)!r}")
    if key_rule not in RULES_WITH_VALUES:
        raise TypeError(f"{key!r} needs the key rule int, uint or ip")
    if not is_one_range(key):
        raise InvalidKeyError(f"{key!r} is empty or has gaps, so it cannot be one item of a batch")
    return "-".join(_spell_value(end, key_rule) for end in sorted((key[0], key[-1])))


def spell_all(keys: tuple[Any, ...], key_rule: str | None) -> tuple[str | bytes, ...]:
    """For a batch with such a key. It cannot mix text with integers, so those are spelled too."""

    def spelled(key: Any) -> str | bytes:
        if isinstance(key, str | bytes):
            return key
        if hasattr(key, "__index__") and not isinstance(key, bool):
            return _spell_value(operator.index(key), key_rule or "")
        return spell(key, key_rule)

    return tuple(map(spelled, keys))
