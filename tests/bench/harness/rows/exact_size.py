"""The sizes of exact sets, against portable Roaring and against text."""

from array import array
from collections.abc import Iterable
from ipaddress import IPv4Address
from pathlib import Path

from ..bench import Bench, emptied, require, row
from ..integers import CLUSTERED, DENSE, Twins
from ..process import run
from ..report import Target, number

MILLION = 1_000_000
PLOTTED = ("narrow clusters", "long runs")


def size_of(path: Path) -> int:
    return path.stat().st_size


def kibibytes(size: float) -> str:
    return f"{size / 1024:,.1f} KiB"


def show_sizes(bench: Bench, name: str, ours: Path, peer: str, theirs: Path, most: float) -> None:
    bench.report.figure(name, [size_of(ours)], kibibytes, Target(high=most))
    ratio = f"{size_of(ours) / size_of(theirs):.3f}"
    bench.report.figure(f"  {peer}; mmbits takes {ratio} of it", [size_of(theirs)], kibibytes)


def near_roaring(bench: Bench, name: str, twins: Twins) -> None:
    twins.check()
    most = 1.1 * size_of(twins.roaring) + 8192
    show_sizes(bench, name, twins.exact, "Roaring", twins.roaring, most)


def save_values(bench: Bench, values: Iterable[int]) -> Path:
    path = bench.folder / "values.u64le"
    path.write_bytes(array("Q", values))
    return path


def random_values(bench: Bench) -> None:
    twins = Twins.build(bench, "random", 64, bench.keys("u64le", MILLION))
    twins.check()
    ours, theirs = size_of(twins.exact) / MILLION, size_of(twins.roaring) / MILLION
    bench.report.figure("random 64-bit values, bytes each", [ours], number, Target(high=6.5))
    bench.report.figure("  Roaring", [theirs])
    bench.report.plot_size("Exact set of 1M random 64-bit IDs", "Roaring", theirs / ours)


def addresses(bench: Bench, feed: Path) -> None:
    twins = Twins.named(bench, "feed", 32, "ip")
    run(["mmbits", "build", "--exact", "--keys", "ip", "--field", 1, "-o", twins.exact, feed])
    lines = (line for line in feed.read_text().splitlines() if not line.startswith("#"))
    twins.write_roaring(save_values(bench, (int(IPv4Address(line.split()[0])) for line in lines)))
    twins.check()
    show_sizes(bench, feed.name, twins.exact, "Roaring", twins.roaring, size_of(twins.roaring))


def names(bench: Bench, text: Path, keys: str) -> None:
    path = emptied(bench.folder / "names.mmb")
    run(["mmbits", "build", "--exact", "--keys", keys, "-o", path, text])
    found = run(["mmbits", "filter", path, text]).output.split()
    require(found == text.read_text().split(), f"the set of {keys} keys lost a name")
    show_sizes(bench, f"{text.name} as {keys} keys", path, "the text", text, size_of(text) - 1)


@row("exact-size", "exact sets of integers, addresses and domains, against Roaring and text")
def exact_size(bench: Bench) -> None:
    count = bench.size(MILLION, tiny=50_000)
    for shape in DENSE + CLUSTERED:
        twins = Twins.build(bench, "shape", shape.bits, shape.generator(bench, count))
        near_roaring(bench, shape.name, twins)
        if shape.name in PLOTTED:
            ratio = size_of(twins.roaring) / size_of(twins.exact)
            bench.report.plot_size(f"Exact set of 1M integers in {shape.name}", "Roaring", ratio)
    random_values(bench)

    if census := bench.real_file("census1881.csv68.txt"):
        values = save_values(bench, map(int, census.read_text().split(",")))
        near_roaring(bench, census.name, Twins.build(bench, "census", 32, values))
    if feed := bench.real_file("ipsum.txt"):
        addresses(bench, feed)
    if domains := bench.real_file("domains_large.txt"):
        names(bench, domains, "domain")
        names(bench, domains, "text")
