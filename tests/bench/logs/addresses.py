"""Rules for addresses in each spelling, and for what only looks like one."""

from collections.abc import Callable
from ipaddress import IPv4Address, IPv6Address
from random import Random

from .grammar import Address, Rules, Word


def some_bits(chance: Random, count: int) -> int:
    """Half of the time one of a few hundred values, since a log has regular visitors."""
    if chance.random() < 0.5:
        return chance.getrandbits(count)
    return int(512 ** chance.random()) * 0x9E3779B97F4A7C15F39CC0605CEDC835 % (1 << count)


def some_ipv4(chance: Random) -> IPv4Address:
    return IPv4Address((1 << 24) + some_bits(chance, 32) % (223 << 24))


def some_ipv6(chance: Random) -> IPv6Address:
    """Groups are long, short or zero, so that the :: falls in every place, or in none."""
    bits = some_bits(chance, 128)
    value = (0x2001, 0x2400, 0x2600, 0x2A0E, 0xFD00, 0xFD7A, 0x2A02, 0x2C0F)[bits >> 125]
    for group in range(7):
        mask = (0xFFFF, 0xFFFF, 0xFF, 0)[bits >> (110 + 2 * group) & 3]
        value = value << 16 | bits >> 16 * group & mask
    return IPv6Address(value)


def link_local(chance: Random) -> IPv6Address:
    return IPv6Address(0xFE80 << 112 | some_bits(chance, 64))


def compressed(value: Address) -> Word:
    return Word(str(value), value)


def full(value: IPv6Address) -> Word:
    # The same as `exploded`, which takes several times as long.
    return Word(value.packed.hex(":", 2), value)


def capitals(value: IPv6Address) -> Word:
    return Word(str(value).upper(), value)


def mapped(chance: Random) -> Word:
    value = some_ipv4(chance)
    return Word(f"::ffff:{value}", value)


def mapped_in_full(chance: Random) -> Word:
    value = some_ipv4(chance)
    return Word(full(IPv6Address(0xFFFF << 32 | int(value))).text, value)


def one_of(*values: Address) -> Callable[[Random], Word]:
    return lambda chance: compressed(chance.choice(values))


def version(chance: Random) -> Word:
    text = f"{chance.randint(1, 20)}.{chance.randrange(30)}.{chance.randrange(9)}."
    text += str(chance.randrange(120))
    return Word(text, IPv4Address(text), "a version")


def browser_version(chance: Random) -> Word:
    text = f"{chance.randint(101, 135)}.0.0.0"
    return Word(text, IPv4Address(text), "a version")


def in_name(chance: Random) -> Word:
    """A provider names a host after its address, and a reverse zone after its mirror image."""
    value = some_ipv4(chance)
    return Word(str(value), value, "part of a dotted name")


def eight_pairs(chance: Random) -> Word:
    text = chance.randbytes(8).hex(":")
    return Word(text, IPv6Address(text), "eight hexadecimal pairs")


RULES: Rules = {
    "ip": ["$v4", "$v4", "$v4", "$v6"],
    "ip_port": ["$v4:$port", "$v4:$port", "[$v6]:$port"],
    "v4": lambda chance: compressed(some_ipv4(chance)),
    "v6": lambda chance: compressed(some_ipv6(chance)),
    "v6_full": lambda chance: full(some_ipv6(chance)),
    "v6_capitals": lambda chance: capitals(some_ipv6(chance)),
    "link": lambda chance: compressed(link_local(chance)),
    "link_full": lambda chance: full(link_local(chance)),
    "multicast_full": lambda chance: full(IPv6Address(0xFF02 << 112 | chance.choice((1, 2, 251)))),
    "unspecified_full": lambda _: full(IPv6Address(0)),
    "mapped": mapped,
    "mapped_full": mapped_in_full,
    "net4": lambda chance: compressed(IPv4Address(int(some_ipv4(chance)) >> 8 << 8)),
    "net6": lambda chance: compressed(IPv6Address(int(some_ipv6(chance)) >> 72 << 72)),
    "own": ["$own4", "$own4", "$own6"],
    "own4": one_of(*(IPv4Address("192.0.2.8") + i for i in range(8))),
    "own6": one_of(*(IPv6Address("2001:db8::50") + i for i in range(8))),
    "lan": lambda chance: compressed(IPv4Address(10 << 24 | some_bits(chance, 12))),
    "any4": one_of(IPv4Address("0.0.0.0")),
    "loop4": one_of(IPv4Address("127.0.0.1"), IPv4Address("127.0.0.2")),
    "loop6": one_of(IPv6Address("::1")),
    "version": version,
    "browser_version": browser_version,
    "in_name": in_name,
    "eight_pairs": eight_pairs,
    "dashed": lambda chance: str(some_ipv4(chance)).replace(".", "-"),
    "reverse": ["$in_name.in-addr.arpa", "$in_name.in-addr.arpa", "$nibbles.ip6.arpa"],
    "nibbles": lambda chance: ".".join(reversed(some_ipv6(chance).packed.hex())),
    "mac": lambda chance: chance.randbytes(6).hex(":"),
    "md5_pairs": lambda chance: chance.randbytes(16).hex(":"),
    "sha1_pairs": lambda chance: chance.randbytes(20).hex(":").upper(),
    "provider_name": [
        "$in_name.dyn.$domain",
        "static.$in_name.clients.$domain",
        "host-$in_name.pool.$domain",
        "ip-$dashed.$domain",
        "$host",
    ],
}
