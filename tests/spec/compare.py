"""Usage: compare.py answers|sizing|damage [SEED [ROUNDS]]

Compares the mmbits on PATH with the specification's reader, on files made in the current folder.
"""

import ipaddress
import json
import random
import re
import subprocess
import sys
import uuid
from collections import Counter
from functools import partial
from pathlib import Path

import forge
import reader

BLOOM = 1
RULES = ["text", "bytes", "int", "ip", "hex", "uint", "host"]
SHAPES = [
    *((kind, rule) for kind in ("bloom", "counting") for rule in RULES),
    *((kind, rule) for kind in ("bitmap", "tally") for rule in ("int", "uint", "ip")),
]
COMPLAINTS = {
    "foreign": b"not an mmbits file|file is empty",
    "newer": b"newer mmbits",
    "damaged": b"damaged|restore a copy",
}


def mmbits(*arguments, lines=(), check=True):
    command = ["mmbits", *(a if isinstance(a, bytes) else str(a) for a in arguments)]
    done = subprocess.run(command, input=b"\n".join(lines), capture_output=True, check=False)
    assert done.returncode in ((0,) if check else (0, 1, 2)), (command, done.stderr)
    return done


def same(ours, theirs, what):
    assert ours == theirs, f"{what}: the reader has {ours}, the command {theirs}"


def command_verdict(path):
    done = mmbits("verify", path, check=False)
    if done.returncode < 2:
        return ("sealed", "open")[done.returncode]
    said = done.stdout + done.stderr
    return next((name for name, words in COMPLAINTS.items() if re.search(words, said)), said)


def command_answers(path, keys):
    """A key that the command does not answer for is missing."""
    printed = mmbits("has", path, "--", *keys, check=False).stdout.split(b"\n")[:-1]
    return {key: word.decode() for word, key in (line.split(b"\t", 1) for line in printed)}


def spell(rng, rule, value):
    if rule in ("int", "uint"):
        return format(value, rng.choice(["d", "+d", "024d"]))
    if rule == "ip":
        quad = ipaddress.IPv4Address(value)
        padded = ".".join(f"{part:03}" for part in quad.packed)
        blocks = [f"{quad}/32", f"{padded}/255.255.255.255", f"::ffff:{quad}/128"]
        return rng.choice([str(quad), padded, f"::ffff:{quad}", *blocks])
    if rule == "hex":
        digits = rng.choice([f"{value:032x}", str(uuid.UUID(int=value))])
        return rng.choice([digits, digits.upper()])
    if rule == "host":
        labels = [f"n{value}", "_" * (value % 64), *["a-b" * 21] * (value % 3), "example"]
        name = ".".join(filter(None, labels))
        return rng.choice([name, name.upper(), name.title()]) + rng.choice(["", "."])
    return rng.choice(["key ", "KEY ", "Clé ", "CLÉ ", "long" * 70]) + str(value)


def mangle(rng, key):
    at = rng.randrange(len(key) + 1)
    extra = rng.choice([b"", b" ", b"\t", b"\v", b"0", b"f", b":", b"::", b".", b"-", b"%", b"_"])
    return key[:at] + extra + key[at + rng.randrange(2) :]


