"""Usage: compare_static.py widths|rules|shards|layouts|damage [SEED [ROUNDS]]

Compares the mmbits on PATH with the specification's reader and writer of static filters, on files
made in the current folder.
"""

import json
import math
import struct
import sys
from collections import Counter
from pathlib import Path

import exact_writer
import reader
import static_writer
from compare import RULES, command_answers, command_verdict, mangle, mmbits, run_check, same, spell
from compare_exact import DIGEST, same_file
from conventions import Damaged
from key_rules import HEX, INT, TEXT, UINT
from random_members import digits
from static_reader import ATTEMPTS, ROW_BLOCKS
from static_writer import Parameters, Shard

FPR = 48


def any_fpr(rng, width):
    least = 2.0**-width
    return rng.choice([least, math.nextafter(2 * least, 0), least * rng.uniform(1, 1.99)])


def any_parameters(rng, rule, width):
    seed = rng.choice([0, 1, 2**64 - 1, rng.getrandbits(64)])
    return Parameters(any_fpr(rng, width), rule, seed)


def any_keys(rng, rule, count):
    name = RULES[rule - 1]
    low, high = {"int": (-(2**63), 2**63), "ip": (0, 2**32)}.get(name, (0, 2**64))
    keys = [spell(rng, name, rng.randrange(low, high)).encode() for _ in range(count)]
    if name == "ip":
        keys[1::3] = [b"2001:db8::%x" % rng.getrandbits(16) for _ in keys[1::3]]
    return keys


def compare_answers(members, others, what):
    """Returns how often each answer was given for the others."""
    same((reader.verdict("set.mmb"), command_verdict("set.mmb")), ("sealed", "sealed"), what)
    opened = reader.Set("set.mmb")
    same(opened.kind.count(), json.loads(mmbits("info", "--json", "set.mmb").stdout)["count"], what)
    theirs = command_answers("set.mmb", members + others)
    for key in members + others:
        same(reader.answer(opened, key), theirs.get(key, "malformed"), f"{what}, key {key}")
    assert all(theirs[key] == "maybe" for key in members), f"{what}: a member is missing"
    return Counter(theirs.get(key, "malformed") for key in others)


def compare_build(rng, p, keys, others):
    """Leaves the filter in set.mmb."""
    what = f"{len(keys)} keys, {p}"
    options = ["--keys", RULES[p.rule - 1], "--fpr", p.fpr, "--seed", p.key_seed]
    options += ["--ignore-case"] * p.ignore_case
    lines = keys + keys[:9]
    rng.shuffle(lines)
    mmbits("build", "--force", "-o", "set.mmb", "--static", *options, lines=lines)
    same_file(static_writer.canonical_file(keys, p), "set.mmb", what)
    return compare_answers(lines[:300], others, what)


def widths(rng):
    seen = Counter()
    for width in range(2, 33):
        p = any_parameters(rng, rng.choice([TEXT, INT, UINT]), width)
        # A shard stays at its least size up to 63 hashes, where it is likely to need more attempts.
        keys = any_keys(rng, p.rule, rng.choice([2, 62, 63, 64, 65, 300]))
        seen += compare_build(rng, p, keys, any_keys(rng, p.rule, 100))
        same(reader.Set("set.mmb").kind.fields.width, width, p)
    assert set(seen) == {"maybe", "no"}, seen

    for fpr in (0.5, math.nextafter(2**-32, 0)):
        done = mmbits("build", "-o", "refused.mmb", "--static", "--fpr", fpr, check=False)
        assert done.returncode == 2 and not Path("refused.mmb").exists(), fpr


def rules(rng):
    for rule in range(1, len(RULES) + 1):
        for count in (0, 1, 150):
            p = any_parameters(rng, rule, rng.choice([2, 3, rng.randint(4, 32)]))
            keys, others = any_keys(rng, rule, count), any_keys(rng, rule, 100)
            # The command takes a port off a host before the key rule sees it.
            others += [key for each in keys + others if b":" not in (key := mangle(rng, each))]
            seen = compare_build(rng, p, keys, others)
            assert seen["no"] and (count or not seen["maybe"]), (p, seen)

    keys = any_keys(rng, TEXT, 150)
    p = any_parameters(rng, TEXT, 32)._replace(ignore_case=True)
    assert set(compare_build(rng, p, keys, [key.swapcase() for key in keys])) == {"maybe"}

    # Those of any_keys have 32 digits, with or without a UUID's hyphens.
    one_size, mixed = any_keys(rng, HEX, 50), [digits(rng) for _ in range(50)]
    for keys, hex_digits in [(one_size, 32), ([b"Ab"], 2), ([*one_size, b"ab"], 0), (mixed, 0)]:
        seen = compare_build(rng, any_parameters(rng, HEX, 9), keys, one_size + mixed)
        same(reader.Set("set.mmb").kind.fields.hex_digits, hex_digits, keys)
        assert bool(seen["malformed"]) == bool(hex_digits), seen


