"""A bitmap of four billion integers, which arrive through a pipe in scattered order."""

from ..bench import Bench, info, require, row
from ..process import run
from ..report import Target, megabytes


@row("stream", "four billion integers through a pipe into a bitmap, once", default=False)
def stream(bench: Bench) -> None:
    count = bench.size(4_000_000_000, tiny=2_000)
    integers = bench.keys("u32le", count)
    path = bench.folder / "integers.mmb"
    built = run(["mmbits", "build", "--bitmap", "--binary", "u32le", "-o", path], stdin=integers)
    piped = run(["wc", "--bytes"], stdin=integers)

    require(int(piped.output) == 4 * count, f"the generator wrote {piped.output} bytes")
    counted = info(path)["count"]
    require(counted == count, f"the bitmap counts {counted}, not {count}")
    run(["mmbits", "verify", path])

    report = bench.report
    report.cost("mmbits build", [built], peak=Target(high=1 << 30))
    report.figure("  count", [counted])
    report.figure("  file", [path.stat().st_size], megabytes, Target(high=540e6))
    report.cost("the pipe alone, into wc", [piped])
    report.ratio("mmbits build / the pipe alone", [built], [piped])
