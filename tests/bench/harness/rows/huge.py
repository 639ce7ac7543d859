"""Jobs on inputs far larger than memory, which arrive through pipes. Each runs once."""

import re
import shutil
from collections.abc import Callable
from pathlib import Path

from ..answers import OCTAVES, Keys, Log
from ..bench import Bench, CannotRun, WrongAnswer, count_matches, info, require, row
from ..process import Command, run
from ..report import Target, megabytes

BUDGET = 1 << 30
SAMPLE_LINES = 100_000
SPILL_PER_VALUE = 0.4 * 4  # The other values fall into partitions that stay in memory.
SPILL_PER_KEY = 8  # Besides the key itself.


def line_length(sample: Command) -> float:
    return int(run(["wc", "--bytes"], stdin=sample).output) / SAMPLE_LINES


def repeated(numbers: range, total: int) -> list[range]:
    """Passes over the numbers, the last one cut short, of `total` in all."""
    passes, rest = divmod(total, len(numbers))
    return [numbers] * passes + [numbers[:rest]]


def require_disk(bench: Bench, disk_bytes: float) -> None:
    free = shutil.disk_usage(bench.folder).free
    if free < disk_bytes:
        raise CannotRun(
            f"this row needs {megabytes(disk_bytes)} in {bench.build_dir}, which has"
            f" {megabytes(free)} free; --build-dir chooses another folder"
        )


def measure(
    bench: Bench,
    arguments: Command,
    inputs: list[Command],
    input_bytes: float,
    disk_bytes: float,
    check: Callable[[Path], None],
) -> None:
    require_disk(bench, disk_bytes)
    bench.report.figure("input", [input_bytes], megabytes)

    output = bench.folder / "mmbits.out"
    command: Command = ["mmbits", *arguments, "--stats", "--temp-dir", bench.folder]
    done = run(command, stdout=output, pipes=inputs, keep_messages=True)
    bench.report.cost(f"mmbits {arguments[0]}", [done], peak=Target(high=BUDGET))
    stats = re.search(r"spilled (\d+) bytes", done.messages)
    if not stats:
        raise WrongAnswer(f"--stats printed {done.messages!r}")
    bench.report.figure("  spilled", [int(stats[1])], megabytes)
    check(output)


@row("huge-top", "the 10 commonest clients in 100 GB of log", huge=True)
def huge_top(bench: Bench) -> None:
    length = line_length(Log(bench.seed, SAMPLE_LINES).generator())
    rounds = round(bench.size(100 * 10**9, tiny=10**7) / length / OCTAVES)
    log = Log(bench.seed, rounds * OCTAVES)
    arguments = ["top", "--keys", "ip", "--field", "1"]
    disk = log.lines * (SPILL_PER_KEY + 16)
    measure(bench, arguments, [log.generator()], log.lines * length, disk, log.check_top_ten)


@row("huge-occurs", "the values that occur at most twice among 10 billion", huge=True)
def huge_occurs(bench: Bench) -> None:
    total = bench.size(10**10, tiny=10**6)
    rare = bench.size(4_000_000, tiny=4_000)
    distinct = total * 3 // 10
    # Half of the rare values occur once and half twice. The rest occur three or four times.
    passes = [range(distinct), range(rare // 2, distinct)]
    passes += repeated(range(rare, distinct), total - sum(map(len, passes)))

    arguments = ["occurs", "--keys", "int", "--binary", "u32le", "--max", "2"]
    inputs = [bench.key_ranges("u32le", *passes)]
    answer = Keys(bench, "u32", range(rare))
    measure(bench, arguments, inputs, 4 * total, SPILL_PER_VALUE * total, answer.check)


@row("huge-intersect", "the values common to two streams of 10 billion each", huge=True)
def huge_intersect(bench: Bench) -> None:
    total = bench.size(10**10, tiny=10**6)
    common = bench.size(4_000_000, tiny=4_000)
    distinct = total * 21 // 100  # On each side. Together they nearly fill the 32 bits.
    sides = [range(distinct), range(distinct - common, 2 * distinct - common)]

    arguments = ["intersect", "--keys", "int", "--binary", "u32le"]
    inputs = [bench.key_ranges("u32le", *repeated(side, total)) for side in sides]
    answer = Keys(bench, "u32", range(distinct - common, distinct))
    measure(bench, arguments, inputs, 8 * total, SPILL_PER_VALUE * 2 * total, answer.check)


@row("huge-text", "the URLs common to two streams, as long as the free disk allows", huge=True)
def huge_text(bench: Bench) -> None:
    length = line_length(bench.keys("urls", SAMPLE_LINES))
    spill = length + SPILL_PER_KEY
    fitting = 0.6 * shutil.disk_usage(bench.folder).free / spill
    count = bench.size(int(min(fitting, bench.text_gigabytes * 1e9 / length) / 2), tiny=50_000)
    common = min(4_000_000, count // 10)

    bench.report.figure("URLs in each stream", [count])
    inputs = [bench.keys("urls", count, first) for first in (0, count - common)]
    answer = Keys(bench, "urls", range(count - common, count))
    measure(bench, ["intersect"], inputs, 2 * count * length, 2 * count * spill, answer.check)


@row("huge-exact", "an exact set of a billion random 64-bit values", huge=True)
def huge_exact(bench: Bench) -> None:
    count = bench.size(10**9, tiny=5 * 10**6)
    budget = f"{bench.size(BUDGET >> 20, tiny=32)}M"  # The tiny build spills too.
    # The values as they are spilled, and the set both in parts and whole.
    require_disk(bench, (8 + 2 * 6) * count)
    bench.report.figure("input", [8 * count], megabytes)

    path = bench.folder / "values.mmb"
    command: Command = ["mmbits", "build", "--exact", "--binary", "u64le", "--memory", budget]
    built = run([*command, "-o", path], stdin=bench.keys("u64le", count))
    bench.report.cost("mmbits build", [built], peak=Target(high=BUDGET))
    bench.report.figure("  file", [path.stat().st_size], megabytes)

    counted = info(path)["count"]
    require(counted == count, f"the set counts {counted}, not {count}")
    run(["mmbits", "verify", path])
    samples = [range(first, first + 1000) for first in range(0, count, count // 100)]
    members = bench.key_ranges("u64", *samples)
    require(count_matches(path, members) == sum(map(len, samples)), "the set lost a value")
    others = bench.keys("u64", SAMPLE_LINES, first=count)
    require(count_matches(path, others) == 0, "the set has a value that it was not given")
