"""The stages of a growing or window filter, as staged.md says. reader.py is its command."""

import struct
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple, Protocol

from conventions import Newer, ceil_div, require, xxh3
from probes import probe

GROWING, WINDOW = 6, 7
KIND_OFFSET, FIELDS_OFFSET = 20, 22
FIELDS = struct.Struct("<B17sQdQQ16Q")
RECORD = struct.Struct("<5Qdq")
CHUNK_BUCKETS, CHUNK_CELLS = 1024, 2**19


class Container(Protocol):
    now: int

    def cell(self, position: int) -> int: ...


class Stage(NamedTuple):
    probes: int
    serial: int
    first_chunk: int
    buckets: int
    set_limit: int
    capacity: int
    fpr: float
    start: int

    @property
    def chunks(self) -> range:
        return range(self.first_chunk, self.first_chunk + ceil_div(self.buckets, CHUNK_BUCKETS))


def read_stage(tag: int, body: bytes) -> Stage:
    stage = Stage(tag, *RECORD.unpack(body))
    require(1 <= stage.probes <= 16, "a stage's probes")
    require(1 <= stage.buckets <= 2**34 and stage.chunks.stop <= 2**24, "a stage's chunks")
    require(stage.set_limit <= 512 * stage.buckets, "a stage's set_limit")
    require(0 <= stage.fpr < 1, "a stage's fpr")
    require(abs(stage.start) <= 2**62, "a stage's start")
    return stage


class Staged:
    all_in_use, present, positions = False, "maybe", 2**43

    def __init__(self, header: bytes, _rule: int) -> None:
        fields = FIELDS.unpack_from(header, FIELDS_OFFSET)
        hash_id, unused, capacity, fpr, self.window, self.key_seed, *self.probe_seeds = fields
        if hash_id > 1:
            raise Newer("hash id")
        require(hash_id == 1 and not any(unused), "hash id or unused fields")
        require(capacity >= 1 and 0 < fpr < 0.5, "capacity or fpr")
        windows = range(1000, 2**42 + 1) if header[KIND_OFFSET] == WINDOW else range(1)
        require(self.window in windows, "window")
        self.stages: list[Stage] = []

    def read_stages(self, records: Iterable[tuple[int, bytes]]) -> None:
        """Takes the tag and the other bytes of each record that is not vacant."""
        stages = [read_stage(*record) for record in records]
        require(len({stage.serial for stage in stages}) == len(stages), "stages share a serial")
        for lower, higher in pairwise(sorted(stages, key=lambda stage: stage.first_chunk)):
            require(lower.chunks.stop <= higher.first_chunk, "stages share a chunk")
        self.stages = sorted(stages, key=lambda stage: stage.serial)

    def has_expired(self, stage: Stage, now: int) -> bool:
        return bool(self.window and now >= stage.start + self.window + self.window // 4)

    def positions_in(self, stage: Stage, key: bytes) -> Iterator[int]:
        key_hash = xxh3(key, self.key_seed)
        for seed in self.probe_seeds[: stage.probes]:
            for position in probe(key_hash, seed, stage.buckets).positions:
                yield CHUNK_CELLS * stage.first_chunk + position

    def has(self, file: Container, key: bytes) -> bool:
        return any(
            all(map(file.cell, self.positions_in(stage, key)))
            for stage in reversed(self.stages)
            if not self.has_expired(stage, file.now)
        )

    def members(self, _file: Container) -> Iterator[int]:
        raise ValueError("a filter cannot list its keys")
