"""Seeded random members for an exact set of each key rule, shaped to reach every form of block.

A sample knows its members by plain means, so that it checks the reader as well as the command.
"""

from bisect import bisect_right
from ipaddress import IPv4Address, IPv6Address, summarize_address_range

import exact_reader
import key_rules
from exact_reader import FIRST_MAPPED, WINDOW

RULES = ["text", "bytes", "int", "ip", "hex", "uint", "host", "domain"]
LAST_MAPPED = FIRST_MAPPED + 2**32 - 1


def merged(ranges):
    result = []
    for first, last in sorted(ranges):
        if result and first <= result[-1][1] + 1:
            result[-1] = (result[-1][0], max(result[-1][1], last))
        else:
            result.append((first, last))
    return result


def spell_range(first, last):
    return (str(first) if first == last else f"{first}-{last}").encode()


def holds(ranges, value):
    place = bisect_right(ranges, value, key=lambda each: each[0])
    return place > 0 and value <= ranges[place - 1][1]


def group_of_ranges(rng, start, bits):
    """The counts, lengths and gaps lie around the thresholds of the canonical file."""
    count = rng.choice([1, 2, 3, 7, 16, 31, 32, 33, 127, 128, 129, 255, 256, 257, 600])
    gap = rng.choice([1, 2, 8, 30, 31, 60, 500, 2 ** rng.randrange(bits - 6)])
    lengths = rng.choice([[1], [1], [1, 2], [2], [1, 3], [1] * 40 + [900], [5, 40], [3, 200_000]])
    for _ in range(count):
        length = rng.choice(lengths)
        yield start, start + length - 1
        start += length + rng.randint(1, gap)


