"""Keys from JSON with --json-key, against jq -r piped into mmbits."""

import json
from ipaddress import IPv4Address
from random import Random

from logs.formats import generate, text_of

from ..bench import Bench, count_matches, emptied, require, row
from ..process import Command, Run, run
from ..repeated import write_repeated
from ..report import Target, duration


def report_race(bench: Bench, name: str, ours: list[Run], piped: list[Run]) -> None:
    bench.report.cost(f"mmbits {name} --json-key", ours)
    # run() would give the peak memory of mmbits alone, and leave out jq's.
    bench.report.figure(f"jq -r | mmbits {name}", [each.seconds for each in piped], duration)
    bench.report.ratio("jq and mmbits / mmbits alone", piped, ours, Target(low=5))


@row("json-lines", "counting listed clients in 200 MB of Zeek's JSON lines, against jq -r")
def json_lines(bench: Bench) -> None:
    lines = generate("zeek-json", bench.seed, bench.size(50_000, tiny=500))
    times = bench.size(14, tiny=2)
    log = write_repeated(bench.folder / "zeek.jsonl", text_of(lines), times)

    clients = [json.loads(line.text).get("id.orig_h") for line in lines]
    listed = set([*dict.fromkeys(filter(None, clients))][::10])
    text, path = bench.folder / "listed.txt", bench.folder / "listed.mmb"
    text.write_text("".join(f"{client}\n" for client in listed))
    run(["mmbits", "build", "--keys", "ip", "--fpr", 1e-9, "-o", path, text])

    count: Command = ["mmbits", "filter", "-c", path]
    ours, piped = bench.interleave(
        lambda: run([*count, "--json-key", "id.orig_h", log]),
        lambda: run(count, stdin=["jq", "-r", '."id.orig_h" // empty', log]),
    )
    expected = times * sum(client in listed for client in clients)
    counted = {int(each.output) for each in ours + piped}
    require(counted == {expected}, f"the counts are {counted}, not {expected}")
    report_race(bench, "filter -c", ours, piped)


def indicator(chance: Random, address: IPv4Address) -> str:
    """An entry of a threat feed, indented as such feeds are."""
    entry = {
        "id": chance.getrandbits(40),
        "ip": str(address),
        "first_seen": f"2024-03-{chance.randint(10, 28)}T09:{chance.randint(10, 59)}:00Z",
        "score": round(chance.random(), 3),
        "tags": chance.sample(["scanner", "ssh", "spam", "proxy", "botnet"], 2),
        "origin": {"asn": chance.randrange(64512), "country": chance.choice(["BR", "DE", "US"])},
    }
    return json.dumps(entry, indent=2)


@row("json-document", "a filter from one JSON document of 100 MB, against jq -r")
def json_document(bench: Bench) -> None:
    chance = Random(bench.seed)
    count = bench.size(100_000, tiny=200)
    addresses = [IPv4Address(value) for value in chance.sample(range(1 << 32), count)]
    entries = ",\n".join(indicator(chance, address) for address in addresses)
    document = bench.folder / "feed.json"
    repeated = ",\n".join([entries] * bench.size(5, tiny=2))
    document.write_text(f'{{"name": "feed", "indicators": [\n{repeated}\n]}}\n')

    our_set, their_set = bench.folder / "direct.mmb", bench.folder / "piped.mmb"
    # A bitmap of scattered addresses would spend its time writing pages, whatever read the keys.
    build: Command = ["mmbits", "build", "--keys", "ip", "-o"]
    ours, piped = bench.interleave(
        lambda: run([*build, emptied(our_set), "--json-key", "indicators[].ip", document]),
        lambda: run([*build, emptied(their_set)], stdin=["jq", "-r", ".indicators[].ip", document]),
    )
    run(["cmp", our_set, their_set])
    listed = bench.folder / "listed.txt"
    listed.write_text("".join(f"{address}\n" for address in addresses))
    require(count_matches(our_set, listed) == count, "the filter lacks some of the addresses")
    report_race(bench, "build", ours, piped)
