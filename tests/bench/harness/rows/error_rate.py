"""The false-positive rate of a filter at its capacity, and the bits a key that it takes."""

import math

from ..bench import Bench, count_matches, info, require, row
from ..process import run
from ..report import Target, times

# From the error formula of the filter's layout, before sizing adds its margin.
BITS_PER_KEY = {1e-2: 10.1, 1e-3: 15.7, 1e-4: 20.2, 1e-5: 25.5, 1e-6: 30.3}


def measure(bench: Bench, shape: str, fpr: float) -> None:
    count = bench.size(10_000_000, tiny=100_000)
    queries = bench.size(max(10_000_000, round(400 / fpr)), tiny=200_000)
    path = bench.folder / f"{shape}-{fpr}.mmb"
    members = bench.keys(shape, count)
    run(["mmbits", "build", "--capacity", count, "--fpr", fpr, "-o", path], stdin=members)
    require(count_matches(path, members) == count, f"{path.name} lost a key")
    wrong = count_matches(path, bench.keys(shape, queries, first=count))

    # 1.1 times the target, plus three standard deviations of sampling error.
    expected = fpr * queries
    allowed = Target(high=1.1 + 3 * math.sqrt(1.1 / expected))
    label = f"{shape}, {fpr:.0e}: measured / target"
    bench.report.figure(label, [wrong / expected], times, allowed)

    margin = 1 + 3 / math.sqrt(count)
    size = Target(high=(BITS_PER_KEY[fpr] + 0.1) * margin)
    bench.report.figure("  bits a key", [info(path)["bits"] / count], target=size)


@row("fpr", "false positives and bits a key from 1e-2 to 1e-6, for 10 million keys")
def error_rate(bench: Bench) -> None:
    for shape in ("random", "sequential"):
        for fpr in BITS_PER_KEY:
            measure(bench, shape, fpr)
