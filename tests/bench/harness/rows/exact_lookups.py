"""Lookups in exact sets on one thread. Half of the queries are members, in random order."""

from array import array
from bisect import bisect_right
from pathlib import Path
from random import Random

from ..bench import Bench, emptied, row
from ..figures import Figures
from ..integers import Twins
from ..networks import Block, Internet, spell
from ..process import Command, run
from ..report import Target, megabytes

WRITE_MMDB = Path(__file__).resolve().parents[2] / "peers/write-mmdb"


def race(bench: Bench, peer: str, command: Command, queries: Path, count: int) -> float:
    """Returns the ratio for single lookups."""
    figures = Figures(bench, [*command, count, bench.runs], stdin=queries)
    figures.show(peer, "single")
    figures.show("mmbits", "batch")
    figures.compare((peer, "single"), ("mmbits", "batch"), Target(low=4))
    figures.show("mmbits", "single")
    return figures.compare((peer, "single"), ("mmbits", "single"), Target(low=1))


def draw_queries(internet: Internet, blocks: list[Block], count: int) -> list[int]:
    chance = internet.chance
    queries = [
        chance.randint(each.first, each.last) for each in chance.choices(blocks, k=count // 2)
    ]
    firsts = [block.first for block in blocks]
    while len(queries) < count:
        address = internet.address()
        nearest = blocks[bisect_right(firsts, address) - 1]
        if not nearest.first <= address <= nearest.last:
            queries.append(address)
    chance.shuffle(queries)
    return queries


def against_maxmind(bench: Bench, name: str, ipv6_share: float, forms: list[str]) -> None:
    internet = Internet(bench.seed, ipv6_share)
    blocks = internet.separate_blocks(bench.size(300_000, tiny=1000))
    count = bench.size(2_000_000, tiny=4000)
    listed, queries = bench.folder / "blocks.txt", bench.folder / "queries.txt"
    listed.write_text("".join(f"{block}\n" for block in blocks))
    queries.write_text(
        "".join(f"{spell(each)}\n" for each in draw_queries(internet, blocks, count))
    )

    ours, theirs = emptied(bench.folder / "blocks.mmb"), bench.folder / "blocks.mmdb"
    run(["mmbits", "build", "--exact", "--keys", "ip", "-o", ours, listed])
    run([WRITE_MMDB, 6 if ipv6_share else 4], stdin=listed, stdout=theirs)
    sizes = " against ".join(megabytes(path.stat().st_size) for path in (ours, theirs))
    for form in forms:
        print(f"  -- {name}, {form}; {sizes}")
        command: Command = ["bench_address_lookups", form, ours, theirs]
        ratio = race(bench, "libmaxminddb", command, queries, count)
        if 0 < ipv6_share < 1:
            bench.report.plot_speed("Address lookups in 300,000 blocks", "libmaxminddb", ratio)


@row("exact-ranges", "batch and single lookups among 300,000 ranges, against libmaxminddb")
def exact_ranges(bench: Bench) -> None:
    against_maxmind(bench, "IPv4", 0, ["parsed", "text"])
    against_maxmind(bench, "IPv6", 1, ["text"])
    against_maxmind(bench, "a third IPv6", 1 / 3, ["text"])


@row("exact-sparse", "batch and single lookups among random 64-bit values, against CRoaring")
def exact_sparse(bench: Bench) -> None:
    count = bench.size(2_000_000, tiny=4000)
    chance = Random(bench.seed)
    for full in (1_000_000, 10_000_000):
        size = bench.size(full, tiny=full // 1000)
        members = bench.key_file("u64le", size)
        others = bench.key_file("u64le", count // 2, first=size)
        values = chance.choices(array("Q", members.read_bytes()), k=count // 2)
        values += array("Q", others.read_bytes())
        chance.shuffle(values)
        queries = bench.folder / "queries.u64le"
        queries.write_bytes(array("Q", values))

        twins = Twins.build(bench, "values", 64, members)
        print(f"  -- {size:,} values")
        race(bench, "CRoaring", ["bench_value_lookups", twins.exact, twins.roaring], queries, count)
