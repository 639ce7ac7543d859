"""Picking a blocklist's clients out of a log, against grepcidr and against counting its lines."""

import random
from functools import partial
from ipaddress import IPv4Address

from ..answers import OCTAVES, Log
from ..bench import Bench, emptied, require, row
from ..process import Run, run
from ..report import Target

KINDS = ("bitmap", "exact")


@row("blocklist", "10 million lines of log by a million addresses, against grepcidr and wc -l")
def blocklist(bench: Bench) -> None:
    log = Log(bench.seed, lines=bench.size(10_000_000, tiny=20_000))
    lines = bench.save("access.log", log.generator())

    # One in ten of the log's clients, and the rest from all over the address space.
    count = bench.size(1_000_000, tiny=100)
    addresses = {log.address(rank) for rank in range(10, min(count, 1 << OCTAVES), 10)}
    chance = random.Random(bench.seed)
    while len(addresses) < count:
        addresses.add(IPv4Address(chance.getrandbits(32)))
    listed = bench.folder / "blocked.txt"
    listed.write_text("".join(f"{address}\n" for address in addresses))
    for kind in KINDS:
        run(["mmbits", "build", f"--{kind}", "--keys", "ip", "-o", bench.folder / kind, listed])

    def filter_by(kind: str) -> Run:
        output = emptied(bench.folder / f"{kind}.out")
        return run(["mmbits", "filter", "--field", 1, bench.folder / kind, lines], stdout=output)

    their_output = bench.folder / "grepcidr.out"
    theirs, counted, *ours = bench.interleave(
        lambda: run(["grepcidr", "-f", listed, lines], stdout=emptied(their_output)),
        lambda: run(["wc", "-l", lines]),
        *(partial(filter_by, kind) for kind in KINDS),
    )
    require(their_output.stat().st_size > 0, "no line matched")

    report = bench.report
    report.cost("grepcidr", theirs)
    report.cost("wc -l", counted)
    for kind, runs in zip(KINDS, ours, strict=True):
        run(["cmp", bench.folder / f"{kind}.out", their_output])
        report.cost(f"mmbits filter, {kind}", runs)
        ratio = report.ratio("  grepcidr / mmbits", theirs, runs, Target(low=25))
        report.ratio("  mmbits / wc -l", runs, counted, Target(high=3))
        if kind == "exact":
            report.plot_speed("A log, filtered by 1M addresses", "grepcidr", ratio)
