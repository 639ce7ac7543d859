"""Exact counts and intersections in 1 GB: against DuckDB, and against a tenth of the input."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..answers import Keys, Log
from ..bench import Bench, emptied, row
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


def top_job(bench: Bench, divisor: int = 1) -> Job:
    log = Log(bench.seed, lines=bench.size(10_000_000, tiny=50_000) // divisor)
    path = bench.save(f"log-{log.lines}", log.generator())
    table = first_field(path, "VARCHAR")
    select = f"SELECT count(*) AS n, k FROM {table} GROUP BY k ORDER BY n DESC, k LIMIT 10"
    return Job("top", ["--keys", "ip", "--field", 1, path], select, log.check_top_ten)


def occurs_job(bench: Bench, divisor: int = 1) -> Job:
    """Of every 18 values, 10 occur once, 4 twice and 4 three times."""
    unit = bench.size(1_000_000, tiny=2_000) // divisor
    passes = [range(first * unit, 18 * unit) for first in (14, 0, 10)]
    path = bench.save(f"integers-{unit}", bench.key_ranges("u32", *passes))
    table = first_field(path, "UINTEGER")
    select = f"SELECT k FROM {table} GROUP BY k HAVING count(*) = 1 ORDER BY k"
    once = Keys(bench, "u32", range(10 * unit))
    return Job("occurs", ["--keys", "int", "--max", 1, path], select, once.check)


def intersect_job(bench: Bench, divisor: int = 1) -> Job:
    count = bench.size(10_000_000, tiny=20_000) // divisor
    paths = [bench.key_file("urls", count, first) for first in (0, count // 2)]
    select = " INTERSECT ".join(f"SELECT k FROM {first_field(path, 'VARCHAR')}" for path in paths)
    return Job("intersect", paths, select, Keys(bench, "urls", range(count // 2, count)).check)


def against_duckdb(bench: Bench, make_job: Callable[[Bench], Job]) -> None:
    duckdb = DuckDB(bench)
    job = make_job(bench)
    our_output, their_output = bench.folder / "mmbits.out", bench.folder / "duckdb.out"
    ours, theirs = bench.interleave(
        lambda: job.run(emptied(our_output)),
        lambda: duckdb.query(job.select, emptied(their_output)),
    )
    job.check(our_output)
    job.check(their_output)

    bench.report.cost(f"mmbits {job.name}", ours, peak=Target(high=1 << 30))
    bench.report.cost(duckdb.name, theirs)
    bench.report.ratio(f"DuckDB / mmbits {job.name}", theirs, ours, Target(low=6))


@row("top", "the 10 commonest clients in 10 million lines of log, against DuckDB")
def top(bench: Bench) -> None:
    against_duckdb(bench, top_job)


@row("occurs", "the values that occur once among 30 million integers, against DuckDB")
def occurs(bench: Bench) -> None:
    against_duckdb(bench, occurs_job)


@row("intersect", "two files of 10 million URLs with half in common, against DuckDB")
def intersect(bench: Bench) -> None:
    against_duckdb(bench, intersect_job)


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
    for make_job in (top_job, occurs_job, intersect_job):
        against_a_tenth(bench, make_job(bench), make_job(bench, divisor=10))