def number_ranges(rng, bits, groups):
    ranges, top = [], 2**bits
    for _ in range(groups):
        near = rng.choice([0, top // 2, top, *(rng.randrange(top) for _ in range(3))])
        near = rng.choice([near, near // WINDOW * WINDOW, ranges[-1][1] if ranges else 0])
        ranges += group_of_ranges(rng, near - rng.choice([0, 1, 2, 300, 3000, -5]), bits)
    return [(max(a, 0), min(b, top - 1)) for a, b in ranges if b >= 0 and a < top]


def ends_of(rng, ranges, top):
    chosen = ranges[:3] + ranges[-3:] + rng.sample(ranges, min(len(ranges), 40))
    ends = [end + step for each in chosen for end in each for step in (-1, 0, 1)]
    return [end for end in [0, top - 1, rng.randrange(top), *ends] if 0 <= end < top]


class Sample:
    """`lines` build the set, which stores `ranges` and `strings`. `answers` maps keys to bools."""

    def __init__(self, rng, rule, size):
        self.rule = RULES.index(rule) + 1
        self.ignore_case = rule == "text" and rng.random() < 0.5
        self.options = ["--exact", "--keys", rule, *["--ignore-case"] * self.ignore_case]
        self.lines, self.ranges, self.strings, self.answers = [], [], [], {}
        if rule in ("int", "uint"):
            self.add_numbers(rng, size, 64, lambda n: n - 2**63 if rule == "int" else n)
        elif rule == "ip":
            self.add_numbers(rng, size, 32, IPv4Address)
            self.add_ipv6(rng, size)
        elif rule == "domain":
            self.add_domains(rng, size)
        else:
            self.add_keys(rng, size, {"hex": digits, "host": name}.get(rule, text))
        self.lines += self.lines[:9]
        rng.shuffle(self.lines)

    def add_numbers(self, rng, size, bits, spell):
        given = number_ranges(rng, bits, 2 * size)
        self.lines += [spell_range(*map(spell, each)) for each in given]
        self.ranges = merged(given)
        for number in ends_of(rng, self.ranges, 2**bits):
            self.answers[str(spell(number)).encode()] = holds(self.ranges, number)

    def add_ipv6(self, rng, size):
        outside = []
        for _ in range(size * 12):
            start = rng.choice([0, FIRST_MAPPED, LAST_MAPPED + 1, 2**128 - 1, 0x20010DB8 << 96])
            start += rng.choice([-1, 1]) * rng.getrandbits(rng.choice([2, 20, 60, 90]))
            first = min(max(start, 0), 2**128 - 1)
            last = min(first + rng.getrandbits(rng.choice([0, 1, 8, 16, 34])), 2**128 - 1)
            if FIRST_MAPPED <= first <= last <= LAST_MAPPED:
                continue
            ends = IPv6Address(first), IPv6Address(last)
            if last - first < 9 and not FIRST_MAPPED - 9 < first <= LAST_MAPPED:
                self.lines += [str(block).encode() for block in summarize_address_range(*ends)]
            else:
                self.lines.append(spell_range(*ends))
            outside += [(first, min(last, FIRST_MAPPED - 1)), (max(first, LAST_MAPPED + 1), last)]
        ranges = merged((first, last) for first, last in outside if first <= last)
        for address in ends_of(rng, ranges, 2**128):
            if not FIRST_MAPPED <= address <= LAST_MAPPED:
                self.answers[str(IPv6Address(address)).encode()] = holds(ranges, address)
        ordinals = merged(tuple(map(exact_reader.ordinal_of, each)) for each in ranges)
        edges = [edge for first, last in ordinals for edge in (first, last + 1) if edge < 2**128]
        self.strings = list(map(exact_reader.boundary_of, edges))

    def add_keys(self, rng, size, make):
        def stored(key):
            key = key_rules.canonical(key, self.rule, self.ignore_case)
            return exact_reader.string_of(key, self.rule)

        self.lines = [make(rng) for _ in range(size * size * 9)]
        members = set(map(stored, self.lines))
        self.strings = sorted(members)
        for key in self.lines[:60] + [make(rng) for _ in range(100)]:
            self.answers[key] = stored(key) in members

    def add_domains(self, rng, size):
        def is_member(labels):
            above = (labels[i:] for i in range(len(labels)))
            return next((given[each] for each in above if each in given), False)

        given = {}
        for _ in range(size * size * 9):
            key, blocks = name(rng), rng.random() < 0.6
            needs_sign = key.startswith(b"-") or rng.random() < 0.2
            self.lines.append((b"+" * needs_sign if blocks else b"-") + key)
            given[labels_of(key)] = blocks and given.get(labels_of(key), True)
        changes = (each for each in given if is_member(each) != is_member(each[1:]))
        self.strings = sorted(b" ".join(reversed(labels)) for labels in changes)
        for key in [*map(b".".join, list(given)[:60]), *(name(rng) for _ in range(150))]:
            self.answers[key] = is_member(labels_of(key))


def text(rng):
    """Many share their first 8 bytes, which are all that the index has."""
    start = rng.choice([b"k", b"K", b"https://example.org/", b"\xff" * 8, b"long" * 40])
    size = rng.choice([0, 1, 2, 3, 13, 14, 15, 16, 142, 143])
    return start + bytes(rng.choices(b"aAb \x01\xc3\xff", k=size))


def digits(rng):
    start = rng.choice([b"\0", b"\0" * 8, b"\xff" * 9, rng.randbytes(16)])
    spelt = (start + bytes(rng.choices(b"\0\1\n\xff", k=rng.randrange(6)))).hex().encode()
    return rng.choice([spelt, spelt.upper()])


def name(rng):
    labels = rng.choices([b"a", b"A", b"a-", b"-a", b"ab", b"_", b"b" * 40], k=rng.randrange(5))
    top = rng.choice([b"example", b"example-1", b"test", b"x%d" % rng.randrange(40)])
    return b".".join([*labels, top]) + rng.choice([b"", b"."])


def labels_of(key):
    return tuple(key.lower().rstrip(b".").split(b"."))
