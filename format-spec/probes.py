"""The cells that a key's probe picks, as bloom.md says: in a filter, or in one of its stages."""

from typing import NamedTuple

from conventions import GOLDEN_RATIO, U64


class Probe(NamedTuple):
    word: int
    bucket: int
    pattern: int
    positions: list[int]


def probe(key_hash: int, seed: int, buckets: int) -> Probe:
    word = (key_hash ^ seed) * GOLDEN_RATIO % U64
    bucket = word * buckets >> 64
    pattern = word * 0xD6E8FEB86659FD93 % U64
    cells = [512 * bucket + 64 * lane + (pattern >> (16 + 6 * lane) & 63) for lane in range(8)]
    return Probe(word, bucket, pattern, cells)
