#!/usr/bin/python3
"""A writer of exact sets, written from exact.md. It shares no code with the library.

Usage: exact_writer.py FILE    print the canonical file that has the members of an exact set

So a file is canonical if `exact_writer.py FILE | cmp - FILE` passes.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, groupby
from os.path import commonprefix
from typing import NamedTuple

import reader
from conventions import Refused, ceil_div, xxh3
from exact_reader import (
    BITS,
    BLOCK_STRINGS,
    FIELDS,
    RANGES,
    VALUES,
    WINDOW,
    Exact,
    Fields,
    Range,
    filter_bits,
    filter_buckets,
    index_key,
    index_of,
    maximal,
    ordinal_ranges,
    pack_words,
    size_of,
)
from key_rules import IP

KIND = 5


class Block(NamedTuple):
    form: int
    ranges: list[Range]


# Choosing the blocks of numbers


def span_of(ranges: Sequence[Range]) -> int:
    return ranges[-1][1] - ranges[0][0]


def form_of(ranges: Sequence[Range]) -> int:
    return VALUES if size_of(ranges) <= 2 * len(ranges) else RANGES


def words_of(ranges: Sequence[Range]) -> int:
    return ranges[-1][1] // 64 - ranges[0][0] // 64 + 1


def groups(ranges: list[Range], joins: Callable[[Range, Range], bool]) -> Iterator[slice]:
    """The maximal groups in which each range joins the one before."""
    start = 0
    for i in range(1, len(ranges) + 1):
        if i == len(ranges) or not joins(ranges[i - 1], ranges[i]):
            yield slice(start, i)
            start = i


def first_cluster(ranges: list[Range]) -> slice | None:
    mean = span_of(ranges) // len(ranges)
    least = 192 if form_of(ranges) == VALUES else 96
    for group in groups(ranges, lambda a, b: b[0] - a[1] <= mean // 16):
        m = group.stop - group.start
        if m * (mean.bit_length() - (span_of(ranges[group]) // m).bit_length()) >= least:
            return group
    return None


def first_lone_members(ranges: list[Range]) -> slice | None:
    if form_of(ranges) == VALUES:
        return None
    lone = groups(ranges, lambda a, b: size_of([a, b]) == 2)
    return next((group for group in lone if group.stop - group.start >= 32), None)


def cut_stretch(stretch: list[Range]) -> Iterator[Block]:
    start = 0
    while ranges := stretch[start : start + 128]:
        while group := first_cluster(ranges) or first_lone_members(ranges):
            ranges = ranges[: group.start or group.stop]
        yield Block(form_of(ranges), ranges)
        start += len(ranges)


def cut_at_windows(ranges: Sequence[Range]) -> Iterator[Range]:
    """The windows that a range fills stay in one piece: they may be many, and are never bits."""
    for first, last in ranges:
        inner = ceil_div(first, WINDOW) * WINDOW, last // WINDOW * WINDOW
        starts = sorted({first, *(start for start in inner if first < start <= last)})
        yield from zip(starts, [*(start - 1 for start in starts[1:]), last], strict=True)


def canonical_blocks(ranges: Sequence[Range]) -> list[Block]:
    """Takes maximal ranges."""
    blocks: list[Block] = []
    stretch: list[Range] = []
    for _, pieces in groupby(cut_at_windows(ranges), lambda piece: piece[0] // WINDOW):
        window = list(pieces)
        entries = min(size_of(window), 2 * len(window))
        if entries >= 256 and entries > 4 * words_of(window):
            blocks += [*cut_stretch(maximal(stretch)), Block(BITS, window)]
            stretch = []
        else:
            stretch += window
    return [*blocks, *cut_stretch(maximal(stretch))]


# Encoding


class Encoded(NamedTuple):
    base: int
    descriptor: int  # With a start of 0.
    data: bytes


def encode_numbers(block: Block) -> Encoded:
    form, ranges = block
    base = ranges[0][0]
    if form == BITS:
        base, words = base // 64 * 64, words_of(ranges)
        bits = sum((2 << last - base) - (1 << first - base) for first, last in ranges)
        return Encoded(base, BITS << 40 | words << 48, bits.to_bytes(8 * words, "little"))

    entries = ranges if form == RANGES else [range(first, last + 1) for first, last in ranges]
    offsets = [number - base for numbers in entries for number in numbers][1:]
    count, span = len(offsets), span_of(ranges)
    width = next((width for width in range(56) if span >> width <= count // 4), 56)
    last_bucket = span >> width
    below = bytes(sum(offset >> width < b for offset in offsets) for b in range(last_bucket + 2))
    low_bits = sum(offset % (1 << width) << i * width for i, offset in enumerate(offsets))
    descriptor = form << 40 | width << 42 | count << 48 | last_bucket << 56
    return Encoded(
        base, descriptor, below + low_bits.to_bytes(ceil_div(count * width, 8), "little")
    )


def varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value % 0x80 | 0x80]) + varint(value >> 7)


def encode_strings(strings: Sequence[bytes]) -> bytes:
    block = b""
    for before, string in zip([b"", *strings], strings, strict=False):
        shared = len(commonprefix([before, string]))
        rest = len(string) - shared
        block += bytes([min(shared, 15) << 4 | min(rest, 15)])
        block += b"".join(varint(size - 15) for size in (shared, rest) if size >= 15)
        block += string[shared:]
    return block


def filter_of(strings: Sequence[bytes]) -> bytes:
    buckets = filter_buckets(len(strings))
    words = [0] * (8 * buckets)
    for string in strings:
        bucket, bits = filter_bits(string, buckets)
        for i, bit in enumerate(bits):
            words[8 * bucket + i] |= bit
    return pack_words(words)


def encode(rule: int, blocks: Sequence[Block], strings: Sequence[bytes]) -> tuple[Fields, bytes]:
    """The header fields and the payload, for any choice of blocks."""
    encoded = [encode_numbers(block) for block in blocks]
    starts = [0, *accumulate(len(block.data) for block in encoded)]
    firsts = range(0, len(strings), BLOCK_STRINGS)
    string_blocks = [encode_strings(strings[i : i + BLOCK_STRINGS]) for i in firsts]
    offsets = [0, *accumulate(map(len, string_blocks))]

    parts = []
    if blocks:
        parts += [
            index_of([block.base for block in encoded]),
            pack_words([block.descriptor | starts[i] for i, block in enumerate(encoded)]),
            b"".join(block.data for block in encoded) + bytes(16),
        ]
    if strings:
        parts += [
            index_of([index_key(strings[i]) for i in firsts]),
            pack_words(offsets),
            b"".join(string_blocks),
            b"" if rule == IP else filter_of(strings),
        ]
    payload = b"".join(part + bytes(-len(part) % 64) for part in parts) or bytes(64)

    ranges = maximal(each for block in blocks for each in block.ranges)
    fields = Fields(
        digest=xxh3(payload),
        number_blocks=len(blocks),
        number_bytes=starts[-1],
        number_ranges=len(ranges),
        strings=len(strings),
        string_bytes=offsets[-1],
        longest=max(map(len, strings), default=0),
        numbers=size_of(ranges),
        ipv6_addresses=size_of(ordinal_ranges(strings)) if rule == IP else 0,
    )
    return fields, payload


def header_of(rule: int, fields: Fields, ignore_case: bool = False) -> bytes:
    """Up to the last field."""
    counts = (count.to_bytes(16, "little") for count in (fields.numbers, fields.ipv6_addresses))
    frame = reader.FRAME.pack(reader.MAGIC, 1, ignore_case, 0, KIND, rule)
    return frame + FIELDS.pack(1, 0, *fields[:7], *counts, b"")


def seal(header: bytes, payload: bytes) -> bytes:
    """A file with all the container's checks right, whatever they cover."""
    header = header.ljust(reader.CHECKSUM, b"\0")
    seed = xxh3(header)
    starts = range(0, len(payload), reader.CHUNK_SIZE)
    front = bytearray(ceil_div(reader.TABLE + 8 * len(starts), 4096) * 4096)
    front[: reader.STATE] = header + pack_words([seed])

    def put(offset: int, n: int, fields: int, chunk_sum: int = 0) -> None:
        word = reader.checked_word(seed, offset, n, fields, chunk_sum)
        front[offset : offset + 8] = pack_words([word])

    put(reader.STATE, 32, len(starts) << 2 | reader.SEALED)
    put(reader.COUNT, 44, int.from_bytes(payload, "little").bit_count())
    for index, start in enumerate(starts):
        chunk = payload[start : start + reader.CHUNK_SIZE]
        if count := int.from_bytes(chunk, "little").bit_count():
            put(reader.TABLE + 8 * index, 22, count << 2 | reader.CLEAN, xxh3(chunk))
        else:
            put(reader.TABLE + 8 * index, 22, reader.EMPTY)
    return bytes(front) + payload


def file_of(
    rule: int, blocks: Sequence[Block], strings: Sequence[bytes], ignore_case: bool = False
) -> bytes:
    fields, payload = encode(rule, blocks, strings)
    return seal(header_of(rule, fields, ignore_case), payload)


def main(arguments: list[str]) -> None:
    if len(arguments) != 1:
        sys.exit(__doc__)
    opened = reader.Set(arguments[0])
    exact = opened.kind if isinstance(opened.kind, Exact) else sys.exit("not an exact set")
    opened.verify()
    blocks, strings = canonical_blocks(exact.number_ranges(opened)), exact.strings(opened)
    sys.stdout.buffer.write(file_of(opened.rule, blocks, strings, opened.ignore_case))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (Refused, OSError) as error:
        sys.exit(f"exact_writer.py: {type(error).__name__}: {error}")
