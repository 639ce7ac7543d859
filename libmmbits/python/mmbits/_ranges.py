"""Addresses, networks and ranges."""

from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network
from typing import TypeAlias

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
