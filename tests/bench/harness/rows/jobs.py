"""Exact counts and intersections in 1 GB: against DuckDB, and against a tenth of the input."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..answers import Keys, Log
from ..bench import Bench, emptied, require, row
from ..duckdb import DuckDB, first_field
from ..process import Command, Run, run
from ..report import Target


@dataclass(frozen=True)
class Job:
    """One question, as each program asks it."""

    name: str
    arguments: Command
    select: str
    check: Callable[[Path], None]

    def run(self, output: Path) -> Run:
        command: Command = ["mmbits", self.name, "--temp-dir", output.parent, *self.arguments]
        return run(command, stdout=output)


@dataclass(frozen=True)
class Shape:
    """Keys of the generator, and how each program is told of them."""

    name: str
    generated: str
    rule: str
    sql_type: str

    @property
    def order(self) -> str:
        """mmbits prints integers in order, so its peer must too."""
        return "" if self.rule == "text" else " ORDER BY k"


NARROW = Shape("32-bit integers", "u32", "int", "UINTEGER")
WIDE = Shape("64-bit integers", "u64", "uint", "UBIGINT")
URLS = Shape("URLs", "urls", "text", "VARCHAR")


def select_top(table: str) -> str:
    return f"SELECT count(*) AS n, k FROM {table} GROUP BY k ORDER BY n DESC, k LIMIT 10"


def top_of_log(bench: Bench, divisor: int = 1) -> Job:
    log = Log(bench.seed, lines=bench.size(10_000_000, tiny=50_000) // divisor)
    path = bench.save(f"log-{log.lines}", log.generator())
    select = select_top(first_field(path, "VARCHAR"))
    return Job("top", ["--keys", "ip", "--field", 1, path], select, log.check_top_ten)


def top_of_list(bench: Bench, shape: Shape) -> Job:
    """Every key occurs five times, and the first ten from 10 down to 1 more."""
    distinct = bench.size(2_000_000, tiny=4_000)
    passes = [range(distinct)] * 5 + [range(count) for count in range(1, 11)]
    path = bench.save(shape.generated, bench.key_ranges(shape.generated, *passes))
    first = run(bench.keys(shape.generated, 10)).output.split()
    expected = "".join(f"{15 - rank}\t{key}\n" for rank, key in enumerate(first))

    def check(printed: Path) -> None:
        require(printed.read_text() == expected, f"{printed.name} has another top ten")

    return Job(
        "top", ["--keys", shape.rule, path], select_top(first_field(path, shape.sql_type)), check
    )


def occurs_job(bench: Bench, shape: Shape, divisor: int = 1) -> Job:
    """Of every 18 keys, 10 occur once, 4 twice and 4 three times."""
    unit = bench.size(333_334 if shape is URLS else 1_000_000, tiny=2_000) // divisor
    passes = [range(first * unit, 18 * unit) for first in (14, 0, 10)]
    path = bench.save(f"{shape.generated}-{unit}", bench.key_ranges(shape.generated, *passes))
    table = first_field(path, shape.sql_type)
    select = f"SELECT k FROM {table} GROUP BY k HAVING count(*) = 1{shape.order}"
    once = Keys(bench, shape.generated, range(10 * unit))
    return Job("occurs", ["--keys", shape.rule, "--max", 1, path], select, once.check)


def intersect_job(bench: Bench, shape: Shape, divisor: int = 1) -> Job:
    count = bench.size(10_000_000, tiny=20_000) // divisor
    paths = [bench.key_file(shape.generated, count, first) for first in (0, count // 2)]
    tables = [first_field(path, shape.sql_type) for path in paths]
    select = " INTERSECT ".join(f"SELECT k FROM {table}" for table in tables) + shape.order
    common = Keys(bench, shape.generated, range(count // 2, count))
    return Job("intersect", ["--keys", shape.rule, *paths], select, common.check)


def against_duckdb(bench: Bench, label: str, job: Job) -> None:
    print(f"  -- {label}")
    duckdb = DuckDB(bench)
    our_output, their_output = bench.folder / "mmbits.out", bench.folder / "duckdb.out"
    ours, theirs = bench.interleave(
        lambda: job.run(emptied(our_output)),
        lambda: duckdb.query(job.select, emptied(their_output)),
    )
    job.check(our_output)
    job.check(their_output)

    bench.report.cost(f"mmbits {job.name}", ours, peak=Target(high=1 << 30))
    bench.report.cost(duckdb.name, theirs)
    ratio = bench.report.ratio(f"DuckDB / mmbits {job.name}", theirs, ours, Target(low=6))
    if label == URLS.name:
        bench.report.plot_speed(f"{job.name} of 10M URLs, in 1 GB", "DuckDB", ratio)


@row("top", "the 10 commonest keys in 10 million lines, against DuckDB")
def top(bench: Bench) -> None:
    against_duckdb(bench, "the addresses of a log", top_of_log(bench))
    for shape in (WIDE, URLS):
        against_duckdb(bench, shape.name, top_of_list(bench, shape))


@row(
    "occurs",
    "the keys that occur once among 30 million integers or 10 million URLs, against DuckDB",
)
def occurs(bench: Bench) -> None:
    for shape in (NARROW, WIDE, URLS):
        against_duckdb(bench, shape.name, occurs_job(bench, shape))


@row("intersect", "two files of 10 million keys with half in common, against DuckDB")
def intersect(bench: Bench) -> None:
    for shape in (NARROW, WIDE, URLS):
        against_duckdb(bench, shape.name, intersect_job(bench, shape))


def against_a_tenth(bench: Bench, whole: Job, tenth: Job) -> None:
    whole_output, tenth_output = bench.folder / "whole.out", bench.folder / "tenth.out"
    on_whole, on_tenth = bench.interleave(
        lambda: whole.run(emptied(whole_output)), lambda: tenth.run(emptied(tenth_output))
    )
    whole.check(whole_output)
    tenth.check(tenth_output)

    bench.report.cost(whole.name, on_whole)
    bench.report.cost(f"{tenth.name}, a tenth of the input", on_tenth)
    bench.report.ratio(f"{whole.name}: whole / tenth", on_whole, on_tenth, Target(high=13))


@row("scaling", "top, occurs and intersect, each against a tenth of its input")
def scaling(bench: Bench) -> None:
    jobs = (
        partial(top_of_log, bench),
        partial(occurs_job, bench, NARROW),
        partial(intersect_job, bench, URLS),
    )
    for make_job in jobs:
        against_a_tenth(bench, make_job(), make_job(divisor=10))
