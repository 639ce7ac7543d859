"""Picking a blocklist's clients out of a log, against grepcidr and against counting its lines."""

import random
from ipaddress import IPv4Address

from ..answers import OCTAVES, Log
from ..bench import Bench, emptied, require, row
from ..process import run
from ..report import Target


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
    listed, bitmap = bench.folder / "blocked.txt", bench.folder / "blocked.mmb"
    listed.write_text("".join(f"{address}\n" for address in addresses))
    run(["mmbits", "build", "--bitmap", "--keys", "ip", "-o", bitmap, listed])

    our_output, their_output = bench.folder / "mmbits.out", bench.folder / "grepcidr.out"
    ours, theirs, counted = bench.interleave(
        lambda: run(["mmbits", "filter", "--field", 1, bitmap, lines], stdout=emptied(our_output)),
        lambda: run(["grepcidr", "-f", listed, lines], stdout=emptied(their_output)),
        lambda: run(["wc", "-l", lines]),
    )
    require(our_output.stat().st_size > 0, "no line matched")
    run(["cmp", our_output, their_output])

    bench.report.cost("mmbits filter", ours)
    bench.report.cost("grepcidr", theirs)
    bench.report.cost("wc -l", counted)
    bench.report.ratio("grepcidr / mmbits filter", theirs, ours, Target(low=20))
    bench.report.ratio("mmbits filter / wc -l", ours, counted, Target(high=3))
