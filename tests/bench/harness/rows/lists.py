"""Plain lists through build and filter, against release 0.1.0, whose reader knew fewer formats."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from socket import inet_ntoa

from ..bench import Bench, emptied, require, row
from ..process import Command, Run, run
from ..release import build_release
from ..repeated import write_repeated
from ..report import Target, duration

# As fast, but for the noise between two runs of one program.
NO_SLOWER = Target(low=0.95)


@dataclass(frozen=True)
class Shape:
    """A list, whose lines are made from the keys of one of bench_generate's sequences."""

    name: str
    sequence: str
    line: Callable[[str], str]
    storing: Command = ()
    reading: Command = ()
    header: str = ""


def address(key: str) -> str:
    return inet_ntoa(int(key).to_bytes(4, "big"))


# The sets are small, so that the time to write them does not hide a slower reader.
SHAPES = [
    Shape("integers", "u32", lambda key: f"{key}\n", ["--keys", "int"]),
    Shape(
        "small integers",
        "u32",
        lambda key: f"{int(key) >> 6}\n",
        ["--bitmap", "--span", f"0:{1 << 26}"],
    ),
    Shape("addresses", "u32", lambda key: f"{address(key)}\n", ["--keys", "ip"]),
    Shape("URLs", "urls", lambda key: f"{key}\n"),
    Shape("CRLF", "random", lambda key: f"{key}\r\n"),
    Shape(
        "two columns",
        "u32",
        lambda key: f"{address(key)}\t{key[-2:]}\n",
        ["--keys", "ip"],
        ["--field", 1],
    ),
    Shape(
        "CSV",
        "random",
        lambda key: f'{key[:6]},{key}@example.com,"Doe, Jo",2024-03-14\n',
        reading=["--column", "email"],
        header="id,email,name,joined\n",
    ),
]


def write_list(bench: Bench, shape: Shape, name: str, first: int, count: int) -> Path:
    keys = run(bench.keys(shape.sequence, count, first)).output.split()
    stretch = "".join(map(shape.line, keys))
    return write_repeated(bench.folder / name, stretch, bench.size(8, tiny=2), shape.header)


def report_race(bench: Bench, label: str, ours: list[Run], released: list[Run]) -> None:
    bench.report.figure(label, [each.seconds for each in ours], duration)
    bench.report.ratio("  0.1.0 / mmbits", released, ours, NO_SLOWER)


def against_release(bench: Bench, shape: Shape, release: Path) -> None:
    count = bench.size(1_000_000, tiny=1000)
    stored = write_list(bench, shape, "stored", 0, count)
    asked = write_list(bench, shape, "asked", count - count // 10, count)
    our_set, their_set = bench.folder / "mmbits.mmb", bench.folder / "release.mmb"
    our_output, their_output = bench.folder / "mmbits.out", bench.folder / "release.out"

    build: Command = ["build", *shape.storing, *shape.reading, stored, "-o"]
    built = bench.interleave(
        lambda: run(["mmbits", *build, emptied(our_set)]),
        lambda: run([release, *build, emptied(their_set)]),
    )
    ask: Command = [*shape.reading, asked]
    filtered = bench.interleave(
        lambda: run(["mmbits", "filter", our_set, *ask], stdout=emptied(our_output)),
        lambda: run([release, "filter", their_set, *ask], stdout=emptied(their_output)),
    )
    run(["cmp", our_set, their_set])
    run(["cmp", our_output, their_output])
    require(our_output.stat().st_size > len(shape.header), "no line matched")

    report_race(bench, f"{shape.name}: build", *built)
    report_race(bench, f"{shape.name}: filter", *filtered)


@row("lists", "8 million lines of each plain shape through build and filter, against 0.1.0")
def lists(bench: Bench) -> None:
    release = build_release() / "bin/mmbits"
    for shape in SHAPES:
        against_release(bench, shape, release)
