"""The Python package, and its Spark build."""

from pathlib import Path

from ..bench import Bench, row
from ..figures import Figures
from ..process import Command, run
from ..report import Target

ROOT = Path(__file__).resolve().parents[4]


def with_package(bench: Bench, script: str, *packages: str) -> Command:
    """Builds the package, and gives the command that runs one of tests/bench/python."""
    tools = bench.build_dir / "python-tools"
    python = tools / "bin/python"
    run([ROOT / "tests/python/install-tools", tools, *packages])
    options = ["-DMMBITS_PYTHON=ON", f"-DPython_EXECUTABLE={python}"]
    run(["cmake", "-S", ROOT, "-B", bench.build_dir, *options])
    run(["cmake", "--build", bench.build_dir, "--target", "mmbits_python"])
    path = f"PYTHONPATH={bench.build_dir / 'python'}"
    return ["env", path, "PYTHONDONTWRITEBYTECODE=1", python, ROOT / "tests/bench/python" / script]


@row("python", "batches from NumPy and Arrow against the C call, and `in` against Python's set")
def binding(bench: Bench) -> None:
    urls = bench.key_file("urls", bench.size(4_000_000, tiny=4_000))
    library = bench.build_dir / "lib/libmmbits.so"
    figures = Figures(bench, [*with_package(bench, "binding.py"), library, urls, bench.runs])
    for peer, measure, most in (("C", "NumPy", 1.2), ("C", "Arrow", 1.2), ("set", "in", 2)):
        figures.show("Python", measure)
        figures.show(peer, measure)
        figures.compare(("Python", measure), (peer, measure), Target(high=most))


@row("columns", "pandas and polars columns against their NumPy or Arrow array, asked and built")
def columns(bench: Bench) -> None:
    count = bench.size(4_000_000, tiny=4_000)
    program = with_package(bench, "columns.py")
    figures = Figures(bench, [*program, bench.folder, count, bench.seed, bench.runs])
    for what, names in (
        ("integers", ("pandas", "pandas Int64", "polars")),
        ("strings", ("pandas", "polars")),
    ):
        for measure in (f"has_many of {what}", f"build of {what}"):
            figures.show("array", measure)
            for name in names:
                figures.show(name, measure)
                figures.compare((name, measure), ("array", measure), Target(high=1.2))


@row("anti-join", "which of 5 million 64-bit IDs are not in a stored exact set, against DuckDB")
def anti_join(bench: Bench) -> None:
    count = bench.size(5_000_000, tiny=5_000)
    program = with_package(bench, "anti_join.py", "python-duckdb")
    for stored in count, 10 * count:
        print(f"  among {stored:,} stored")
        figures = Figures(bench, [*program, bench.folder, count, stored, bench.seed, bench.runs])
        for library in "polars", "PyArrow":
            figures.show("mmbits", library)
            figures.show("DuckDB", library)
            figures.compare(("DuckDB", library), ("mmbits", library), Target(low=3))


@row("algebra", "operators and to_numpy on exact sets of 5 million IDs, against pyroaring")
def algebra(bench: Bench) -> None:
    count = bench.size(5_000_000, tiny=5_000)
    program = with_package(bench, "algebra.py", "pyroaring")
    for span in 2 * count, 10 * count, 100 * count, 2**32, 2**63:
        print(f"  among {span:,} possible")
        figures = Figures(bench, [*program, bench.folder, count, span, bench.seed, bench.runs])
        for measure, target in (
            ("(a & b) - c", Target(high=2)),
            ("to_numpy", Target(high=2)),
            ("to_numpy against any width", None),
            ("a | b", None),
            ("count of a & b", None),
        ):
            figures.show("mmbits", measure)
            figures.show("pyroaring", measure)
            figures.compare(("mmbits", measure), ("pyroaring", measure), target)


@row("spark", "a filter of 10 million URLs in local[2], against Spark's own Bloom aggregate")
def spark(bench: Bench) -> None:
    count = bench.size(10_000_000, tiny=2_000)
    urls = bench.key_file("urls", count)
    built, expected = bench.folder / "spark.mmb", bench.folder / "command.mmb"
    program = with_package(bench, "spark_build.py", "pyspark")
    figures = Figures(bench, [*program, urls, built, bench.runs])
    run(["mmbits", "build", "--capacity", count, "-o", expected, urls])
    run(["cmp", built, expected])

    ours, theirs = ("mmbits.spark", "build"), ("Spark's Bloom aggregate", "build")
    figures.show(*ours)
    figures.show(*theirs)
    figures.compare(theirs, ours, None)
