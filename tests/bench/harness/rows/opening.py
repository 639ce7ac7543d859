"""What it costs to open a bitmap, ask for one value and close it."""

import os
from dataclasses import replace
from pathlib import Path

from ..bench import Bench, require, row
from ..process import Run, run
from ..report import Target

CHUNK_BITS = 1 << 19


class Bitmap:
    """The first half of each chunk is set, so every query has a chunk to check."""

    def __init__(self, folder: Path, chunks: int) -> None:
        self.span = chunks * CHUNK_BITS
        self.path = folder / f"{chunks}.mmb"
        ranges = self.path.with_suffix(".txt")
        starts = range(0, self.span, CHUNK_BITS)
        ranges.write_text("".join(f"{low}-{low + CHUNK_BITS // 2 - 1}\n" for low in starts))
        run(["mmbits", "build", "--bitmap", "-o", self.path, ranges])

    def evicted(self) -> "Bitmap":
        with self.path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        return self

    def ask(self, method: str, rounds: int) -> Run:
        whole = run(["bench_open", method, self.path, self.span, rounds])
        seconds, found = whole.output.split()
        asked = (i * 2654435761 % self.span for i in range(1, rounds + 1))
        expected = sum(value % CHUNK_BITS < CHUNK_BITS // 2 for value in asked)
        require(int(found) == expected, f"{method} found {found} values, not {expected}")
        return replace(whole, seconds=float(seconds))


@row("open", "open, one query and close of a 512 MiB bitmap, against 1 MB and against reading it")
def open_query_close(bench: Bench) -> None:
    small = Bitmap(bench.folder, chunks=16)
    large = Bitmap(bench.folder, chunks=bench.size(8192, tiny=64))
    rounds = bench.size(10_000, tiny=50)
    mapped, mapped_small, loaded = bench.interleave(
        lambda: large.ask("map", rounds),
        lambda: small.ask("map", rounds),
        lambda: large.ask("read", rounds=3),
    )

    report = bench.report
    report.cost("large file", mapped, seconds=Target(high=100e-6), peak=Target(high=8e6))
    report.cost("1 MB file", mapped_small)
    report.cost("reading the large file", loaded)
    report.ratio("large / 1 MB", mapped, mapped_small, Target(high=2))
    report.ratio("reading / mapping", loaded, mapped, Target(low=1000))

    cold, cold_loaded = bench.interleave(
        lambda: large.evicted().ask("map", rounds=1), lambda: large.evicted().ask("read", rounds=1)
    )
    report.cost("large file, not in the cache", cold)
    report.cost("reading it", cold_loaded)
    report.ratio("reading / mapping", cold_loaded, cold)
