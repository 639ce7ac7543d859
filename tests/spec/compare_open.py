"""Usage: compare_open.py [SEED [ROUNDS]]

Compares the mmbits on PATH with the specification's reader on open files, made in the current
folder. It kills a writer, and then changes what that left, a few fields at a time.
"""

import json
import random
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import forge
import reader
from compare import command_answers, command_verdict, mmbits, same
from conventions import Damaged

SHAPES = {
    "bloom": ["--bloom", "--capacity", 5000],
    "counting": ["--counting", "--capacity", 30_000],
    "bitmap": ["--bitmap", "--span", "0:1999999"],
    "tally": ["--tally", "--span", "0:999999"],
    "growing": ["--grow", "--fpr", 0.49],
    "window": ["--window", "7d", "--fpr", 0.49],
}
PATH = Path("open.mmb")


def abandon(rng, kind, falling):
    """Makes the file. Returns its bytes from when it was last sealed, and the keys to ask for."""
    # In a dense kind these leave chunks that are clean, dirty, empty and not in use.
    in_third_chunk = 1_100_000 if kind == "bitmap" else 530_000
    built = [b"%d" % n for n in [*rng.sample(range(1000), 20), in_third_chunk]]
    added = [b"%d" % n for n in rng.sample(range(1000, rng.choice([5000, 530_000])), 3)]
    PATH.unlink(missing_ok=True)
    mmbits("build", "-o", PATH, "--keys", "int", *SHAPES[kind], lines=built)
    sealed = PATH.read_bytes()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["mmbits", "dedup", PATH], bufsize=0, **pipes) as writer:
        for key in added:
            writer.stdin.write(key + b"\n")
            assert writer.stdout.readline() == key + b"\n"
        if falling:
            mmbits("remove", PATH, lines=built[:2])
        writer.kill()
    return sealed.ljust(PATH.stat().st_size, b"\0"), [*built[:4], built[-1], *added, b"999999"]


def flip_bit(rng, data, offset, size):
    data[offset + rng.randrange(size)] ^= 1 << rng.randrange(8)


def change(rng, data, layout, sealed):
    """Makes one change that a crash, a copy or damage could, and says what it was."""
    stripe = rng.randrange(len(reader.STRIPES))
    lock = reader.STRIPES[stripe]
    trailer = len(layout.data) - reader.TRAILER.size
    chunk = rng.randrange(layout.in_use)
    entry = layout.entry_offset(chunk)
    start, end = layout.length(chunk), layout.length(chunk + 1)
    step = rng.choice([-1, 1, 2])

    what = rng.choice(
        ["origin", "stale", "lock", "echo", "zero echo", "extent", "delta", "tag", "sector bit"]
        + ["old entry", "old chunk", "floor", "lost byte", "extra cell", "entry bit"]
        + ["limit", "clearing mark"]
    )
    match what:
        case "origin":
            forge.put_word(data, reader.ORIGIN, value := rng.choice([0, 1]))
        case "stale":
            forge.put_word(data, reader.STALE, value := rng.choice([1, 2, 2, 3]))
        case "lock":
            forge.put_word(data, lock, value := rng.choice([8, 8 + 2**31]))
        case "echo":
            forge.add_to_word(data, trailer + 64 * stripe, step)
            value = stripe, step
        case "zero echo":
            forge.put_word(data, trailer + 64 * stripe, 0)
            value = stripe
        case "extent":
            value = rng.choice([0, layout.chunks, layout.chunks + 1])
            forge.put_word(data, reader.EXTENT, value)
            if value:
                forge.fix_word(data, reader.EXTENT, 32)
        case "delta":
            value = rng.choice([step, step, -(10**6), 2**40, 2**50])
            forge.add_to_word(data, lock + 16, value * reader.GOLDEN_RATIO)
        case "tag":
            value = rng.choice([reader.OPEN_0_1, reader.OPEN]) | rng.choice([0, reader.FALLING])
            forge.put_word(data, reader.STATE, 4 * layout.in_use | value)
            forge.fix_word(data, reader.STATE, 32)
        case "sector bit":
            value = rng.choice([*range(reader.STATE, 640, 8), *range(lock, lock + 40, 4)])
            flip_bit(rng, data, value, 4)
        case "limit":
            forge.put_word(data, reader.LIMIT, value := rng.choice([0, 1, 2**44 - 1]))
            if rng.random() < 0.5:
                forge.fix_word(data, reader.LIMIT, 44)
        case "clearing mark":
            first_sequence = layout.word(reader.STRIPES[0] + 8)
            forge.put_word(data, trailer + reader.CLEARING_MARK, first_sequence + (value := step))
        case "old entry":
            data[entry : entry + 8] = sealed[entry : entry + 8]
            value = chunk
        case "old chunk":
            data[start:end] = sealed[start:end]
            value = chunk
        case "floor":
            floor = rng.choice([0, layout.cells_in(chunk), layout.cells_in(chunk) + 1])
            value = chunk, rng.choice([floor, floor, reader.CELLS_MISSING, reader.DISCARDED])
            forge.put_word(data, entry, 4 * value[1] | reader.DIRTY)
            forge.fix_word(data, entry, 22)
        case "lost byte":
            value = end - len(data[start:end].lstrip(b"\0") or b"\0")
            data[value] = 0
        case "extra cell":
            flip_bit(rng, data, value := rng.choice([start, end - 1]), 1)
        case "entry bit":
            flip_bit(rng, data, value := entry, 8)
    return f"{what} {value}"


def reader_answers(key):
    """As command_answers gives them."""
    try:
        return {key: reader.answer(reader.Set(PATH), key)}
    except Damaged:
        return {}


def compare(key, what):
    """Returns "damaged", or whether the file is torn and how far its running count is trusted."""
    verdict = reader.verdict(PATH)
    same(verdict, command_verdict(PATH), what)
    same(reader_answers(key), command_answers(PATH, [key]), what)
    if verdict != "open":
        return verdict
    opened = reader.Set(PATH)
    same(opened.count(), json.loads(mmbits("info", "--json", PATH).stdout)["bits_set"], what)
    return opened.torn, opened.session.trust


def compare_changes(rng, kind, falling):
    sealed, keys = abandon(rng, kind, falling)
    shutil.copy(PATH, "layout.mmb")
    layout = reader.Set("layout.mmb")
    for _ in range(40):
        data = bytearray(layout.data)
        changes = [change(rng, data, layout, sealed) for _ in range(rng.randint(1, 3))]
        if rng.random() < 0.2:
            excess = rng.choice([-reader.TRAILER.size, -1, 1, reader.CHUNK_SIZE])
            data = data[: len(data) + excess].ljust(len(data) + excess, b"\0")
            changes.append(f"length {excess:+}")
        # The same inode, so the origin still holds.
        PATH.write_bytes(data)
        yield compare(rng.choice(keys), f"{kind}, falling {falling}: {', '.join(changes)}")


def main(seed=1, rounds=1):
    for number in range(int(seed), int(seed) + int(rounds)):
        print(f"seed {number}")
        rng = random.Random(number)
        seen = Counter()
        for kind in SHAPES:
            for falling in [False, True] if kind in ("counting", "bitmap", "tally") else [False]:
                seen.update(compare_changes(rng, kind, falling))
        untorn = {(False, trust) for trust in reader.Trust}
        torn = {(True, reader.Trust.LOWER_BOUND), (True, reader.Trust.UNKNOWN)}
        assert set(seen) == {"damaged", *untorn, *torn}, seen


if __name__ == "__main__":
    main(*sys.argv[1:])
