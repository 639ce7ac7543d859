"""Processes that share one warm filter of about 100 MB, against release 0.1.0 doing the same."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ..bench import Bench, emptied, row
from ..process import Run, run
from ..release import build_release
from ..report import Target, duration

LONGEST_WAIT = 0.1


@dataclass(frozen=True)
class Work:
    """What bench_shared is to do. Its processes divide the keys among them."""

    mode: str
    processes: int = 1
    batch: int = 1
    keys: int = 4_000_000
    fpr: float = 0.001
    capacity: int = 50_000_000


def contender(bench: Bench, work: Work, released: bool = False) -> Callable[[], Run]:
    """Its runs have the seconds for one key, and as their output those of the longest call."""
    path = bench.folder / "shared.mmb"
    each = bench.size(work.keys, tiny=8192) // work.processes
    capacity = bench.size(work.capacity, tiny=200_000)
    library = (build_release() if released else bench.build_dir) / "lib"

    def measure() -> Run:
        run(["mmbits", "create", emptied(path), "--capacity", capacity, "--fpr", work.fpr])
        program = ["env", f"LD_LIBRARY_PATH={library}", "bench_shared"]
        whole = run([*program, work.mode, path, work.processes, work.batch, each])
        run(["mmbits", "verify", path])
        seconds, longest = whole.output.split()
        return replace(whole, seconds=float(seconds) / (each * work.processes), output=longest)

    return measure


def report_pace(bench: Bench, label: str, runs: Sequence[Run]) -> None:
    bench.report.figure(f"{label}, ns a key", [each.seconds * 1e9 for each in runs])


def report_longest(bench: Bench, label: str, runs: Sequence[Run], judged: bool) -> None:
    target = Target(high=LONGEST_WAIT) if judged and not bench.tiny else None
    bench.report.figure(label, [max(float(each.output) for each in runs)], duration, target)


def against_release(bench: Bench, label: str, work: Work, target: Target | None) -> list[list[Run]]:
    ours, released = bench.interleave(contender(bench, work), contender(bench, work, released=True))
    report_pace(bench, label, ours)
    report_pace(bench, "  0.1.0", released)
    bench.report.ratio("  0.1.0 / mmbits", released, ours, target)
    return [ours, released]


@row("shared-add", "one key a call into a shared filter, against 0.1.0 and with two writers")
def single_adds(bench: Bench) -> None:
    for work in (Work("add"), Work("add", fpr=1e-6, capacity=26_000_000)):
        one, two, released = bench.interleave(
            contender(bench, work),
            contender(bench, replace(work, processes=2)),
            contender(bench, replace(work, keys=work.keys // 8), released=True),
        )
        report_pace(bench, f"one writer at {work.fpr:g}", one)
        report_pace(bench, "  two writers", two)
        report_pace(bench, "  0.1.0", released)
        bench.report.ratio("  0.1.0 / one writer", released, one, Target(low=25))
        bench.report.ratio("  work of two / work of one", one, two, Target(low=1.4))


@row("shared-batch", "batches from one writer and from eight, against 0.1.0")
def batched_adds(bench: Bench) -> None:
    for processes in (1, 8):
        for batch in (512, 4096):
            work = Work("add", processes, batch, keys=16_000_000)
            label = f"{processes} adding {batch} at a time"
            ours, released = against_release(bench, label, work, Target(low=1))
            report_longest(bench, "  longest call", ours, judged=True)
            report_longest(bench, "  longest call of 0.1.0", released, judged=False)


@row("shared-sync", "single adds beside a thread that keeps syncing, against 0.1.0")
def adds_beside_syncs(bench: Bench) -> None:
    ours, released = against_release(bench, "adding", Work("sync", keys=200_000), None)
    report_longest(bench, "  longest call", ours, judged=True)
    report_longest(bench, "  longest call of 0.1.0", released, judged=False)


@row("shared-query", "queries, which look for an overwrite, against 0.1.0, which does not")
def queries(bench: Bench) -> None:
    for batch in (1, 4096):
        work = Work("query", batch=batch, keys=8_000_000)
        against_release(bench, f"asking {batch} at a time", work, Target(low=0.97))
