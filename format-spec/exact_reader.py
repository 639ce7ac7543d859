"""Looking up, listing and verifying an exact set, as exact.md says. reader.py is its command."""

import struct
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from ipaddress import IPv4Address, IPv6Address
from itertools import pairwise
from os.path import commonprefix
from typing import NamedTuple, Protocol

from conventions import GOLDEN_RATIO, U64, Newer, ceil_div, require, xxh3
from key_rules import DOMAIN, HEX, INT, IP, UINT, canonical

FIELDS_OFFSET = 22
FIELDS = struct.Struct("<BB7Q16s16s88s")
VALUES, RANGES, BITS = 1, 2, 3
NODE_KEYS, BLOCK_STRINGS, WINDOW = 8, 16, 65536
FIRST_MAPPED, FIRST_ORDINAL = 0xFFFF << 32, 2**32

# The first and the last of some consecutive numbers or ordinals.
Range = tuple[int, int]


class Container(Protocol):
    ignore_case: bool

    def payload(self, offset: int, size: int) -> bytes: ...


class Fields(NamedTuple):
    digest: int
    number_blocks: int
    number_bytes: int
    number_ranges: int
    strings: int
    string_bytes: int
    longest: int
    numbers: int
    ipv6_addresses: int


class Part(NamedTuple):
    name: str
    offset: int
    size: int

    def read(self, file: Container, start: int, size: int) -> bytes:
        require(0 <= size <= self.size - start, f"an offset into the {self.name}")
        return file.payload(self.offset + start, size)

    def whole(self, file: Container) -> bytes:
        return self.read(file, 0, self.size)

    def words(self, file: Container, first: int, count: int) -> tuple[int, ...]:
        return struct.unpack(f"<{count}Q", self.read(file, 8 * first, 8 * count))


def pack_words(words: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(words)}Q", *words)


def size_of(ranges: Iterable[Range]) -> int:
    return sum(last - first + 1 for first, last in ranges)


def maximal(ranges: Iterable[Range]) -> list[Range]:
    """Joins the ascending ranges that touch."""
    joined: list[Range] = []
    for first, last in ranges:
        touches = bool(joined) and joined[-1][1] + 1 == first
        joined.append((joined.pop()[0] if touches else first, last))
    return joined


# An index


def level_sizes(keys: int) -> list[int]:
    """How many keys each level has, from level 0 up."""
    sizes = [keys]
    while sizes[-1] > NODE_KEYS:
        sizes.append(ceil_div(sizes[-1], NODE_KEYS))
    return sizes


def index_size(keys: int) -> int:
    return sum(64 * ceil_div(size, NODE_KEYS) for size in level_sizes(keys))


def index_of(keys: Sequence[int]) -> bytes:
    levels = [keys[:: NODE_KEYS**height] for height in range(len(level_sizes(len(keys))))]
    padded = ([*level, *[U64 - 1] * (-len(level) % NODE_KEYS)] for level in reversed(levels))
    return b"".join(map(pack_words, padded))


def search(file: Container, index: Part, keys: int, wanted: int) -> tuple[int, int] | None:
    """The last block whose key is no larger, and that key."""
    level = place = 0
    for size in reversed(level_sizes(keys)):
        first = place * NODE_KEYS
        # The padding is left out, since 2^64 - 1 may be what is wanted.
        node = index.words(file, level + first, min(NODE_KEYS, size - first))
        within = bisect_right(node, wanted) - 1
        if within < 0:
            return None
        level, place = level + ceil_div(size, NODE_KEYS) * NODE_KEYS, first + within
    return place, node[within]


# Numbers


class Descriptor(NamedTuple):
    start: int
    form: int
    width: int
    offsets: int  # The spec's `count`, a name that tuples have taken.
    last_bucket: int

    @classmethod
    def of(cls, word: int) -> "Descriptor":
        return cls(word % 2**40, word >> 40 & 3, word >> 42 & 63, word >> 48 & 255, word >> 56)

    @property
    def words(self) -> int:
        return self.last_bucket << 8 | self.offsets

    @property
    def size(self) -> int:
        if self.form == BITS:
            return 8 * self.words
        return self.last_bucket + 2 + ceil_div(self.offsets * self.width, 8)


def decode_bits(descriptor: Descriptor, base: int, block: bytes) -> list[Range]:
    require(descriptor.width == 0 and base % 64 == 0, "the width or base of a block of bits")
    require(base % WINDOW + 8 * len(block) <= WINDOW, "a block of bits leaves its window")
    bits = f"{int.from_bytes(block, 'little'):b}"[::-1]
    require("1" in bits, "a block has no member")
    return maximal((base + i, base + i) for i, bit in enumerate(bits) if bit == "1")