def make(rng, kind, rule, count):
    """Builds set.mmb. Returns the keys in it, and some that may not be."""
    options = [f"--{kind}", "--keys", rule]
    span = rng.choice([1, 77, 5000, 1_200_000])
    low = rng.choice([0, 2**32 - span, rng.randrange(2**31)])
    if rule == "int":
        low = rng.choice([low, -span // 2, -(2**63), 2**63 - span])
    if rule == "uint":
        low = rng.choice([low, 2**63 - span])
    if kind in ("bitmap", "tally"):
        options += ["--span", f"{low}:{low + span - 1}"]
    else:
        low, span = 0, 2**64 if rule == "uint" else 2**32
        options += ["--capacity", rng.choice([count + 50, 40_000]), "--seed", rng.getrandbits(64)]
        options += ["--fpr", rng.choice([0.4, 0.01, 1e-4, 1e-9])]
    if rule == "text" and kind == "counting":
        options += ["--ignore-case"]
    values = [low + rng.randrange(span) for _ in range(count)]
    keys = [spell(rng, rule, value) for value in values + values[:9] * 2]
    if rule == "ip" and kind in ("bloom", "counting"):
        keys += [str(ipaddress.IPv6Address(rng.getrandbits(16) << 99 | 1)) for _ in range(20)]
    keys = [key.encode() for key in keys]
    mmbits("build", "--force", "-o", "set.mmb", *options, lines=keys)
    others = values[:50] + [low + rng.randrange(span) for _ in range(200)]
    return keys, [spell(rng, rule, value).encode() for value in others] + [b"::1", b""]


def compare_answers(keys, what):
    opened = reader.Set("set.mmb")
    theirs = command_answers("set.mmb", keys)
    for key in keys:
        same(reader.answer(opened, key), theirs.get(key, "malformed"), f"{what}, key {key}")


def compare_contents(what):
    opened = reader.Set("set.mmb")
    same(reader.verdict("set.mmb"), "sealed", what)
    same(opened.count(), json.loads(mmbits("info", "--json", "set.mmb").stdout)["bits_set"], what)
    if isinstance(opened.kind, reader.Dense):
        parse = ipaddress.IPv4Address if opened.rule == reader.IP else int
        listed = mmbits("list", "set.mmb").stdout.decode().split()
        same(list(opened.kind.members(opened)), [int(parse(line)) for line in listed], what)


def answers(rng):
    for kind, rule in SHAPES:
        keys, others = make(rng, kind, rule, 300)
        if kind != "bloom":
            mmbits("remove", "set.mmb", "--skip-saturated", lines=keys[:20])
        # The command takes a port off a host before the key rule sees it.
        mangled = [
            key for key in map(partial(mangle, rng), keys) if rule != "host" or b":" not in key
        ]
        compare_answers(keys + others + mangled, f"{kind} {rule}")
        compare_contents(f"{kind} {rule}")

    options = ["--capacity", 9000, "--fpr", 0.2, "--keys", "int"]
    mmbits("build", "--force", "-o", "set.mmb", *options, lines=[b"%d" % n for n in range(9000)])
    non_members = [b"%d" % rng.randrange(9000, 2**63) for _ in range(500)]
    assert any(map(reader.Set("set.mmb").has, non_members)), "no false positive to compare"
    compare_answers(non_members, "a crowded filter")


def sizing(rng):
    for fpr in [0.4999, 0.25, 0.001, 1e-15, *(10 ** -rng.uniform(0.31, 10) for _ in range(8))]:
        capacity = 1000 if fpr < 1e-10 else int(10 ** rng.uniform(0, 8))
        seed = rng.getrandbits(64)
        mmbits("create", "sized.mmb", "--capacity", capacity, "--fpr", fpr, "--seed", seed)
        with open("sized.mmb", "rb") as file:
            header = reader.filter_header(BLOOM, reader.TEXT, 0, capacity, fpr, seed)
            same(header, file.read(512), f"capacity {capacity}, fpr {fpr}")
        Path("sized.mmb").unlink()


def spoil_byte(rng, original, parts):
    data = bytearray(original.data)
    offset = rng.randrange(*rng.choice(parts))
    data[offset] ^= rng.choice([1, 2, 3, 1 << rng.randrange(8)])
    forged = rng.random() < 0.6
    if forged:
        forge.fix_all(data, original)
    return data, f"byte {offset} set to {data[offset]}, checks {'forged' if forged else 'kept'}"


def spoil(rng, original):
    data = bytearray(original.data)
    if rng.random() < 0.1:
        length = rng.choice([3, 7, 511, 600, 4096, len(data) - 1, len(data) + 1])
        return data[:length].ljust(length, b"\0"), f"length {length}"
    table_end = reader.TABLE + 8 * original.chunks
    parts = [(0, 24), (8, 80), (0, 512), (512, 516), (576, 600), (512, 1024), (1024, table_end)]
    parts += [(table_end, 4096), (4096, len(data)), (len(data) - 64, len(data))]
    return spoil_byte(rng, original, parts)


def damage(rng):
    seen = Counter()
    for kind, rule in SHAPES:
        keys, _ = make(rng, kind, rule, 30)
        original = reader.Set("set.mmb")
        for _ in range(25):
            data, change = spoil(rng, original)
            Path("spoilt.mmb").write_bytes(data)
            what = f"{kind} {rule}, {change}"
            verdict = reader.verdict("spoilt.mmb")
            same(verdict, command_verdict("spoilt.mmb"), what)
            seen[verdict] += 1
            if "forged" not in change:
                assert "no" not in command_answers("spoilt.mmb", keys).values(), what
    assert {"sealed", *COMPLAINTS} <= set(seen), seen


def run_check(checks, name, seed=1, rounds=1):
    check = {each.__name__: each for each in checks}[name]
    for number in range(int(seed), int(seed) + int(rounds)):
        print(f"seed {number}")
        check(random.Random(number))


if __name__ == "__main__":
    run_check([answers, sizing, damage], *sys.argv[1:])
