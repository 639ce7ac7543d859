"""Inputs whose answers are known by construction, and checks of those answers."""

from dataclasses import dataclass
from ipaddress import IPv4Address
from pathlib import Path

from .bench import Bench, require
from .process import Command, run

OCTAVES = 20


@dataclass(frozen=True)
class Log:
    """What bench_log writes. log.c explains the construction."""

    seed: int
    lines: int

    def generator(self) -> Command:
        return ["bench_log", self.seed, self.lines // OCTAVES]

    def check_top_ten(self, printed: Path) -> None:
        # Counts never rise with the rank, and the first addresses do, which settles ties.
        expected = "".join(f"{self._count(rank)}\t{self.address(rank)}\n" for rank in range(1, 11))
        found = printed.read_text()
        require(found == expected, f"{printed.name} has\n{found}instead of\n{expected}")

    def _count(self, rank: int) -> int:
        clients = 1 << (rank.bit_length() - 1)
        return len(range(rank - clients, self.lines // OCTAVES, clients))

    def address(self, rank: int) -> IPv4Address:
        return IPv4Address((100 + rank % 100) << 24 | (rank + self.seed) * 0x3779B1 & 0xFFFFFF)


class Keys:
    """An answer that is the generator's keys with these numbers."""

    def __init__(self, bench: Bench, shape: str, numbers: range) -> None:
        self.is_ascending = shape in ("u32", "u64")
        self.digest = run(["bench_digest"], stdin=bench.key_ranges(shape, numbers)).output

    def check(self, printed: Path) -> None:
        found = run(["bench_digest"], stdin=printed).output
        require(found == self.digest, f"{printed.name} has {found}, not {self.digest}")
        if self.is_ascending:
            run(["env", "LC_ALL=C", "sort", "--check", "--numeric-sort", printed])
