"""Blocks of addresses, of the sizes that blocklists have."""

from random import Random
from socket import AF_INET, AF_INET6, inet_ntop
from typing import NamedTuple

IPV4_PREFIXES = (32, 32, 32, 32, 30, 28, 24, 24, 24, 22)
IPV6_PREFIXES = (128, 128, 64, 64, 64, 56, 48, 48, 44)
# The first 12 bits of what the regional registries give out.
REGISTRIES = (0x200, 0x240, 0x260, 0x280, 0x2A0, 0x2C0)


def spell(address: int) -> str:
    """The numbers below 2^32 stand for IPv4. ipaddress would take several times as long."""
    family, size = (AF_INET6, 16) if address >> 32 else (AF_INET, 4)
    return inet_ntop(family, address.to_bytes(size, "big"))


class Block(NamedTuple):
    first: int
    last: int
    prefix: int

    def __str__(self) -> str:
        return f"{spell(self.first)}/{self.prefix}"


class Internet:
    """Draws addresses and blocks. Those of IPv6 lie within 20,000 providers' /32 allocations."""

    def __init__(self, seed: int, ipv6_share: float) -> None:
        self.chance = chance = Random(seed)
        self.ipv6_share = ipv6_share
        self.providers = [
            chance.choice(REGISTRIES) << 20 | chance.getrandbits(20) for _ in range(20_000)
        ]

    def address(self) -> int:
        if self.chance.random() < self.ipv6_share:
            return self.chance.choice(self.providers) << 96 | self.chance.getrandbits(96)
        return self.chance.getrandbits(32)

    def block(self) -> Block:
        address = self.address()
        bits, prefixes = (128, IPV6_PREFIXES) if address >> 32 else (32, IPV4_PREFIXES)
        prefix = self.chance.choice(prefixes)
        mask = (1 << bits - prefix) - 1
        return Block(address & ~mask, address | mask, prefix)

    def separate_blocks(self, count: int) -> list[Block]:
        """In ascending order. No two touch, so each stays a range of its own."""
        blocks: list[Block] = []
        for block in sorted(self.block() for _ in range(count + count // 4)):
            if not blocks or block.first > blocks[-1].last + 1:
                blocks.append(block)
        return sorted(self.chance.sample(blocks, count))
