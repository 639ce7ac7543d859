"""What it costs to change a file in place, for the writer and for a reader beside it."""

from dataclasses import replace

from ..bench import Bench, info, require, row
from ..process import Run, run
from ..report import Target
from .opening import CHUNK_BITS, Bitmap

BATCH = 4096


class LiveFilter:
    """The rounds of one run of bench_live. At full size the filter is about 200 MB."""

    def __init__(self, bench: Bench, mode: str, rule: str) -> None:
        self.report = bench.report
        self.keys = BATCH * bench.size(1000, tiny=4)
        capacity = max(bench.size(100_000_000, tiny=200_000), (bench.runs + 1) * self.keys)
        path = bench.folder / "live.mmb"
        self.whole = run(["bench_live", mode, rule, path, capacity, self.keys, bench.runs])
        self.rounds = [list(map(float, line.split())) for line in self.whole.output.splitlines()]
        run(["mmbits", "verify", path])
        path.unlink()

    def timing(self, label: str, column: int) -> list[Run]:
        """Prints the time for one key, and gives the column's rounds."""
        seconds = [figures[column] for figures in self.rounds]
        self.report.figure(f"{label}, ns a key", [each / self.keys * 1e9 for each in seconds])
        return [replace(self.whole, seconds=each) for each in seconds]


@row("add", "batched adds of new keys to a warm live filter, against batched queries of it")
def adds_against_queries(bench: Bench) -> None:
    for rule in ("bytes", "int"):
        live = LiveFilter(bench, "add", rule)
        adds, queries = live.timing(f"adding {rule}", 0), live.timing(f"querying {rule}", 1)
        bench.report.ratio("adding / querying", adds, queries, Target(high=1.5))


@row("beside", "batched queries of a live filter beside a busy writer, against an idle one")
def reader_beside_writer(bench: Bench) -> None:
    live = LiveFilter(bench, "beside", "bytes")
    added = [figures[2] / live.keys for figures in live.rounds]
    require(bench.tiny or min(added) > 0, "the writer added nothing during a round")
    beside, alone = live.timing("beside the writer", 0), live.timing("alone", 1)
    bench.report.figure("keys added for each key queried", added)
    bench.report.ratio("speed beside / speed alone", alone, beside, Target(low=0.5))


class GrowingBitmap(Bitmap):
    """Takes new values in the unset half of chunks all over the file."""

    added = 0

    def add_singly(self, rounds: int) -> Run:
        chunks = self.span // CHUNK_BITS
        numbers = range(self.added, self.added + rounds)
        values = [i * 2654435761 % chunks * CHUNK_BITS + CHUNK_BITS // 2 + i for i in numbers]
        whole = run(["bench_add_one", self.path, *values])
        self.added += rounds
        require(
            info(self.path)["count"] == self.span // 2 + self.added, "an added value is missing"
        )
        return replace(whole, seconds=float(whole.output))


@row("add-one", "open, one add and close of a dense 512 MiB bitmap, against 4 MiB")
def open_add_close(bench: Bench) -> None:
    # A writer reserves disk space 2 MiB at a time, so a smaller file would have less to do.
    small = GrowingBitmap(bench.folder, chunks=64)
    large = GrowingBitmap(bench.folder, chunks=bench.size(8192, tiny=128))
    rounds = bench.size(50, tiny=3)
    on_large, on_small = bench.interleave(
        lambda: large.add_singly(rounds), lambda: small.add_singly(rounds)
    )
    bench.report.cost("large file", on_large)
    bench.report.cost("4 MiB file", on_small)
    bench.report.ratio("large / 4 MiB", on_large, on_small, Target(high=2))
