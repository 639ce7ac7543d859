"""Building and filtering URLs, against DCSO's bloom command at the same error rate."""

import math
from pathlib import Path

from ..bench import Bench, count_matches, emptied, require, row
from ..process import Run, run
from ..report import Target, megabytes

FPR = 0.001
TARGET = Target(low=25)


class Filters:
    """One list of URLs, and each program's filter of it."""

    def __init__(self, bench: Bench) -> None:
        self.count = bench.size(10_000_000, tiny=20_000)
        self.urls = bench.key_file("urls", self.count)
        self.ours = bench.folder / "urls.mmb"
        self.theirs = bench.folder / "urls.bloom"

    def build_ours(self, *options: str) -> Run:
        self.ours.unlink(missing_ok=True)
        return run(["mmbits", "build", "--fpr", FPR, *options, "-o", self.ours, self.urls])

    def build_theirs(self) -> Run:
        self.theirs.unlink(missing_ok=True)
        return run(["bloom", "create", "-p", FPR, "-n", self.count, self.theirs], stdin=self.urls)


def check_output(printed: Path, members: Path, non_members: int) -> None:
    """All members must come first, unchanged, and then only a few of the non-members."""
    run(["cmp", "--bytes", members.stat().st_size, printed, members])
    with printed.open("rb") as lines:
        lines.seek(members.stat().st_size)
        wrong = sum(1 for _ in lines)
    allowed = 1.1 * FPR * non_members
    require(wrong <= allowed + 4 * math.sqrt(allowed), f"{printed.name}: {wrong} false positives")


@row("build", "a filter of 10 million URLs, against DCSO's bloom create")
def build(bench: Bench) -> None:
    filters = Filters(bench)
    sized, self_sized, theirs = bench.interleave(
        lambda: filters.build_ours(f"--capacity={filters.count}"),
        filters.build_ours,
        filters.build_theirs,
    )
    require(count_matches(filters.ours, filters.urls) == filters.count, "mmbits lost a URL")
    printed = bench.folder / "bloom.out"
    run(["bloom", "check", filters.theirs], stdin=filters.urls, stdout=printed)
    check_output(printed, filters.urls, non_members=0)

    report = bench.report
    report.cost("mmbits build", self_sized)
    report.figure("  file", [filters.ours.stat().st_size], megabytes)
    report.cost("mmbits build --capacity", sized)
    report.cost("bloom create", theirs)
    report.figure("  file", [filters.theirs.stat().st_size], megabytes)
    report.ratio("bloom create / mmbits build", theirs, self_sized, TARGET)
    report.ratio("bloom create / mmbits build --capacity", theirs, sized, TARGET)


@row("filter", "10 million URLs, half of them members, against DCSO's bloom check")
def filter_urls(bench: Bench) -> None:
    filters = Filters(bench)
    filters.build_ours()
    filters.build_theirs()
    half = filters.count // 2
    queries = bench.key_file("urls", filters.count, first=half)
    members = bench.key_file("urls", half, first=half)

    our_output, their_output = bench.folder / "mmbits.out", bench.folder / "bloom.out"
    ours, theirs = bench.interleave(
        lambda: run(["mmbits", "filter", filters.ours, queries], stdout=emptied(our_output)),
        lambda: run(
            ["bloom", "check", filters.theirs], stdin=queries, stdout=emptied(their_output)
        ),
    )
    check_output(our_output, members, non_members=half)
    check_output(their_output, members, non_members=half)

    bench.report.cost("mmbits filter", ours)
    bench.report.cost("bloom check", theirs)
    bench.report.ratio("bloom check / mmbits filter", theirs, ours, TARGET)