def decode_offsets(descriptor: Descriptor, block: bytes) -> list[int]:
    _, _, width, count, last_bucket = descriptor
    below, low_bits = block[: last_bucket + 2], int.from_bytes(block[last_bucket + 2 :], "little")
    require(width <= 56, "a block's width")
    require(below[0] == 0 and below[-1] == count and list(below) == sorted(below), "bucket table")
    return [0] + [
        bucket << width | (low_bits >> i * width) % (1 << width)
        for bucket, (start, end) in enumerate(pairwise(below))
        for i in range(start, end)
    ]


def decode_numbers(descriptor: Descriptor, base: int, block: bytes) -> list[Range]:
    """A block's members, as ascending ranges."""
    if descriptor.form == BITS:
        return decode_bits(descriptor, base, block)
    numbers = [base + offset for offset in decode_offsets(descriptor, block)]
    require(max(numbers) < U64, "an offset takes a number past 2^64 - 1")
    if descriptor.form == VALUES:
        require(all(a < b for a, b in pairwise(numbers)), "the order of values")
        return maximal((number, number) for number in numbers)
    require(descriptor.form == RANGES and len(numbers) % 2 == 0, "a block's form or count")
    ranges = list(zip(numbers[::2], numbers[1::2], strict=True))
    require(all(first <= last for first, last in ranges), "a range ends before it starts")
    require(all(a[1] + 1 < b[0] for a, b in pairwise(ranges)), "the gap between ranges")
    return ranges


# Strings


def decode_size(block: bytes, at: int, nibble: int) -> tuple[int, int]:
    """`shared` or `rest`, and where its varint ends."""
    if nibble < 15:
        return nibble, at
    varint = block[at : at + 4]
    size = next((i + 1 for i, byte in enumerate(varint) if byte < 0x80), 0)
    require(size > 0, "a varint")
    return 15 + sum(varint[i] % 0x80 << 7 * i for i in range(size)), at + size


def decode_strings(block: bytes, count: int) -> list[bytes]:
    strings, string, at = [], b"", 0
    for _ in range(count):
        require(at < len(block), "a block lacks a string")
        sizes = block[at]
        shared, at = decode_size(block, at + 1, sizes >> 4)
        rest, at = decode_size(block, at, sizes & 15)
        before, string, at = string, string[:shared] + block[at : at + rest], at + rest
        require(shared == len(commonprefix([before, string])), "a string's shared size")
        strings.append(string)
    require(at == len(block), "the size of a block of strings")
    return strings


def index_key(string: bytes) -> int:
    return int.from_bytes(string[:8].ljust(8, b"\0"), "big")


def filter_buckets(strings: int) -> int:
    return ceil_div(strings * 10, 512)


def filter_bits(string: bytes, buckets: int) -> tuple[int, list[int]]:
    """The string's bucket, and the bit that it sets in each word there."""
    word = xxh3(string) * GOLDEN_RATIO % U64
    pattern = word * 0xD6E8FEB86659FD93 % U64
    return word * buckets >> 64, [1 << (pattern >> (16 + 6 * i)) % 64 for i in range(8)]


def string_of(key: bytes, rule: int) -> bytes:
    """How canonical bytes are stored, under a rule that has no numbers."""
    if rule == HEX:
        return bytes.fromhex(key.decode())
    return b" ".join(reversed(key.split(b"."))) if rule == DOMAIN else key


def key_of(string: bytes, rule: int) -> bytes:
    if rule == HEX:
        return string.hex().encode()
    return b".".join(reversed(string.split(b" "))) if rule == DOMAIN else string


def names_at_or_above(string: bytes) -> list[bytes]:
    labels = string.split(b" ")
    return [b" ".join(labels[: i + 1]) for i in range(len(labels))]


# IPv6


def ordinal_of(address: int) -> int:
    return address + 2**32 if address < FIRST_MAPPED else address


def address_of(ordinal: int) -> int:
    return ordinal - 2**32 if ordinal < FIRST_MAPPED + 2**32 else ordinal


def boundary_of(ordinal: int) -> bytes:
    return ordinal.to_bytes(16, "big").rstrip(b"\0")


def ordinal_ranges(boundaries: Iterable[bytes]) -> list[Range]:
    ordinals = [int.from_bytes(boundary.ljust(16, b"\0"), "big") for boundary in boundaries]
    ends = [*ordinals[1::2], 2**128]
    return [(first, end - 1) for first, end in zip(ordinals[::2], ends, strict=False)]


