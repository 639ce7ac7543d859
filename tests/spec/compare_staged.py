"""Usage: compare_staged.py history|groups|layouts|damage [SEED [ROUNDS]]

Compares the mmbits on PATH with the specification's reader on growing and window filters, made in
the current folder. It sets the clock of tests/cli/clock.bash, which must be in use.
"""

import json
import math
import os
import struct
import sys
from collections import Counter
from pathlib import Path

import forge
import reader
import staged_writer
from compare import (
    RULES,
    command_verdict,
    compare_answers,
    mmbits,
    run_check,
    same,
    spell,
    spoil_byte,
)
from staged_reader import CHUNK_BUCKETS, CHUNK_CELLS, Stage, Staged

PATH = Path("set.mmb")
MADE = 200
BEGINNING = 1_800_000_000_000


def set_clock(now):
    Path(os.environ["CLOCK_FILE"]).write_text(f"{now}\n")


def create(*options):
    PATH.unlink(missing_ok=True)
    mmbits("create", PATH, *options)


def add(keys):
    mmbits("add", PATH, lines=keys)


def compare_stages(what):
    """Returns the reader's view of the file."""
    same(reader.verdict(PATH), "sealed", what)
    same("sealed", command_verdict(PATH), what)
    opened = reader.Set(PATH)
    ours = [
        {
            "serial": stage.serial,
            "capacity": stage.capacity,
            "bits": 512 * stage.buckets,
            "bits_set": sum(opened.entry(i)[0] for i in stage.chunks if i < opened.in_use),
            "expired": opened.kind.has_expired(stage, opened.now),
        }
        for stage in opened.kind.stages
    ]
    theirs = json.loads(mmbits("info", "--json", PATH).stdout)["stages"]
    same(len(ours), len(theirs), what)
    for our, their, stage in zip(ours, theirs, opened.kind.stages, strict=True):
        same(our, {name: their[name] for name in our}, what)
        assert our["bits_set"] <= stage.set_limit, (what, stage)
    return opened


def compare_snapshot(what):
    mmbits("merge", "--force", "-o", "snapshot.mmb", PATH)
    same(reader.verdict("snapshot.mmb"), "sealed", what)
    opened, snapshot = reader.Set(PATH), reader.Set("snapshot.mmb")
    same(opened.data[:MADE], snapshot.data[:MADE], what)
    same(opened.kind.stages, snapshot.kind.stages, what)
    assert all(opened.chunk(i) == snapshot.chunk(i) for i in range(opened.in_use)), what
    assert snapshot.in_use == 0 or snapshot.chunk(snapshot.in_use - 1), what


