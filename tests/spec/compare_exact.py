"""Usage: compare_exact.py answers|blocks|damage [SEED [ROUNDS]]

Compares the mmbits on PATH with the specification's reader and writer of exact sets, on files made
in the current folder.
"""

import json
import struct
import sys
from collections import Counter
from itertools import groupby, zip_longest
from pathlib import Path

import exact_writer
import reader
from compare import command_answers, command_verdict, mmbits, run_check, same
from exact_reader import BITS, RANGES, VALUES, WINDOW, maximal, size_of
from exact_writer import Block
from random_members import RULES, Sample

DIGEST = 24


def canonical_file(sample):
    blocks = exact_writer.canonical_blocks(sample.ranges)
    return exact_writer.file_of(sample.rule, blocks, sample.strings, sample.ignore_case)


def same_file(expected, path, what):
    Path("expected.mmb").write_bytes(expected)
    assert Path(path).read_bytes() == expected, f"{what}: {path} differs from expected.mmb"


def compare_contents(sample, what):
    same((reader.verdict("set.mmb"), command_verdict("set.mmb")), ("sealed", "sealed"), what)
    opened = reader.Set("set.mmb")
    theirs = command_answers("set.mmb", list(sample.answers))
    for key, is_member in sample.answers.items():
        expected = "yes" if is_member else "no"
        assert reader.answer(opened, key) == theirs.get(key) == expected, f"{what}, key {key}"
    options = ["--ranges"] * (RULES[sample.rule - 1] in ("int", "uint", "ip"))
    listed = mmbits("list", *options, "set.mmb", check=False).stdout.split(b"\n")[:-1]
    for ours, theirs in zip_longest(opened.kind.listing(opened), listed):
        same(ours, theirs, f"{what}, a listed line")
    count = json.loads(mmbits("info", "--json", "set.mmb").stdout)["count"]
    same(opened.kind.count(), int(count), what)


def answers(rng):
    forms = set()
    for rule in RULES:
        for size in (0, 1, 3, 14):
            sample = Sample(rng, rule, size)
            mmbits("build", "--force", "-o", "set.mmb", *sample.options, lines=sample.lines)
            same_file(canonical_file(sample), "set.mmb", f"{rule}, size {size}")
            compare_contents(sample, f"{rule}, size {size}")
            forms |= {block.form for block in exact_writer.canonical_blocks(sample.ranges)}
    assert forms == {VALUES, RANGES, BITS}, forms


def any_cut(rng, stretch):
    while stretch:
        ranges = stretch[: rng.choice([1, 2, 9, 128])]
        yield Block(rng.choice([VALUES, RANGES]) if size_of(ranges) <= 256 else RANGES, ranges)
        stretch = stretch[len(ranges) :]


def any_blocks(rng, ranges):
    """A choice that the format allows, and that the writer would seldom make."""
    blocks, stretch = [], []
    for _, pieces in groupby(exact_writer.cut_at_windows(ranges), lambda each: each[0] // WINDOW):
        window, choice = list(pieces), rng.random()
        if choice < 0.2:
            blocks += any_cut(rng, maximal(stretch))
            stretch = []
        if choice < 0.1 and window[0][0] // WINDOW == window[-1][1] // WINDOW:
            blocks.append(Block(BITS, window))
        else:
            stretch += window
    return [*blocks, *any_cut(rng, maximal(stretch))]


def blocks(rng):
    for rule in ("int", "uint", "ip") * 2:
        sample = Sample(rng, rule, 4)
        data = exact_writer.file_of(sample.rule, any_blocks(rng, sample.ranges), sample.strings)
        Path("set.mmb").write_bytes(data)
        compare_contents(sample, rule)
        for inputs in (["set.mmb"], ["--intersect", "set.mmb", "set.mmb"]):
            mmbits("merge", "--force", "-o", "merged.mmb", *inputs)
            same_file(canonical_file(sample), "merged.mmb", f"{rule}, merge {inputs}")


def spoil(rng, original):
    """Changes a byte, and then makes every checksum right."""
    header = bytearray(original.data[:200])
    payload = bytearray(original.payload(0, original.payload_size))
    parts = [part for part in original.kind.parts if part.size]
    if not parts or rng.random() < 0.25:
        where, data, offset = "header", header, rng.choice([21, 22, 23, 199, *range(32, 113, 8)])
        offset += rng.choice([0, 0, 0, 1, 5]) * (offset % 8 == 0)
    else:
        where, start, size = rng.choice(parts)
        within = rng.choice([rng.randrange(size), rng.randrange(min(size, 16)), size - 1, size])
        data, offset = payload, min(start + within, len(payload) - 1)
    old = data[offset]
    data[offset] = rng.choice([old + 1, old - 1, old ^ 1 << rng.randrange(8), 0, 0x20, 255]) % 256
    struct.pack_into("<Q", header, DIGEST, reader.xxh3(payload))
    change = f"{where}: byte {offset} from {old} to {data[offset]}"
    return exact_writer.seal(bytes(header), bytes(payload)), change


def damage(rng):
    seen = Counter()
    for rule in [*RULES, "uint", "ip"]:
        sample = Sample(rng, rule, rng.choice([1, 2]))
        Path("set.mmb").write_bytes(canonical_file(sample))
        original = reader.Set("set.mmb")
        for _ in range(30):
            data, change = spoil(rng, original)
            Path("spoilt.mmb").write_bytes(data)
            verdict = reader.verdict("spoilt.mmb")
            same(verdict, command_verdict("spoilt.mmb"), f"{rule}, {change}")
            seen[verdict] += 1
    assert {"sealed", "damaged"} <= set(seen), seen


if __name__ == "__main__":
    run_check([answers, blocks, damage], *sys.argv[1:])
