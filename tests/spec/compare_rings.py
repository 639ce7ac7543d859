"""Usage: compare_rings.py answers|damage [SEED [ROUNDS]]

Compares the mmbits on PATH with the specification's ring reader, on files in the current folder.
"""

import json
import re
import struct
import subprocess
import sys
from collections import Counter
from pathlib import Path

import reader
import ring_reader
from compare import mmbits, run_check, same, spell

GOLDEN = Path(reader.__file__).with_name("golden")
COMPLAINTS = {"foreign": b"not a ring", "newer": b"newer mmbits", "damaged": b"damaged"}


def fresh(path):
    for suffix in ("", "-lock"):
        Path(path + suffix).unlink(missing_ok=True)
    return path


def nodes_of(version):
    shown = json.loads(mmbits("ring", "show", "random.ring", "--json", "--at", version).stdout)
    return [node["name"] for node in shown["nodes"]]


def make(rng, scheme, options):
    """Makes random.ring. Returns the nodes that each version named, in the order given."""
    forms = ["n{}", "10.0.0.{}:11211", "10.0.0.{}:11212", "nœud {}"]
    unused = [rng.choice(forms).format(n) for n in rng.sample(range(256), 40)]
    heaviest = rng.choice([1, 10, 1000])
    actions = ["add", "set", "remove"] * 2 + ["revert"]
    if scheme == "balanced":
        actions += ["zone", "zone", "rebalance"]
    history = []
    for action in ["init", *rng.sample(actions, len(actions))]:
        count = rng.choice([5, 25] if action == "init" else [1, 2])
        if action in ("init", "add"):
            named = [unused.pop() for _ in range(count)]
        elif action in ("revert", "rebalance"):
            named = []
        else:
            present = nodes_of(len(history))
            named = rng.sample(present, -(-len(present) * 3 // 4) if action == "zone" else count)

        if action == "remove":
            arguments = named
        elif action == "zone":
            arguments = [f"{name}={rng.choice(['east', 'west', 'süd', ''])}" for name in named]
        elif action == "revert":
            arguments = [rng.randint(1, len(history))]
        else:
            arguments = [f"{name}={rng.randint(1, heaviest)}" for name in named]
        if action == "init":
            arguments += ["--scheme", scheme, *options]
        mmbits("ring", action, "random.ring", *arguments)
        history.append([name.encode() for name in named])
    return history


def changes_of_owner(before, after):
    """The positions that passed between each pair of nodes."""
    passed, start = Counter(), 0
    if before.head.scheme == ring_reader.BALANCED:
        for pair, arcs in Counter(zip(before.stops, after.stops, strict=True)).items():
            passed[pair] = arcs * 65536
    else:
        for end in sorted({*before.ends, *after.ends, 2**32 - 1}):
            passed[before.walk(end, 1)[0], after.walk(end, 1)[0]] += end + 1 - start
            start = end + 1
    return {(old, new): size for (old, new), size in passed.items() if old != new}


def check_writer(ring, number, named, before, after):
    record = ring.record(number)
    passed = changes_of_owner(before, after) if before else {}
    same(sum(passed.values()), record.moved, "moved")

    ranks = [0] * len(named)
    if ring.head.scheme == ring_reader.KETAMA and record.action <= ring_reader.ADD:
        highest = max((member.rank for member in ring.replay(1, number - 1)[0].values()), default=0)
        ranks = list(range(highest + 1, highest + 1 + len(named)))
    same(ranks, [record.changes[name].rank for name in named], "ranks")

    if ring.head.scheme == ring_reader.BALANCED:
        assert set(after.stops) == set(ring.replay(record.base, number)[0]), "a node has no arc"
    if record.action == ring_reader.REVERT:
        target = record.reverted_to
        assert ring.replay(number, number) == ring.replay(ring.record(target).base, target)
    elif record.action == ring_reader.ZONE:
        assert not passed, passed
    elif ring.head.scheme == ring_reader.BALANCED and record.action != ring_reader.REBALANCE:
        assert all(old in named or new in named for old, new in passed), passed
    if ring.head.scheme == ring_reader.BALANCED and not record.nodes:
        moved = [arc for arc, old in enumerate(before.stops) if old != after.stops[arc]]
        assert moved == [arc for arc, _ in struct.iter_unpack("<HH", record.arcs)], "moves"


def answers(rng):
    other_rule = rng.choice(["bytes", "int", "ip", "hex", "uint", "host"])
    for scheme, rule, extras in [
        ("balanced", "text", rng.choice([[], ["--ignore-case"]])),
        ("balanced", other_rule, ["--keys", other_rule]),
        ("ketama", "bytes", []),
        ("twemproxy", "bytes", []),
        (rng.choice(["ketama", "twemproxy"]), "bytes", ["--vnodes", rng.randint(1, 50)]),
    ]:
        fresh("random.ring")
        history = make(rng, scheme, extras)
        subprocess.run(["mdb_dump", "-n", "-f", "random.dump", "random.ring"], check=True)
        same(ring_reader.verdict("random.dump"), "sound", scheme)
        ring = ring_reader.Ring(ring_reader.read_dump("random.dump"))
        assert ring.head.flags & ring_reader.EXTENDED

        keys = [spell(rng, rule, rng.getrandbits(32)).encode() for _ in range(300)]
        keys += [b" %s " % key for key in keys[:20]]
        before = None
        for number, named in enumerate(history, 1):
            version = ring.at(number)
            replicas = rng.randint(1, min(version.max_replicas, 5))
            options = ["--at", number, "--replicas", replicas]
            printed = mmbits("ring", "locate", "random.ring", *options, lines=keys).stdout
            for key, line in zip(keys, printed.splitlines(), strict=True):
                theirs = line.split(b"\t")[0].split(b",")
                same(version.locate(key, replicas), theirs, f"{scheme}, version {number}, {key}")
            check_writer(ring, number, named, before, version)
            before = version


def spoil(rng, values):
    """Changes one value, and most often makes its checksum right, to reach the rules behind it."""
    key = rng.choice(list(values))
    if rng.random() < 0.1:
        del values[key]
        return f"{key} deleted"

    body, checksum = bytearray(values[key][:-8]), values[key][-8:]
    if rng.random() < 0.15:
        length = len(body) + rng.choice([-4, -1, 1, 4])
        body, change = body[:length].ljust(length, b"\0"), f"length {length}"
    else:
        offset = rng.randrange(min(len(body), rng.choice([36, 160, len(body)])))
        body[offset] ^= rng.choice([1, 2, 3, 1 << rng.randrange(8)])
        change = f"byte {offset} set to {body[offset]}"
    if rng.random() < 0.85:
        seed = 0 if key == ring_reader.HEAD_KEY else int.from_bytes(key[1:], "big")
        checksum = struct.pack("<Q", reader.xxh3(bytes(body), seed))
        change += ", checksum forged"
    values[key] = bytes(body) + checksum
    return f"{key}, {change}"


def write_dump(path, values):
    items = [f" {item.hex()}" for pair in values.items() for item in pair]
    lines = ["VERSION=3", "format=bytevalue", "type=btree", "HEADER=END", *items, "DATA=END"]
    Path(path).write_text("\n".join(lines) + "\n")


def command_verdict(dump):
    subprocess.run(["mdb_load", "-n", "-f", dump, fresh("spoilt.ring")], check=True)
    done = mmbits("verify", "spoilt.ring", check=False)
    if done.returncode == 0:
        return "sound"
    said = done.stdout + done.stderr
    return next((name for name, words in COMPLAINTS.items() if re.search(words, said)), said)


def damage(rng):
    seen = Counter()
    for path in sorted(GOLDEN.glob("ring-*.dump")):
        for _ in range(25):
            values = ring_reader.read_dump(path)
            change = spoil(rng, values)
            write_dump("spoilt.dump", values)
            verdict = ring_reader.verdict("spoilt.dump")
            same(verdict, command_verdict("spoilt.dump"), f"{path.name}, {change}")
            seen[verdict] += 1
    assert {"sound", "damaged"} <= set(seen), seen


if __name__ == "__main__":
    run_check([answers, damage], *sys.argv[1:])