class Exact:
    """The header's fields, and where they put the parts of the payload."""

    all_in_use, present = True, "yes"

    def __init__(self, header: bytes, rule: int) -> None:
        hash_id, zero, *words, numbers, addresses, zeros = FIELDS.unpack_from(header, FIELDS_OFFSET)
        if hash_id > 1:
            raise Newer("hash id")
        require(hash_id == 1 and zero == 0 and not any(zeros), "hash id or unused fields")
        words += [int.from_bytes(count, "little") for count in (numbers, addresses)]
        self.fields, self.rule = Fields(*words), rule
        self.check_fields()
        self.lay_out()

    def check_fields(self) -> None:
        f = self.fields
        if f.number_blocks == 0 or self.rule not in (INT, UINT, IP):
            unused = (f.number_blocks, f.number_bytes, f.number_ranges, f.numbers)
            require(not any(unused), "the fields of numbers")
        if f.strings == 0 or self.rule in (INT, UINT):
            unused = (f.strings, f.string_bytes, f.longest, f.ipv6_addresses)
            require(not any(unused), "the fields of strings")
        require(max(f.number_blocks, f.number_bytes, f.strings, f.string_bytes) <= 2**40, "a size")
        require(f.longest <= min(f.string_bytes, 2**24), "longest")
        require(f.numbers <= U64 and (self.rule == IP or f.ipv6_addresses == 0), "a count")

    def lay_out(self) -> None:
        f = self.fields
        self.string_blocks = ceil_div(f.strings, BLOCK_STRINGS)
        self.buckets = 0 if self.rule == IP else filter_buckets(f.strings)
        sizes = {
            "index of numbers": index_size(f.number_blocks),
            "descriptors": 8 * f.number_blocks,
            "blocks of numbers": f.number_bytes,
            "index of strings": index_size(self.string_blocks),
            "offsets": 8 * (self.string_blocks + 1) if f.strings else 0,
            "blocks of strings": f.string_bytes,
            "filter": 64 * self.buckets,
        }
        self.parts, end = [], 0
        for name, size in sizes.items():
            self.parts.append(Part(name, end, size))
            zeros = 16 if name == "blocks of numbers" and f.number_blocks else 0
            end += 64 * ceil_div(size + zeros, 64)
        self.number_index, self.descriptors, self.number_data = self.parts[:3]
        self.string_index, self.offsets, self.string_data, self.filter = self.parts[3:]
        self.payload_size = max(end, 64)
        self.positions = 8 * self.payload_size
        require(self.payload_size <= 2**40, "the payload's size")

    def count(self) -> int:
        f = self.fields
        return f.numbers + f.ipv6_addresses if self.rule in (INT, UINT, IP) else f.strings

    def descriptor(self, file: Container, block: int) -> Descriptor:
        return Descriptor.of(self.descriptors.words(file, block, 1)[0])

    def bases(self, file: Container) -> tuple[int, ...]:
        blocks = self.fields.number_blocks
        level_0 = self.number_index.size // 8 - ceil_div(blocks, NODE_KEYS) * NODE_KEYS
        return self.number_index.words(file, level_0, blocks)

    def number_block(self, file: Container, block: int, base: int) -> list[Range]:
        descriptor = self.descriptor(file, block)
        data = self.number_data.read(file, descriptor.start, descriptor.size)
        return decode_numbers(descriptor, base, data)

    def string_block(self, file: Container, block: int) -> list[bytes]:
        start, end = self.offsets.words(file, block, 2)
        count = min(BLOCK_STRINGS, self.fields.strings - block * BLOCK_STRINGS)
        return decode_strings(self.string_data.read(file, start, end - start), count)

    # Lookups

    def has(self, file: Container, key: bytes) -> bool:
        """Takes canonical bytes."""
        if self.rule in (INT, UINT):
            value = int.from_bytes(key, "little", signed=self.rule == INT)
            return self.has_number(file, value + 2**63 if self.rule == INT else value)
        if self.rule == IP:
            address = int.from_bytes(key, "big")
            if len(key) == 4:
                return self.has_number(file, address)
            return self.rank(file, boundary_of(ordinal_of(address)))[0] % 2 == 1
        string = string_of(key, self.rule)
        deciding = names_at_or_above(string) if self.rule == DOMAIN else [string]
        return sum(self.has_string(file, name) for name in deciding) % 2 == 1

    def has_number(self, file: Container, number: int) -> bool:
        found = search(file, self.number_index, self.fields.number_blocks, number)
        ranges = self.number_block(file, *found) if found else []
        return any(first <= number <= last for first, last in ranges)

    def has_string(self, file: Container, string: bytes) -> bool:
        if self.fields.strings == 0 or not self.passes_filter(file, string):
            return False
        return self.rank(file, string)[1] == string

    def passes_filter(self, file: Container, string: bytes) -> bool:
        bucket, bits = filter_bits(string, self.buckets)
        words = self.filter.words(file, 8 * bucket, 8)
        return all(word & bit for word, bit in zip(words, bits, strict=True))

    def rank(self, file: Container, string: bytes) -> tuple[int, bytes | None]:
        """How many strings are no larger, and the last of those."""
        found = search(file, self.string_index, self.string_blocks, index_key(string))
        # Blocks can have the same key, and then only their first strings tell them apart.
        candidates = range(found[0] + 1 if found else 0)
        block = bisect_right(candidates, string, key=lambda i: self.string_block(file, i)[0]) - 1
        if block < 0:
            return 0, None
        strings = self.string_block(file, block)
        within = bisect_right(strings, string)
        return block * BLOCK_STRINGS + within, strings[within - 1]

    # Listing

    def number_blocks(self, file: Container) -> list[list[Range]]:
        return [self.number_block(file, *block) for block in enumerate(self.bases(file))]

    def number_ranges(self, file: Container) -> list[Range]:
        return maximal(each for block in self.number_blocks(file) for each in block)

    def strings(self, file: Container) -> list[bytes]:
        return [each for i in range(self.string_blocks) for each in self.string_block(file, i)]

    def listing(self, file: Container) -> Iterator[bytes]:
        """Each maximal range as FIRST-LAST, or else each key. A domain that is an exception follows
        a `-`, and another that starts with a hyphen follows a `+`."""
        for first, last in self.number_ranges(file):
            if self.rule == INT:
                first, last = first - 2**63, last - 2**63
            spell = IPv4Address if self.rule == IP else str
            yield f"{spell(first)}-{spell(last)}".encode()
        strings = self.strings(file)
        if self.rule == IP:
            for first, last in ordinal_ranges(strings):
                yield f"{IPv6Address(address_of(first))}-{IPv6Address(address_of(last))}".encode()
            return
        stored = set(strings)
        for string in strings:
            key = key_of(string, self.rule)
            if self.rule == DOMAIN and len(stored.intersection(names_at_or_above(string))) % 2 == 0:
                yield b"-" + key
            else:
                yield b"+" + key if self.rule == DOMAIN and key.startswith(b"-") else key

    # Verifying. Decoding a block has checked the rules that lie within it.

    def verify(self, file: Container) -> None:
        payload = file.payload(0, self.payload_size)
        require(xxh3(payload) == self.fields.digest, "digest")
        padding = bytearray(payload)
        for _, offset, size in self.parts:
            padding[offset : offset + size] = bytes(size)
        require(not any(padding), "the padding of a part")
        if self.fields.number_blocks:
            self.verify_numbers(file)
        if self.fields.strings:
            self.verify_strings(file)

    def verify_numbers(self, file: Container) -> None:
        bases, blocks = self.bases(file), self.number_blocks(file)
        require(self.number_index.whole(file) == index_of(bases), "the index of numbers")
        descriptors = [self.descriptor(file, block) for block in range(len(blocks))]
        starts = [descriptor.start for descriptor in descriptors]
        ends = [descriptor.start + descriptor.size for descriptor in descriptors]
        require([*starts, self.fields.number_bytes] == [0, *ends], "where a block starts or ends")

        for i in range(1, len(blocks)):
            last, first = blocks[i - 1][-1][1], blocks[i][0][0]
            require(last < bases[i], "a base is not above the block before")
            if last + 1 == first or BITS in (descriptors[i - 1].form, descriptors[i].form):
                require(last // WINDOW < first // WINDOW, "two blocks share a window")

        ranges = maximal(each for block in blocks for each in block)
        require(self.rule != IP or ranges[-1][1] < 2**32, "a number is no IPv4 address")
        require(len(ranges) == self.fields.number_ranges, "number_ranges")
        require(size_of(ranges) == self.fields.numbers, "numbers")

    def verify_strings(self, file: Container) -> None:
        strings = self.strings(file)
        offsets = self.offsets.words(file, 0, self.string_blocks + 1)
        require((offsets[0], offsets[-1]) == (0, self.fields.string_bytes), "the outer offsets")
        require(all(a < b for a, b in pairwise(strings)), "the order of strings")
        require(max(map(len, strings)) == self.fields.longest, "longest")
        keys = [index_key(string) for string in strings[::BLOCK_STRINGS]]
        require(self.string_index.whole(file) == index_of(keys), "the index of strings")
        if self.rule == IP:
            require(all(0 < len(each) <= 16 and each[-1] != 0 for each in strings), "a boundary")
            ranges = ordinal_ranges(strings)
            require(ranges[0][0] >= FIRST_ORDINAL, "a boundary is no ordinal")
            require(size_of(ranges) == self.fields.ipv6_addresses, "ipv6_addresses")
        else:
            require(all(self.is_stored_key(each, file.ignore_case) for each in strings), "a key")
            require(all(self.passes_filter(file, each) for each in strings), "the filter")

    def is_stored_key(self, string: bytes, ignore_case: bool) -> bool:
        try:
            key = canonical(key_of(string, self.rule), self.rule, ignore_case)
        except ValueError:
            return False
        return string_of(key, self.rule) == string
