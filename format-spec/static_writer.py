"""A writer of static filters, written from static.md. It shares no code with the library."""

from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

import reader
from conventions import U64, ceil_div, xxh3
from exact_reader import pack_words
from exact_writer import seal
from key_rules import HEX, TEXT, canonical
from static_reader import ATTEMPTS, BLOCK_SLOTS, FIELDS, ROW_BLOCKS, STATIC, Fields, reduce, row_of

SHARD_HASHES = 4096


class Parameters(NamedTuple):
    fpr: float
    rule: int = TEXT
    key_seed: int = 0
    ignore_case: bool = False


class Shard(NamedTuple):
    attempt: int
    slots: list[int]


def width_of(fpr: float) -> int:
    if not 2**-32 <= fpr < 0.5:
        raise ValueError("no static filter has this error rate")
    return next(width for width in range(2, 33) if 2**-width <= fpr)


def solve(hashes: Iterable[int], width: int, attempt: int, blocks: int) -> Shard | None:
    """None if the rows are not independent."""
    # By its lowest slot, a sum of rows: its coefficients from there up, and its fingerprint.
    sums: dict[int, tuple[int, int]] = {}
    for key_hash in hashes:
        slot, coefficients = row_of(key_hash, attempt, blocks)
        fingerprint = key_hash % (1 << width)
        while coefficients:
            zeros = (coefficients & -coefficients).bit_length() - 1
            slot, coefficients = slot + zeros, coefficients >> zeros
            if slot not in sums:
                break
            coefficients, fingerprint = coefficients ^ sums[slot][0], fingerprint ^ sums[slot][1]
        else:
            return None
        sums[slot] = coefficients, fingerprint

    slots = [0] * (BLOCK_SLOTS * blocks)
    for slot, (coefficients, value) in sorted(sums.items(), reverse=True):
        for i in range(1, coefficients.bit_length()):
            if coefficients >> i & 1:
                value ^= slots[slot + i]
        slots[slot] = value
    return Shard(attempt, slots)


def canonical_shard(hashes: Collection[int], width: int) -> Shard:
    n = len(hashes)
    for attempt in range(ATTEMPTS):
        blocks = max(ROW_BLOCKS, ceil_div(n + n * (6 + attempt) // 256, BLOCK_SLOTS))
        if shard := solve(hashes, width, attempt, blocks):
            return shard
    raise ValueError("no attempt succeeds")


def split(hashes: Iterable[int], shards: int) -> list[list[int]]:
    groups: list[list[int]] = [[] for _ in range(shards)]
    for key_hash in hashes:
        groups[reduce(key_hash, shards)].append(key_hash)
    return groups


def payload_of(shards: Sequence[Shard], width: int) -> bytes:
    firsts = accumulate((len(shard.slots) // BLOCK_SLOTS for shard in shards), initial=0)
    attempts = [*(shard.attempt for shard in shards), 0]
    directory = pack_words([ATTEMPTS * f + a for f, a in zip(firsts, attempts, strict=True)])
    slots = [slot for shard in shards for slot in shard.slots]
    blocks = bytes(
        sum((slots[start + i] >> j & 1) << i for i in range(BLOCK_SLOTS))
        for start in range(0, len(slots), BLOCK_SLOTS)
        for j in range(width)
    )
    return b"".join(part + bytes(-len(part) % 64) for part in (directory, blocks + bytes(16)))


def hashes_of(keys: Iterable[bytes], p: Parameters) -> tuple[set[int], int]:
    """The keys' hashes, and hex_digits."""
    members = {canonical(key, p.rule, p.ignore_case) for key in keys}
    hashes = {xxh3(member, p.key_seed) for member in members}
    if len(hashes) / U64 > p.fpr / 10:
        raise ValueError("too many keys for this error rate")
    sizes = set(map(len, members))
    return hashes, sizes.pop() if p.rule == HEX and len(sizes) == 1 else 0


def encode(
    p: Parameters, shards: Sequence[Shard], hashes: int, hex_digits: int = 0
) -> tuple[Fields, bytes]:
    """The header fields and the payload, for any choice of shards."""
    width = width_of(p.fpr)
    payload = payload_of(shards, width)
    blocks = sum(len(shard.slots) for shard in shards) // BLOCK_SLOTS
    fields = Fields(
        width, xxh3(payload), blocks, hashes, p.fpr, hex_digits, p.key_seed, len(shards)
    )
    return fields, payload


def file_of(p: Parameters, fields: Fields, payload: bytes) -> bytes:
    frame = reader.FRAME.pack(reader.MAGIC, 1, p.ignore_case, 0, STATIC, p.rule)
    return seal(frame + FIELDS.pack(1, *fields, b""), payload)


def canonical_file(keys: Iterable[bytes], p: Parameters) -> bytes:
    width = width_of(p.fpr)
    hashes, hex_digits = hashes_of(keys, p)
    count = 1 << (ceil_div(len(hashes), SHARD_HASHES) - 1).bit_length() if hashes else 0
    shards = [canonical_shard(group, width) for group in split(hashes, count)]
    return file_of(p, *encode(p, shards, len(hashes), hex_digits))
