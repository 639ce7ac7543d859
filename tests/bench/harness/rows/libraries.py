"""The library against other libraries, each pair within one process."""

import math
import tempfile
from pathlib import Path
from statistics import median

from ..bench import Bench, require, row
from ..figures import Figures
from ..report import Target

RATES = (0.01, 0.001)
LARGEST = 200_000_000
NOT_BOOST = ("mmbits", "libbloom", "random read")


def fastest_boost(figures: Figures, measure: str) -> str:
    names = [name for name, each in figures.values if each == measure and name not in NOT_BOOST]
    return min(names, key=lambda name: median(figures.values[name, measure]))


def query_one_filter(bench: Bench, keys: int, rate: float, out_of_cache: bool) -> None:
    print(f"  -- {keys:,} keys at {rate}")
    path, queries = bench.folder / "filter.mmb", bench.size(4_000_000, tiny=20_000)
    figures = Figures(
        bench, ["bench_bloom_query", path, keys, rate, queries, bench.runs, bench.seed]
    )
    path.unlink()
    allowed = rate * (1.1 + 6 / math.sqrt(rate * min(keys, queries / 2)))
    for (name, measure), values in figures.values.items():
        require(measure != "fpr" or median(values) < 2 * allowed, f"{name} errs too often")
    require(median(figures.values["mmbits", "fpr"]) < allowed, "mmbits missed its error rate")

    for measure in ("batch", "single"):
        boost = fastest_boost(figures, measure)
        figures.show("mmbits", measure)
        figures.show(boost, measure)
        figures.compare((boost, measure), ("mmbits", measure), Target(low=1))
    if ("libbloom", "single") in figures.values:
        figures.show("libbloom", "single")
        figures.compare(("libbloom", "single"), ("mmbits", "single"), Target(low=5))
    if out_of_cache:
        figures.show("random read", "batch")
        figures.compare(("mmbits", "batch"), ("random read", "batch"), Target(high=1.2))


@row("bloom-query", "batch and single queries on one thread, against Boost.Bloom and libbloom")
def bloom_query(bench: Bench) -> None:
    for keys in (1_000_000, 20_000_000, LARGEST):
        for rate in RATES:
            query_one_filter(bench, bench.size(keys, tiny=keys // 1000), rate, keys == LARGEST)


@row("bloom-build", "a filter of 200 million keys in memory, against Boost.Bloom")
def bloom_build(bench: Bench) -> None:
    keys = bench.size(LARGEST, tiny=100_000)
    for rate in RATES:
        print(f"  -- at {rate}")
        with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
            path = Path(folder) / "filter.mmb"
            figures = Figures(
                bench, ["bench_bloom_build", path, keys, rate, bench.runs, bench.seed]
            )
        boost = (fastest_boost(figures, "one thread"), "one thread")
        figures.show(*boost)
        for measure, least in (("one thread", 1.3), ("two threads", 2)):
            figures.show("mmbits", measure)
            figures.compare(boost, ("mmbits", measure), Target(low=least))


@row("bitmap", "build and batch query of 100 million random 32-bit values, against CRoaring")
def bitmap(bench: Bench) -> None:
    values = bench.size(100_000_000, tiny=200)
    path = bench.folder / "bitmap.mmb"
    figures = Figures(bench, ["bench_roaring", path, values, bench.runs, bench.seed])
    for measure in ("build", "query"):
        figures.show("mmbits", measure)
        figures.show("CRoaring", measure)
        figures.compare(("CRoaring", measure), ("mmbits", measure), Target(low=3))
