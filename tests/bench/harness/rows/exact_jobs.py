"""What people do with exact sets, against the program that they would otherwise choose."""

from dataclasses import replace
from pathlib import Path

from ..bench import Bench, emptied, info, require, row
from ..figures import Figures
from ..integers import CLUSTERED, Twins
from ..networks import Internet, spell
from ..process import Run, run
from ..report import Target, duration, megabytes

FEEDS = 5


def in_turn(first: Run, second: Run) -> Run:
    peak = max(first.peak_bytes, second.peak_bytes)
    return replace(second, seconds=first.seconds + second.seconds, peak_bytes=peak)


def against_grep(bench: Bench, size: int, lines: int) -> None:
    print(f"  -- by a list of {size:,}")
    listed = bench.key_file("urls", size)
    half = lines // 2
    in_order = bench.key_ranges("urls", *[range(size)] * (half // size), range(size, size + half))
    urls = bench.shuffled("urls.txt", in_order, lines)

    path = bench.folder / "urls.mmb"
    our_output, their_output = bench.folder / "mmbits.out", bench.folder / "grep.out"
    built, ours, theirs = bench.interleave(
        lambda: run(["mmbits", "build", "--exact", "-o", emptied(path), listed]),
        lambda: run(["mmbits", "filter", path, urls], stdout=emptied(our_output)),
        lambda: run(
            ["env", "LC_ALL=C", "grep", "-Fxf", listed, urls], stdout=emptied(their_output)
        ),
    )
    run(["cmp", our_output, their_output])
    require(int(run(["wc", "-l"], stdin=our_output).output) == half, "not half of the lines passed")

    report = bench.report
    report.cost("mmbits build --exact", built)
    report.figure("  file", [path.stat().st_size], megabytes)
    report.cost("mmbits filter", ours)
    report.cost("grep -Fxf", theirs)
    report.ratio("grep / mmbits filter", theirs, ours, Target(low=5))
    report.ratio("grep / mmbits build and filter", theirs, list(map(in_turn, built, ours)))


@row("exact-filter", "10 million URLs, half of them in an exact set, against grep -Fxf")
def exact_filter(bench: Bench) -> None:
    for size in (10_000, 1_000_000):
        against_grep(bench, bench.size(size, tiny=size // 1000), bench.size(10**7, tiny=10_000))


def write_feeds(bench: Bench, lines: int) -> list[Path]:
    """Each has a random part of one list, so they overlap. iprange takes only IPv4."""
    internet = Internet(bench.seed, ipv6_share=0)
    blocks = (internet.block() for _ in range(lines // 2))
    entries = [f"{spell(each.first) if each.prefix == 32 else each}\n" for each in blocks]
    feeds = [bench.folder / f"feed-{number}.txt" for number in range(FEEDS)]
    for feed in feeds:
        feed.write_text("".join(internet.chance.sample(entries, lines // FEEDS)))
    return feeds


def against_iprange(bench: Bench, name: str, feeds: list[Path]) -> None:
    print(f"  -- {name}")
    path = bench.folder / "feeds.mmb"
    our_output, their_output = bench.folder / "mmbits.out", bench.folder / "iprange.out"
    built, listed, theirs = bench.interleave(
        lambda: run(["mmbits", "build", "--exact", "--keys", "ip", "-o", emptied(path), *feeds]),
        lambda: run(["mmbits", "list", "--cidr", path], stdout=emptied(our_output)),
        lambda: run(["iprange", *feeds], stdout=emptied(their_output)),
    )
    run(["cmp", our_output, their_output])

    bench.report.cost("mmbits build --exact", built)
    bench.report.cost("mmbits list --cidr", listed)
    bench.report.cost("iprange", theirs)
    ours = list(map(in_turn, built, listed))
    bench.report.ratio("iprange / mmbits build and list", theirs, ours, Target(low=1))


@row("exact-cidr", "overlapping feeds to the fewest CIDR blocks, against iprange")
def exact_cidr(bench: Bench) -> None:
    for full in (200_000, 5_000_000):
        lines = bench.size(full, tiny=full // 1000)
        against_iprange(bench, f"{FEEDS} feeds of {lines:,} lines", write_feeds(bench, lines))

    ipsum, amazon = bench.real_file("ipsum.txt"), bench.real_file("amazon_ipv4.cidr")
    if ipsum and amazon:
        # Without its second column, which iprange cannot skip.
        addresses = bench.save("ipsum.txt", ["cut", "-f", 1, ipsum])
        against_iprange(bench, f"{ipsum.name} and {amazon.name}", [addresses, amazon])


@row("exact-intersect", "two sets of 10 million clustered integers, against CRoaring")
def exact_intersect(bench: Bench) -> None:
    count = bench.size(10_000_000, tiny=20_000)
    for shape in CLUSTERED:
        sets = [
            Twins.build(bench, f"input-{sample}", shape.bits, shape.generator(bench, count, sample))
            for sample in range(2)
        ]
        result = Twins.named(bench, "result", shape.bits)
        sets.append(result)
        paths = [each.exact for each in sets] + [each.roaring for each in sets]
        figures = Figures(bench, ["bench_intersect", shape.bits, bench.runs, *paths])
        result.check()

        print(f"  -- {shape.name}, with {info(result.exact)['count']:,} in common")
        for measure in ("count", "write"):
            for name in ("mmbits", "CRoaring", "CRoaring in memory"):
                bench.report.figure(f"{name}, {measure}", figures.values[name, measure], duration)
            figures.compare(("mmbits", measure), ("CRoaring", measure), Target(high=2))
