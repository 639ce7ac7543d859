"""The library against other libraries, each pair within one process."""

import tempfile
from pathlib import Path

from ..bench import Bench, row
from ..figures import Figures
from ..report import Target


@row("bloom-build", "a filter of 200 million keys in memory, against Boost.Bloom")
def bloom_build(bench: Bench) -> None:
    keys = bench.size(200_000_000, tiny=100_000)
    for rate in (1e-3, 1e-6):
        print(f"  -- at {rate}")
        with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
            path = Path(folder) / "filter.mmb"
            figures = Figures(
                bench, ["bench_bloom_build", path, keys, rate, bench.runs, bench.seed]
            )
        boost = (figures.fastest_peer("one thread"), "one thread")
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
