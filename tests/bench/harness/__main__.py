"""The command line: builds the programs, then runs the chosen rows."""

import argparse
import importlib
import math
import os
import pkgutil
import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from . import rows
from .bench import ROWS, Bench, CannotRun, WrongAnswer
from .picture import draw
from .process import run
from .report import Report

ROOT = Path(__file__).resolve().parents[3]


def parse_arguments() -> argparse.Namespace:
    listing = [
        f"  {name:16}{entry.summary}{'' if entry.default else ' (only if named)'}"
        for name, entry in ROWS.items()
    ]
    parser = argparse.ArgumentParser(
        prog="tests/bench/run",
        description="Exits with 1 if a target is missed, and with 2 on a wrong answer or an error.",
        epilog="\n".join(["rows:", *listing]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help="rows to run; 'all' is all but the huge ones")
    add(
        "--tiny",
        action="store_true",
        help="check every row's answers on tiny inputs; judge no speed",
    )
    add("--runs", type=int, default=5, help="timed runs of each program (default: 5)")
    add("--seed", type=int, default=1, help="of the generated inputs (default: 1)")
    add(
        "--text-gigabytes",
        type=float,
        default=math.inf,
        metavar="GB",
        help="the most input for huge-text (default: what 60%% of the free disk allows)",
    )
    add(
        "--data",
        type=Path,
        default=ROOT.parent / "shared/data",
        metavar="FOLDER",
        help="holds the public lists that docs/performance.md names",
    )
    add("--picture", type=Path, metavar="SVG", help="draw the main ratios of the rows that ran")
    add("--build-dir", type=Path, default=ROOT / "build/bench", help="also holds the inputs")
    arguments = parser.parse_args()

    if arguments.runs < 1:
        parser.error("--runs must be 1 or more")
    if not arguments.text_gigabytes >= 1:
        parser.error("--text-gigabytes must be 1 or more")
    if unknown := set(arguments.rows) - {*ROWS, "all"}:
        parser.error(f"no such row: {', '.join(sorted(unknown))}")
    ordinary = [name for name in ROWS if not ROWS[name].huge]
    if "all" in arguments.rows:
        arguments.rows = [name for name in ROWS if name in ordinary or name in arguments.rows]
    elif not arguments.rows:
        arguments.rows = [name for name in ordinary if ROWS[name].default or arguments.tiny]
    return arguments


def build(folder: Path, cpus: int) -> None:
    run([ROOT / "tests/bench/install-peers", folder / "peers"])
    run(["cmake", "-S", ROOT, "-B", folder, "-DMMBITS_BENCH=ON", f"-DMMBITS_PEERS={folder}/peers"])
    run(["cmake", "--build", folder, "--parallel", cpus])
    os.environ["PATH"] = f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"


def cpu_name() -> str:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return named[1] if named else platform.machine()


def main() -> int:
    for module in pkgutil.iter_modules(rows.__path__):
        importlib.import_module(f"{rows.__name__}.{module.name}")
    arguments = parse_arguments()
    build_dir = arguments.build_dir.resolve()
    cpus = len(os.sched_getaffinity(0))
    build(build_dir, cpus)

    runs = 2 if arguments.tiny else arguments.runs
    kernels = run(["bench_simd_level"]).output
    machine = f"{cpu_name()}, {cpus} CPUs, {kernels} kernels"
    print(f"{machine}, seed {arguments.seed}")
    print(f"Figures are medians of {runs} interleaved runs, with the least and the most.")

    report = Report(judge_speed=not arguments.tiny)
    for name in arguments.rows:
        print(f"\n{name}: {ROWS[name].summary}", flush=True)
        with tempfile.TemporaryDirectory(dir=build_dir, prefix="inputs-") as folder:
            bench = Bench(
                build_dir,
                Path(folder),
                arguments.tiny,
                arguments.seed,
                runs,
                arguments.text_gigabytes,
                arguments.data,
                report,
            )
            ROWS[name].measure(bench)
    if arguments.picture:
        arguments.picture.write_text(draw(report.speeds, report.sizes, machine))
    print(f"\n{report.met} targets met, {report.missed} missed")
    return 1 if report.missed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (CannotRun, WrongAnswer, subprocess.CalledProcessError) as error:
        print(f"tests/bench/run: {error}", file=sys.stderr)
        sys.exit(2)
