"""Looking up in and verifying a static filter, as static.md says. reader.py is its command."""

import struct
from itertools import pairwise
from typing import NamedTuple

from conventions import GOLDEN_RATIO, U64, Newer, ceil_div, require, xxh3
from exact_reader import Container, Part
from key_rules import HEX

STATIC = 8
FIELDS_OFFSET = 22
FIELDS = struct.Struct("<BB3Qd3Q120s")
BLOCK_SLOTS, ROW_BLOCKS = 8, 8
ATTEMPTS = 2**16


class Fields(NamedTuple):
    width: int
    digest: int
    blocks: int
    hashes: int
    fpr: float
    hex_digits: int
    key_seed: int
    shards: int


def reduce(x: int, n: int) -> int:
    return x * n >> 64


def row_of(key_hash: int, attempt: int, blocks: int) -> tuple[int, int]:
    """Its start and coefficients, in a shard of so many blocks."""
    word = (key_hash ^ attempt * 0xD6E8FEB86659FD93) * GOLDEN_RATIO % U64
    start = BLOCK_SLOTS * reduce(word, blocks - ROW_BLOCKS + 1)
    return start, (word ^ word >> 32) * 0xBF58476D1CE4E5B9 % U64


class Static:
    """The header's fields, and where they put the parts of the payload."""

    all_in_use, present = True, "maybe"

    def __init__(self, header: bytes, rule: int) -> None:
        hash_id, *fields, zeros = FIELDS.unpack_from(header, FIELDS_OFFSET)
        if hash_id > 1:
            raise Newer("hash id")
        require(hash_id == 1 and not any(zeros), "hash id or unused fields")
        self.fields = f = Fields(*fields)
        require(2 <= f.width <= 32 and 2**-f.width <= f.fpr < 2 * 2**-f.width, "width or fpr")
        require(f.hex_digits % 2 == 0 and f.hex_digits <= 2**24, "hex_digits")
        require(rule == HEX or f.hex_digits == 0, "hex_digits")
        require(f.shards >= 1 if f.hashes else f.blocks == f.shards == f.hex_digits == 0, "hashes")
        require(f.hashes <= BLOCK_SLOTS * f.blocks and f.shards <= f.blocks // ROW_BLOCKS, "blocks")

        self.directory = Part("directory", 0, 8 * (f.shards + 1))
        self.blocks = Part("blocks", 64 * ceil_div(self.directory.size, 64), f.width * f.blocks)
        self.payload_size = self.blocks.offset + 64 * ceil_div(self.blocks.size + 16, 64)
        self.positions = 8 * self.payload_size
        require(self.payload_size <= 2**40, "the payload's size")

    def count(self) -> int:
        return self.fields.hashes

    def entries(self, file: Container, shard: int, count: int) -> list[tuple[int, int]]:
        """The first and the attempt of each."""
        return [divmod(word, ATTEMPTS) for word in self.directory.words(file, shard, count)]

    def has(self, file: Container, key: bytes) -> bool:
        """Takes canonical bytes."""
        f = self.fields
        if f.hex_digits not in (0, len(key)):
            raise ValueError("not the size of the members")
        if f.hashes == 0:
            return False
        key_hash = xxh3(key, f.key_seed)
        (first, attempt), (end, _) = self.entries(file, reduce(key_hash, f.shards), 2)
        require(first + ROW_BLOCKS <= end <= f.blocks, "a shard's blocks")
        start, coefficients = row_of(key_hash, attempt, end - first)
        data = self.blocks.read(file, f.width * (first + start // 8), f.width * ROW_BLOCKS)
        # Byte j of each block in turn gives bit j of each of the row's 64 slots.
        planes = (int.from_bytes(data[j :: f.width], "little") for j in range(f.width))
        total = sum((plane & coefficients).bit_count() % 2 << j for j, plane in enumerate(planes))
        return total == key_hash % (1 << f.width)

    def members(self, _file: Container) -> list[int]:
        raise ValueError("a filter cannot list its keys")

    def verify(self, file: Container) -> None:
        padding = bytearray(file.payload(0, self.payload_size))
        require(xxh3(bytes(padding)) == self.fields.digest, "digest")
        for _, offset, size in (self.directory, self.blocks):
            padding[offset : offset + size] = bytes(size)
        require(not any(padding), "the padding of a part")
        entries = self.entries(file, 0, self.fields.shards + 1)
        require(entries[0][0] == 0 and entries[-1] == (self.fields.blocks, 0), "the outer entries")
        require(
            all(a + ROW_BLOCKS <= b for (a, _), (b, _) in pairwise(entries)), "a shard's blocks"
        )