def shards(rng):
    attempts = set()
    # The last has more than one chunk.
    for count, width, expected in [(4096, 7, 1), (4097, 2, 2), (16384, 9, 4), (32000, 17, 8)]:
        p = any_parameters(rng, UINT, width)
        compare_build(rng, p, any_keys(rng, UINT, count), any_keys(rng, UINT, 500))
        opened = reader.Set("set.mmb")
        same(opened.kind.fields.shards, expected, f"{count} keys")
        attempts |= {attempt for _, attempt in opened.kind.entries(opened, 0, expected)}
    assert len(attempts) > 2, attempts


def any_shard(rng, hashes, width):
    """A choice that the format allows, and that the writer would seldom make."""
    if not hashes:
        return Shard(rng.randrange(ATTEMPTS), [rng.getrandbits(width) for _ in range(64)])
    while True:
        attempt = rng.choice([0, ATTEMPTS - 1, rng.randrange(ATTEMPTS)])
        blocks = ROW_BLOCKS + len(hashes) // 7 + rng.choice([0, 1, 30])
        if shard := static_writer.solve(hashes, width, attempt, blocks):
            return shard


def write_any_layout(rng, p, keys, count):
    hashes, hex_digits = static_writer.hashes_of(keys, p)
    width = static_writer.width_of(p.fpr)
    chosen = [any_shard(rng, group, width) for group in static_writer.split(sorted(hashes), count)]
    fields, payload = static_writer.encode(p, chosen, len(hashes), hex_digits)
    Path("set.mmb").write_bytes(static_writer.file_of(p, fields, payload))


def layouts(rng):
    # The directory fills 64 bytes at 7 shards, and the last has entries in two chunks.
    for count in (1, 3, 7, 8, 100, 9000):
        p = any_parameters(
            rng, rng.choice([TEXT, INT, HEX]), rng.randint(2, 32 if count < 999 else 4)
        )
        keys = any_keys(rng, p.rule, 200)
        write_any_layout(rng, p, keys, count)
        compare_answers(keys, any_keys(rng, p.rule, 300), f"{count} shards, {p}")


def spoil(rng, original):
    """Changes a byte, and then makes every checksum right."""
    header = bytearray(original.data[:200])
    payload = bytearray(original.payload(0, original.payload_size))
    if rng.random() < 0.5:
        where, data = "header", header
        offset = rng.choice([21, 22, 23, FPR + 6, FPR + 7, 199, *range(32, 81, 8)])
        offset += rng.choice([0, 0, 0, 1, 3, 7]) * (offset % 8 == 0)
    else:
        where, data = "payload", payload
        entry = 8 * rng.randrange(original.kind.fields.shards + 2)
        end = original.kind.blocks.offset + original.kind.blocks.size
        offset = rng.choice([entry, entry + 2, entry + 2, entry + 7, end - 1, end, len(data) - 1])
    old = data[offset]
    data[offset] = rng.choice([old + 1, old - 1, old ^ 1 << rng.randrange(8), 0, 255]) % 256
    struct.pack_into("<Q", header, DIGEST, reader.xxh3(payload))
    change = f"{where}: byte {offset} from {old} to {data[offset]}"
    return exact_writer.seal(bytes(header), bytes(payload)), change


def lookup(path, key):
    """None if there is no answer."""
    try:
        answer = reader.answer(reader.Set(path), key)
    except (Damaged, reader.Newer):
        return None
    return None if answer == "malformed" else answer


def damage(rng):
    seen = Counter()
    for rule, count in [(TEXT, 0), (HEX, 0), (TEXT, 1), (HEX, 1), (UINT, 2), (HEX, 3), (INT, 7)]:
        keys = any_keys(rng, rule, 40 * count)
        write_any_layout(rng, any_parameters(rng, rule, rng.choice([2, 8, 13, 32])), keys, count)
        original = reader.Set("set.mmb")
        for _ in range(40):
            data, change = spoil(rng, original)
            Path("spoilt.mmb").write_bytes(data)
            what = f"{count} shards, {change}"
            verdict = reader.verdict("spoilt.mmb")
            same(verdict, command_verdict("spoilt.mmb"), what)
            key = rng.choice(keys or [b"77"])
            answer = lookup("spoilt.mmb", key)
            same(answer, command_answers("spoilt.mmb", [key]).get(key), f"{what}, key {key}")
            seen[verdict, answer is not None] += 1
    assert {("sealed", True), ("damaged", True), ("damaged", False)} <= set(seen), seen


if __name__ == "__main__":
    run_check([widths, rules, shards, layouts, damage], *sys.argv[1:])
