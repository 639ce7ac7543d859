"""Batch and single queries on one thread, under the settings and with the keys that users have."""

import math
from dataclasses import dataclass
from statistics import median

from ..bench import Bench, emptied, require, row
from ..figures import Figures
from ..process import Command
from ..report import Target

IN_CACHE, OUT_OF_CACHE, LARGEST = 1_000_000, 20_000_000, 200_000_000
RANDOM_SEED = 0x5DEECE66D1234567
MEASURES = ("batch", "single")


@dataclass(frozen=True)
class Setting:
    """peers/key_shapes.h has the shapes of keys."""

    shape: str = "text"
    rate: float = 1e-3
    seed: int = 0
    filled: str = "built"

    def __str__(self) -> str:
        return (
            f"{self.shape} keys at {self.rate:g}, {'a' if self.seed else 'no'} seed, {self.filled}"
        )

    def options(self, kind: str) -> Command:
        filling = {"built": [], "added": ["-a"], "added in bulk": ["-b"]}[self.filled]
        hashing: Command = (
            [] if kind in ("exact", "bitmap", "tally") else ["-r", self.rate, "-s", self.seed]
        )
        return ["-k", kind, *filling, *hashing]


PLAIN = Setting()
LOW_RATE = Setting(rate=1e-6, seed=RANDOM_SEED)
ADDED = Setting(filled="added"), Setting(filled="added in bulk")
SHAPES = (
    "fixed",
    "bytes",
    "short",
    "long",
    "ignore-case",
    "host",
    "sha1",
    "uuid",
    "int",
    "uint",
    "ip",
)
SETTINGS = (
    PLAIN,
    Setting(seed=RANDOM_SEED),
    Setting(rate=1e-6),
    LOW_RATE,
    *ADDED,
    *(Setting(shape) for shape in SHAPES),
)


def ask(bench: Bench, kind: str, setting: Setting, keys: int, *options: str | int) -> Figures:
    keys = bench.size(keys, tiny=max(keys // 2000, 20))
    queries = bench.size(1_000_000, tiny=10_000)
    path = emptied(bench.folder / "set.mmb")
    operands: Command = [path, setting.shape, keys, queries, bench.runs, bench.seed]
    figures = Figures(bench, ["bench_queries", *setting.options(kind), *options, *operands])

    allowed = setting.rate * (1.1 + 6 / math.sqrt(setting.rate * min(keys, queries / 2)))
    for (name, measure), values in figures.values.items():
        slack = 1 if name == "mmbits" else 2
        require(measure != "fpr" or median(values) < slack * allowed, f"{name} errs too often")
    return figures


def against_peers(bench: Bench, setting: Setting, keys: int) -> None:
    print(f"  -- {keys:,} {setting}")
    figures = ask(bench, "bloom", setting, keys, "-p")
    for measure, least in zip(MEASURES, (1 if keys == IN_CACHE else 1.2, 0.9), strict=True):
        ours = "mmbits", measure
        figures.show(*ours)
        boost = figures.fastest_peer(measure)
        figures.show(boost, measure)
        ratio = figures.compare((boost, measure), ours, Target(low=least))
        if (larger := figures.fastest_peer(measure, most_room=math.inf)) != boost:
            figures.show(larger, measure)
            figures.compare((larger, measure), ours, None)
        if setting == PLAIN and keys == OUT_OF_CACHE:
            bench.report.plot_speed(
                f"Bloom filter of 20M keys, {measure} queries", "Boost.Bloom", ratio
            )
    if ("libbloom", "single") in figures.values:
        figures.show("libbloom", "single")
        figures.compare(("libbloom", "single"), ("mmbits", "single"), Target(low=5))


@row("bloom-query", "queries under every setting and key rule, against Boost.Bloom and libbloom")
def bloom_query(bench: Bench) -> None:
    for keys in (IN_CACHE, OUT_OF_CACHE):
        for setting in SETTINGS:
            against_peers(bench, setting, keys)


@row("bloom-large", "the same for some settings, with 200 million keys")
def bloom_large(bench: Bench) -> None:
    for setting in (PLAIN, LOW_RATE, *ADDED):
        against_peers(bench, setting, LARGEST)


def beside(bench: Bench, label: str, figures: Figures, neighbour: Figures, is_judged: bool) -> None:
    print(f"  -- {label}")
    for measure in MEASURES:
        figures.show("mmbits", measure)
        if figures is not neighbour:
            ours, theirs = figures.values["mmbits", measure], neighbour.values["mmbits", measure]
            bench.report.time_ratio(
                "  over the first", ours, theirs, Target(high=2) if is_judged else None
            )


@row("kinds", "queries of a million keys in each kind, with each setting against the kind's first")
def kinds(bench: Bench) -> None:
    for kind in ("bloom", "counting", "static", "growing", "window"):
        filled = "added" if kind in ("growing", "window") else "built"
        settings = [
            Setting(filled=filled),
            Setting(rate=1e-6, seed=RANDOM_SEED, filled=filled),
            *(
                Setting(shape, filled=filled)
                for shape in ("ignore-case", "host", "sha1", "int", "ip")
            ),
        ]
        results = [ask(bench, kind, setting, IN_CACHE) for setting in settings]
        for setting, figures in zip(settings, results, strict=True):
            beside(bench, f"{kind}: {setting}", figures, results[0], is_judged=True)

    # A domain is looked up once for each label, and text has to be parsed before a value is.
    for kind, shapes, unjudged in (
        ("exact", ("text", "ignore-case", "host", "sha1", "domain"), "domain"),
        ("exact", ("int", "uint", "ip"), None),
        ("bitmap", ("int", "ip"), "ip"),
        ("tally", ("int", "ip"), "ip"),
    ):
        results = [ask(bench, kind, Setting(shape), IN_CACHE) for shape in shapes]
        for shape, figures in zip(shapes, results, strict=True):
            beside(bench, f"{kind}: {shape} keys", figures, results[0], shape != unjudged)

    # Neither of these reads more than stays in the cache.
    full = ask(bench, "bitmap", Setting("int"), 200, "-m", 201)
    beside(bench, "bitmap: values in chunks that have some", full, full, is_judged=False)
    empty = ask(bench, "bitmap", Setting("int"), 20, "-m", 1 << 32)
    beside(bench, "bitmap: values in empty chunks", empty, full, is_judged=True)
