"""Filters that grow, against ones made for their keys, and a window filter against Redis."""

from dataclasses import replace
from pathlib import Path

from ..bench import Bench, count_matches, emptied, info, require, row
from ..figures import Figures
from ..process import Command, Run, run
from ..redis import start_redis, write_set_commands
from ..report import Target, megabytes, times

FPR = 0.001
SMALL_FILTER = 1_000_000


class Growth:
    """A growing filter with the default settings, and the keys that it has been given."""

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.path = bench.folder / "growing.mmb"
        self.count = 0
        run(["mmbits", "create", self.path])

    def add_until(self, count: int) -> None:
        keys = self.bench.keys("random", count - self.count, first=self.count)
        run(["mmbits", "add", self.path], stdin=keys)
        self.count = count

    def just_past_full(self) -> int:
        """A count at which the next stage will just have begun, and the file is at its largest."""
        room = sum(stage["capacity"] for stage in info(self.path)["stages"])
        return int(max(room, self.count) * 1.005)

    def rate(self) -> float:
        queries = self.bench.size(10_000_000, tiny=100_000)
        others = self.bench.keys("random", queries, first=self.count)
        return count_matches(self.path, others) / queries

    def size_ratio(self) -> float:
        plain = emptied(self.bench.folder / "plain.mmb")
        run(["mmbits", "create", plain, "--capacity", self.count])
        return self.path.stat().st_size / plain.stat().st_size


def grow_to(bench: Bench, most: int) -> None:
    report = bench.report
    growth = Growth(bench)
    report.figure("new, on disk", [info(growth.path)["disk_size"]], megabytes, Target(high=1e6))

    decade = 10_000
    while decade <= most:
        growth.add_until(min(decade, growth.just_past_full()) if growth.count else decade)
        if growth.count == decade:
            decade *= 10
        stages = len(info(growth.path)["stages"])
        label = f"{growth.count:,} keys, {stages} stages: rate / target"
        report.figure(label, [growth.rate() / FPR], times, Target(high=1))
        bound = Target(high=3) if growth.count >= SMALL_FILTER else None
        report.figure("  size / a right-sized filter's", [growth.size_ratio()], times, bound)
    found = count_matches(growth.path, bench.keys("random", most))
    require(found == most, f"the filter lost {most - found} keys")


@row("growing", "a growing filter's error rate and size, up to 100 million keys")
def growing(bench: Bench) -> None:
    grow_to(bench, bench.size(100_000_000, tiny=1_000_000))


@row("huge-growing", "the same, up to a billion keys", huge=True)
def huge_growing(bench: Bench) -> None:
    grow_to(bench, 1_000_000_000)


@row("growing-query", "batch queries at 100 million keys, against a right-sized filter")
def queries(bench: Bench) -> None:
    count = bench.size(100_000_000, tiny=200_000)
    asked = bench.size(4_000_000, tiny=4000)
    grown, plain = bench.folder / "growing", bench.folder / "right-sized"
    for shape, name in (("urls", "URLs"), ("random", "16-byte keys")):
        for path, options in ((grown, []), (plain, ["--capacity", str(count)])):
            run(["mmbits", "add", "--create", emptied(path), *options], bench.keys(shape, count))
        for members in (asked // 2, 0):
            print(f"  {name}, {'half' if members else 'none'} of them members")
            # Members are of every age.
            ranges = [range(at, at + members // 100) for at in range(0, count, count // 100)]
            ranges.append(range(count, count + asked - members))
            keys = bench.save("queries", bench.key_ranges(shape, *ranges))
            figures = Figures(bench, ["bench_ask", members, bench.runs, grown, plain], keys)
            figures.show(grown.name, "batch")
            figures.show(plain.name, "batch")
            figures.compare((grown.name, "batch"), (plain.name, "batch"), Target(high=4))


def count_lines(path: Path) -> int:
    return int(run(["wc", "--lines"], stdin=path).output)


@row("window", "dedup --window of 10 million URLs, against Redis's SET NX EX")
def window(bench: Bench) -> None:
    count = bench.size(10_000_000, tiny=10_000)
    urls = bench.key_file("urls", count)
    commands = write_set_commands(urls, 24 * 3600, bench.folder / "commands")
    path, printed = bench.folder / "seen.mmb", bench.folder / "new.txt"

    def dedup() -> Run:
        command: Command = ["mmbits", "dedup", "--create", emptied(path), "--window", "24h", urls]
        done = run(command, stdout=emptied(printed))
        require(count * (1 - FPR) <= count_lines(printed) <= count, "dedup dropped too many URLs")
        return done

    def set_keys() -> Run:
        with start_redis(bench.folder) as redis:
            done = run(redis.client("--pipe"), stdin=commands)
            require(redis.key_count() == count, "Redis lacks some URLs")
            return replace(done, peak_bytes=redis.resident_bytes())

    ours, theirs = bench.interleave(dedup, set_keys)
    report = bench.report
    report.cost("mmbits dedup --window", ours)
    report.figure("  file", [path.stat().st_size], megabytes)
    report.cost("redis-cli --pipe, and the server's memory", theirs)
    report.ratio("Redis / mmbits", theirs, ours, Target(low=10))
    peaks = [[each.peak_bytes for each in runs] for runs in (theirs, ours)]
    report.time_ratio("  in memory", peaks[0], peaks[1], Target(low=10))
