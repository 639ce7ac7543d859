"""Merging and verifying dense bitmaps, against merely copying and hashing their bytes."""

from dataclasses import replace
from pathlib import Path

from ..bench import Bench, info, require, row
from ..process import Run, run
from ..report import Target, megabytes

STRIPE = 1 << 14  # Half a page of values.


def striped_bitmap(bench: Bench, name: str, offset: int) -> Path:
    """Half of the values, spread so that no page of the file is a hole."""
    span = bench.size(1 << 32, tiny=1 << 23)
    path = bench.folder / f"{name}.mmb"
    ranges = path.with_suffix(".txt")
    starts = range(offset, span, STRIPE)
    ranges.write_text("".join(f"{low}-{low + STRIPE // 2 - 1}\n" for low in starts))
    run(["mmbits", "build", "--bitmap", "-o", path, ranges])
    return path


def merge_in_private_memory(output: Path, inputs: list[Path], limit: int) -> Run:
    """The data limit covers all private memory, thread stacks too, but no mapped input."""
    output.unlink(missing_ok=True)
    return run(
        ["prlimit", f"--data={limit}", "mmbits", "merge", "--threads=2", "-o", output, *inputs]
    )


def copy_and_sync(source: Path, output: Path) -> Run:
    output.unlink(missing_ok=True)
    copy = run(["cp", "--reflink=never", source, output])
    return replace(copy, seconds=copy.seconds + run(["sync", output]).seconds)


@row("merge", "the union of two dense 512 MiB bitmaps, against cp and sync of one")
def merge(bench: Bench) -> None:
    inputs = [striped_bitmap(bench, "a", 0), striped_bitmap(bench, "b", STRIPE // 4)]
    output = bench.folder / "union.mmb"
    limit = 32 << 20
    merged, copied = bench.interleave(
        lambda: merge_in_private_memory(output, inputs, limit),
        lambda: copy_and_sync(inputs[0], bench.folder / "copy.mmb"),
    )
    require(2 * info(output)["count"] == 3 * info(inputs[0])["count"], "the union is miscounted")

    bench.report.cost("mmbits merge", merged)
    bench.report.figure("  private memory, held under", [limit], megabytes, Target(high=64 << 20))
    bench.report.cost("cp and sync", copied)
    bench.report.ratio("merge / cp and sync", merged, copied, Target(high=1.5))


@row("verify", "checking a dense 512 MiB bitmap, against xxhsum -H3")
def verify(bench: Bench) -> None:
    path = striped_bitmap(bench, "a", 0)
    verified, hashed = bench.interleave(
        lambda: run(["mmbits", "verify", path]), lambda: run(["xxhsum", "-q", "-H3", path])
    )
    bench.report.cost("mmbits verify", verified)
    bench.report.cost("xxhsum -H3", hashed)
    bench.report.ratio("verify / xxhsum", verified, hashed, Target(high=1.5))
