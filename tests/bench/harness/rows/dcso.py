"""Building and filtering URLs, against DCSO's bloom command at the same error rate."""

import math
from pathlib import Path

from ..bench import Bench, count_matches, emptied, require, row
from ..process import Run, run
from ..report import Target, megabytes

FPR = 0.001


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

    def plot_size(self, bench: Bench, kind: str) -> None:
        ratio = self.theirs.stat().st_size / self.ours.stat().st_size
        bench.report.plot_size(f"{kind} filter of 10M URLs at {FPR}", "DCSO bloom", ratio)


def check_output(printed: Path, asked: Path, members: Path, non_members: int) -> None:
    """All members must be there, unchanged and in order, and only a few of the non-members."""
    missing = set(members.read_bytes().splitlines())
    lines = printed.read_bytes().splitlines()
    later = iter(asked.read_bytes().splitlines())
    require(all(line in later for line in lines), f"{printed.name} is not in the input's order")
    wrong = len(lines) - len(missing)
    missing.difference_update(lines)
    require(not missing, f"{printed.name} lacks {len(missing)} members")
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
    check_output(printed, filters.urls, filters.urls, non_members=0)

    report = bench.report
    report.cost("mmbits build", self_sized)
    report.figure("  file", [filters.ours.stat().st_size], megabytes)
    report.cost("mmbits build --capacity", sized)
    report.cost("bloom create", theirs)
    report.figure("  file", [filters.theirs.stat().st_size], megabytes)
    filters.plot_size(bench, "Bloom")
    filters.build_ours("--static")
    report.figure("mmbits build --static, file", [filters.ours.stat().st_size], megabytes)
    filters.plot_size(bench, "Static")
    ratio = report.ratio("bloom create / mmbits build", theirs, self_sized, Target(low=25))
    report.plot_speed("Bloom filter of 10M URLs, built", "DCSO bloom", ratio)
    report.ratio("bloom create / mmbits build --capacity", theirs, sized, Target(low=25))


@row("filter", "10 million URLs, half of them members, shuffled, against DCSO's bloom check")
def filter_urls(bench: Bench) -> None:
    filters = Filters(bench)
    filters.build_ours()
    filters.build_theirs()
    half = filters.count // 2
    queries = bench.shuffled("queries", bench.keys("urls", filters.count, half), filters.count)
    members = bench.key_file("urls", half, first=half)

    our_output, their_output = bench.folder / "mmbits.out", bench.folder / "bloom.out"
    ours, theirs = bench.interleave(
        lambda: run(["mmbits", "filter", filters.ours, queries], stdout=emptied(our_output)),
        lambda: run(
            ["bloom", "check", filters.theirs], stdin=queries, stdout=emptied(their_output)
        ),
    )
    check_output(our_output, queries, members, non_members=half)
    check_output(their_output, queries, members, non_members=half)

    bench.report.cost("mmbits filter", ours)
    bench.report.cost("bloom check", theirs)
    ratio = bench.report.ratio("bloom check / mmbits filter", theirs, ours, Target(low=50))
    bench.report.plot_speed("10M URLs, filtered", "DCSO bloom", ratio)
