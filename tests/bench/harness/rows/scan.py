"""Finding a blocklist's addresses anywhere in the lines of six programs' logs, against grepcidr."""

from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network
from itertools import chain
from pathlib import Path
from random import Random

from logs.formats import FORMATS, generate, text_of
from logs.grammar import Address, Line
from logs.grepcidr import Unexplained, differences

from ..bench import Bench, WrongAnswer, emptied, require, row
from ..process import Command, Run, run
from ..repeated import check_repeated, write_repeated
from ..report import Target, megabytes

PREFIXES = (24, 24, 24, 24, 23, 22, 20, 16)


@dataclass(frozen=True)
class Blocklist:
    addresses: set[Address]
    covered: set[int]  # The first 24 bits of the addresses in its blocks.
    text: Path
    bitmap: Path
    exact: Path

    def has(self, address: Address) -> bool:
        return address in self.addresses or int(address) >> 8 in self.covered


def make_blocklist(bench: Bench, lines: Sequence[Line]) -> Blocklist:
    """One in fifty of the log's public IPv4 addresses, and the rest from all over."""
    chance = Random(bench.seed)
    seen = dict.fromkeys(address for line in lines for address in line.addresses())
    public = [address for address in seen if address.version == 4 and address.is_global]
    addresses: set[Address] = set(chance.sample(public, len(public) // bench.size(50, tiny=5)))
    while len(addresses) < bench.size(100_000, tiny=1000):
        addresses.add(IPv4Address(chance.getrandbits(32)))
    blocks = [
        IPv4Network((address, chance.choice(PREFIXES)), strict=False)
        for address in chance.sample(public, bench.size(1000, tiny=20))
    ]
    covered = {int(part[0]) >> 8 for block in blocks for part in block.subnets(new_prefix=24)}

    text, bitmap = bench.folder / "blocked.txt", bench.folder / "blocked.mmb"
    text.write_text("".join(f"{entry}\n" for entry in chain(addresses, blocks)))
    run(["mmbits", "build", "--bitmap", "--keys", "ip", "-o", bitmap, text])
    exact = bench.folder / "exact.mmb"
    run(["mmbits", "build", "--exact", "--keys", "ip", "-o", exact, text])
    return Blocklist(addresses, covered, text, bitmap, exact)


def explained_output(bench: Bench, lines: Sequence[Line], blocked: Blocklist) -> str:
    """What grepcidr prints for the lines, which differs from the model only in known ways."""
    stretch = write_repeated(bench.folder / "stretch.log", text_of(lines), 1)
    printed = bench.save("stretch.out", ["grepcidr", "-f", blocked.text, stretch]).read_text()
    try:
        differences(lines, blocked.has, lists_ipv6=False, printed=printed)
    except Unexplained as error:
        raise WrongAnswer(error) from error
    return printed


def race(bench: Bench, lines: Sequence[Line], times: int, blocked: Blocklist) -> list[list[Run]]:
    """The runs on the repeated lines: a bitmap, that on one thread, an exact set, and grepcidr."""
    log = write_repeated(bench.folder / "whole.log", text_of(lines), times)
    names = ("all", "one", "exact", "grepcidr")
    ours, single, exact, theirs = (bench.folder / f"{name}.out" for name in names)
    command: Command = ["mmbits", "filter", "--field", "all"]
    runs = bench.interleave(
        lambda: run([*command, blocked.bitmap, log], stdout=emptied(ours)),
        lambda: run([*command, blocked.bitmap, log, "--threads", 1], stdout=emptied(single)),
        lambda: run([*command, blocked.exact, log], stdout=emptied(exact)),
        lambda: run(["grepcidr", "-f", blocked.text, log], stdout=emptied(theirs)),
    )
    selected = text_of(line for line in lines if any(map(blocked.has, line.addresses())))
    require(selected != "", "no line matched")
    for output in (ours, single, exact):
        check_repeated(output, selected, times)
    check_repeated(theirs, explained_output(bench, lines, blocked), times)
    return runs


@row("scan", "addresses anywhere in 500 MB of six programs' logs, against grepcidr")
def scan(bench: Bench) -> None:
    logs = {name: generate(name, bench.seed, bench.size(20_000, tiny=300)) for name in FORMATS}
    mixed = [line for lines in logs.values() for line in lines]
    Random(bench.seed).shuffle(mixed)
    blocked = make_blocklist(bench, mixed)
    report = bench.report

    def times_to_fill(size: int, lines: Sequence[Line]) -> int:
        return bench.size(round(size / len(text_of(lines))), tiny=2)

    times = times_to_fill(500_000_000, mixed)
    ours, single, exact, theirs = race(bench, mixed, times, blocked)
    report.figure("the mixed log", [times * len(text_of(mixed))], megabytes)
    report.cost("mmbits filter --field all", ours)
    report.cost("  with --threads 1", single)
    report.cost("  with an exact set", exact)
    report.cost("grepcidr", theirs)
    report.ratio("grepcidr / mmbits filter", theirs, ours, Target(low=10))
    report.ratio("  with --threads 1", theirs, single)
    report.ratio("  with an exact set", theirs, exact, Target(low=10))

    for name, lines in logs.items():
        times = times_to_fill(150_000_000, lines)
        ours, single, exact, theirs = race(bench, lines, times, blocked)
        report.ratio(f"{name} alone: grepcidr / mmbits filter", theirs, ours)
        report.ratio("  with --threads 1", theirs, single)
        report.ratio("  with an exact set", theirs, exact)