def follow_history(rng, rule, window, adopts):
    """Adds keys as the clock moves on. Returns the stages that it saw."""
    what, now = f"{rule}, window {window}, adopts {adopts}", BEGINNING
    set_clock(now)

    def new_keys(count):
        return [spell(rng, rule, rng.getrandbits(32)).encode() for _ in range(count)]

    fpr = rng.choice([0.4, 0.01, 1e-6] if window else [0.4, 0.1])
    options = ["--window", f"{window // 1000}s"] if window else ["--grow"]
    options += ["--fpr", fpr, "--capacity", 1000]
    hashing = ["--keys", rule, "--seed", rng.getrandbits(64)]
    added = dict.fromkeys(new_keys(20 if adopts else 0), now)
    if adopts:
        mmbits("build", "--force", "-o", "old.mmb", *hashing, "--fpr", 1e-9, lines=added)
    create(*options, *(["--from", "old.mmb"] if adopts else hashing))

    seen = set()
    for step in range(8 if window else 2):
        keys = new_keys(20) + rng.sample(sorted(added), min(len(added), 3))
        add(keys)
        added |= dict.fromkeys(keys, now)
        if step == 0 and rule == "uint":
            add(b"%d" % n for n in range(120_000))
        if window:
            now += rng.choice([window // 4 - 1, window // 4, window, window + window // 4])
            set_clock(now)

        opened = compare_stages(what)
        compare_answers([*added, *new_keys(50)], what)
        assert all(opened.has(key) for key, at in added.items() if now <= at + window), what
        assert sum(stage.fpr for stage in opened.kind.stages) <= 0.9 * fpr, what
        seen.update(opened.kind.stages)
    compare_snapshot(what)
    return seen


def history(rng):
    reused = False
    for index, rule in enumerate(RULES):
        grown = follow_history(rng, rule, 0, adopts=rule != "uint")
        assert len(grown) > 1, f"{rule}: it never grew"
        seen = follow_history(rng, rule, rng.choice([1, 7, 86400]) * 1000, adopts=index % 2 == 0)
        reused |= len({stage.first_chunk for stage in seen}) < len(seen)
    assert reused, "no chunk was used again"


def groups(rng):
    set_clock(BEGINNING)
    create("--window", "1s", "--capacity", 14_000_000)
    for batch in range(2):
        keys = [b"%d" % rng.getrandbits(64) for _ in range(300)]
        add(keys[:200])
        opened = compare_stages(f"batch {batch}")
        assert opened.in_use > reader.GROUP_CHUNKS and all(map(opened.has, keys[:200]))
        assert any(map(opened.chunk, range(reader.GROUP_CHUNKS, opened.in_use)))
        # The second batch has the first one's chunks, which were cleared in both groups.
        (stage,) = opened.kind.stages
        assert opened.count() == len(
            {p for k in keys[:200] for p in opened.kind.positions_in(stage, k)}
        )
        compare_answers(keys, f"batch {batch}")
        compare_snapshot(f"batch {batch}")
        set_clock(BEGINNING + 1250)


def lay_out(rng, window, boundary):
    """Writes up to 6 stages near the chunk `boundary`. Returns keys that they have."""
    header = staged_writer.header_of(window, fpr=0.49, seed=rng.getrandbits(64))
    kind = Staged(header, reader.TEXT)
    count = rng.randint(1, 6)
    chunk = max(boundary - rng.randint(1, 3), 0)
    records, positions, keys = {}, [], []
    for index, serial in zip(
        rng.sample(range(47), count), rng.sample(range(99), count), strict=True
    ):
        buckets = rng.choice([1, 77, CHUNK_BUCKETS, CHUNK_BUCKETS + 1, 2 * CHUNK_BUCKETS])
        start = BEGINNING - rng.choice([0, window // 4, window + window // 4]) + rng.randint(0, 1)
        stage = Stage(rng.randint(1, 16), serial, chunk, buckets, 512 * buckets, 50, 0.01, start)
        tag, body = staged_writer.record_of(stage)
        records[index] = rng.choice([tag] * 6 + [reader.VACANT, reader.CHANGING]), body
        its_keys = [b"%d" % rng.getrandbits(64) for _ in range(rng.choice([0, 1, 30]))]
        positions += [p for key in its_keys for p in kind.positions_in(stage, key)]
        keys += its_keys
        chunk = stage.chunks.stop
        if rng.random() < 0.3:
            positions.append(chunk * CHUNK_CELLS)
            chunk += 1
    staged_writer.write(PATH, header, records, positions, rng.choice([0, 1, 2**40 - 1, 2**40 - 2]))
    return keys


def layouts(rng):
    set_clock(BEGINNING)
    for window in 0, 1001:
        for boundary in 0, 0, 0, 0, reader.GROUP_CHUNKS, reader.GROUP_CHUNKS:
            what = f"window {window}, near chunk {boundary}"
            keys = lay_out(rng, window, boundary) + [b"other %d" % n for n in range(30)]
            members = list(filter(compare_stages(what).has, keys))
            compare_answers(keys, what)
            compare_snapshot(what)

            new = [b"new %d" % n for n in range(200)]
            add(new)
            assert all(map(compare_stages(what).has, members + new)), what
            compare_answers(keys + new, what)


def spoil_record(rng, data):
    """Puts a value near one of its bounds in a field of a record, or copies another record's."""
    used = [offset for offset in reader.RECORDS if any(data[offset + 8 : offset + 64])]
    record = rng.choice(used)
    (buckets,) = struct.unpack_from("<Q", data, record + 24)
    offset, form, values = rng.choice(
        [
            (0, "B", [0, 1, 16, 17, 254, 255]),
            (8, "Q", [0, 2**64 - 1]),
            (16, "Q", [0, 1, 2, 2**24 - 2, 2**24 - 1, 2**24, 2**64 - 1]),
            (24, "Q", [0, 1, 2049, 2**34, 2**34 + 1, 2**64 - 1]),
            (32, "Q", [0, 512 * buckets, 512 * buckets + 1]),
            (40, "Q", [0, 2**64 - 1]),
            (48, "d", [-0.0, -5e-324, math.nextafter(1, 0), 1, math.inf, math.nan]),
            (56, "q", [2**62, 2**62 + 1, -(2**62), -(2**62) - 1, -(2**63)]),
        ]
    )
    (copied,) = struct.unpack_from(f"<{form}", data, rng.choice(used) + offset)
    struct.pack_into(f"<{form}", data, record + offset, value := rng.choice([*values, copied]))
    forge.fix_directory(data)
    return f"{value} at {offset} in the record at {record}"


def spoil(rng, original):
    data = bytearray(original.data)
    if rng.random() < 0.05:
        length = rng.choice([1024, 4096, len(data) - 4096, len(data) + 4096])
        return data[:length].ljust(length, b"\0"), f"length {length}"
    if rng.random() < 0.5:
        return data, spoil_record(rng, data)
    table_end = original.entry_offset(original.in_use)
    parts = [(0, 24), (8, 72), (512, 600), (1024, 1032), (1032, 1088), (1088, 4096)]
    parts += [(4096, table_end + 8), (table_end, 8192), (4096, len(data))]
    return spoil_byte(rng, original, parts)


def damage(rng):
    set_clock(BEGINNING)
    seen = Counter()
    for window in [0, 1000] * 3:
        keys = [*lay_out(rng, window, 0), b"other"]
        original = reader.Set(PATH.replace("original.mmb"))
        for _ in range(60):
            data, change = spoil(rng, original)
            PATH.write_bytes(data)
            verdict = reader.verdict(PATH)
            same(verdict, command_verdict(PATH), change)
            if verdict == "sealed" and data[21] == reader.TEXT:
                compare_answers(keys, change)
            seen[verdict] += 1
    assert {"sealed", "damaged"} <= set(seen), seen

    # With 512 chunks in use, the file ends in the table's second page.
    staged_writer.write(PATH, staged_writer.header_of(), {}, [512 * CHUNK_CELLS - 1])
    compare_stages("a whole group")
    with open(PATH, "r+b") as file:
        file.seek(-rng.randint(1, reader.PAGE_SIZE), os.SEEK_END)
        file.write(b"\1")
    assert reader.verdict(PATH) == command_verdict(PATH) == "damaged"


if __name__ == "__main__":
    run_check([history, groups, layouts, damage], *sys.argv[1:])
