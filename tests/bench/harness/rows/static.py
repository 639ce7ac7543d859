"""Static filters: their size over the bound, and their speed beside a Bloom filter's."""

import math
from functools import partial
from pathlib import Path

from ..bench import Bench, count_matches, emptied, info, require, row
from ..figures import Figures
from ..process import Command, Run, run
from ..report import Target, megabytes
from .huge import BUDGET, require_disk

SMALL_FILTER = 1_000_000


def build(path: Path, options: Command, keys: Path | Command | None = None) -> Run:
    return run(["mmbits", "build", "-o", emptied(path), *options], stdin=keys)


def report_size(bench: Bench, label: str, path: Path) -> None:
    facts = info(path)
    bound = facts["count"] * -math.log2(facts["current_fpr"]) / 8
    target = Target(high=1.08) if facts["count"] >= SMALL_FILTER else None
    bench.report.figure(label, [facts["file_size"] / bound], lambda r: f"{r:.3f}x", target)


@row("static-size", "a static filter's whole file over the bound of its real rate")
def size(bench: Bench) -> None:
    path = bench.folder / "static.mmb"
    # The shards are at their smallest, and so the directory at its largest, just past 2^20 keys.
    counts = (10**4, 10**5, 10**6, 2**20 + 1, 10**7, 10**8)
    for count in counts[: bench.size(len(counts), tiny=3)]:
        for fpr in (2**-2, 1e-3, 1e-6, 2**-32):
            build(path, ["--static", "--fpr", fpr, "--binary", "u64le"], bench.keys("u64le", count))
            report_size(bench, f"{count:,} keys at {fpr:.2g}", path)


@row("static-fpr", "a static filter's false positives against its real rate, for 10 million keys")
def error_rate(bench: Bench) -> None:
    count = bench.size(10_000_000, tiny=100_000)
    path = bench.folder / "static.mmb"
    for shape in ("random", "sequential"):
        for fpr in (2**-2, 1e-2, 1e-3, 1e-4, 1e-6):
            members = bench.keys(shape, count)
            build(path, ["--static", "--fpr", fpr], members)
            require(count_matches(path, members) == count, "the filter lost a key")
            queries = bench.size(max(10_000_000, round(400 / fpr)), tiny=200_000)
            wrong = count_matches(path, bench.keys(shape, queries, first=count))
            expected = info(path)["current_fpr"] * queries
            deviations = 4 / math.sqrt(expected)
            label = f"{shape}, {fpr:.2g}: measured / real rate"
            allowed = Target(1 - deviations, 1 + deviations)
            bench.report.figure(label, [wrong / expected], lambda r: f"{r:.3f}x", allowed)


@row("static", "building and asking a static filter of 100 million keys, against a Bloom filter")
def against_bloom(bench: Bench) -> None:
    count = bench.size(100_000_000, tiny=200_000)
    asked = bench.size(4_000_000, tiny=4000)
    members = bench.key_file("varied", count)
    ranges = range(asked // 2), range(count, count + asked // 2)
    queries = bench.save("queries", bench.key_ranges("varied", *ranges))
    static, bloom = bench.folder / "static", bench.folder / "bloom"

    for fpr in (1e-3, 1e-6):
        for threads, name in (([], "every thread"), (["--threads", "1"], "one thread")):
            print(f"  error rate {fpr:.0e}, {name}")
            common: Command = ["--fpr", fpr, *threads, members]
            ours, theirs = bench.interleave(
                partial(build, static, ["--static", *common]),
                partial(build, bloom, ["--capacity", count, *common]),
            )
            bench.report.cost("static, build", ours)
            bench.report.cost("bloom, build with its capacity", theirs)
            bench.report.ratio("static / bloom, build", ours, theirs, Target(high=8))
        for path in (static, bloom):
            bench.report.figure(f"{path.name}, file", [path.stat().st_size], megabytes)

        figures = Figures(bench, ["bench_ask", asked // 2, bench.runs, static, bloom], queries)
        for measure in ("batch", "single"):
            figures.show(static.name, measure)
            figures.show(bloom.name, measure)
            figures.compare((static.name, measure), (bloom.name, measure), Target(high=3))


@row("huge-static", "a static filter of a billion keys in 1 GiB, against 100 million", huge=True)
def huge_static(bench: Bench) -> None:
    count = bench.size(10**9, tiny=5 * 10**6)
    budget = f"{bench.size(BUDGET >> 20, tiny=32)}M"  # The tiny build spills too.
    # The hashes as they are spilled, and the filter both in parts and whole.
    require_disk(bench, (8 + 2 * 2) * count)
    path = bench.folder / "static.mmb"

    # Binary values cost the least to read, and so hide the least.
    for shape, text, syntax in (("varied", "varied", []), ("u64le", "u64", ["--binary", "u64le"])):
        options = ["--static", "--memory", budget, *syntax]
        tenth = build(path, options, bench.keys(shape, count // 10))
        whole = build(path, options, bench.keys(shape, count))
        bench.report.cost(f"{shape}, {count // 10:,} keys", [tenth])
        bench.report.cost(f"{shape}, {count:,} keys", [whole], peak=Target(high=BUDGET))
        seconds = [whole.seconds], [10 * tenth.seconds]
        bench.report.time_ratio("  the cost of a key, over that", *seconds, Target(high=1.5))
        report_size(bench, "  file / bound", path)

        run(["mmbits", "verify", path])
        found = count_matches(path, bench.keys(text, count))
        require(found == count, f"the filter lost {count - found} keys")
