"""Exact sets of int and uint keys, against the model."""

import struct
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path
from random import Random

import mmbits
import models
import numpy as np
import pyarrow as pa
import pytest
from models import OPERATIONS, SHAPES, WINDOW, built, same, size, some_ranges

LINES = {"int": range(-(2**63), 2**63), "uint": range(2**64)}
TYPES = {"int": np.int64, "uint": np.uint64}

each_rule = pytest.mark.parametrize("rule", LINES)


def check(path, ranges, rule):
    asked = [value for value in models.edges([*ranges, LINES[rule]]) if value in LINES[rule]]
    matches = [models.holder(ranges, value) for value in asked]
    answers = [match is not None for match in matches]
    with mmbits.open(path) as found:
        assert found.has_many(asked) == answers
        assert found.has_many(map(str, asked)) == answers
        assert [value in found for value in asked] == answers
        assert found.which_many(asked) == matches
        assert list(found.ranges()) == ranges
        assert list(islice(found, 3000)) == list(islice(chain(*ranges), 3000))
        assert found.count == found.info().count == size(ranges)
        assert found.info().ranges == len(ranges)
        assert bool(found) == bool(ranges)
        assert found.verify() == "sealed"


@each_rule
@pytest.mark.parametrize("shape", [*SHAPES, None], ids=lambda shape: shape and shape.__name__)
def test_members_however_they_are_spelled(rule, shape):
    for seed in range(12):
        chance = Random(f"{rule} {shape and shape.__name__} {seed}")
        ranges = some_ranges(chance, LINES[rule], [shape] if shape else SHAPES)
        check(built("set", ranges, key_rule=rule), ranges, rule)

        parts = models.respelled(chance, ranges)
        with mmbits.Builder("other", kind="exact", key_rule=rule, force=True) as builder:
            builder.update([f"{part.start}-{part[-1]}" for part in parts[::2]])
            builder.update([value for part in parts[1::2] if size([part]) < 99 for value in part])
            builder.update([part for part in parts[1::2] if size([part]) >= 99])
        assert same("set", "other"), seed


def block_forms(path):
    """Of a small file, whose payload starts at its second page."""
    data = Path(path).read_bytes()
    (blocks,) = struct.unpack_from("<Q", data, 32)
    index, level = 0, blocks
    while level:
        nodes = -(-level // 8)
        index += 64 * nodes
        level = nodes if nodes > 1 else 0
    descriptors = struct.unpack_from(f"<{blocks}Q", data, 4096 + index)
    return {["values", "ranges", "bits"][(descriptor >> 40 & 3) - 1] for descriptor in descriptors}


@pytest.mark.parametrize(
    ("shape", "form"), [(models.sparse, "values"), (models.runs, "ranges"), (models.dense, "bits")]
)
def test_the_shapes_reach_every_form_of_block(shape, form):
    sets = (some_ranges(Random(seed), LINES["uint"], [shape]) for seed in range(6))
    assert sum(form in block_forms(built("set", each, key_rule="uint")) for each in sets) >= 3


@each_rule
def test_every_set_of_the_lines_ends_and_middle(rule):
    line = LINES[rule]
    middle = line.start + 2**63
    cuts = [line.start, line.start + 1, middle - 1, middle, middle + 1, line.stop - 1, line.stop]
    pieces = list(map(range, cuts, cuts[1:]))
    built("all", line, key_rule=rule)
    for chosen in range(2 ** len(pieces)):
        ranges = [piece for bit, piece in enumerate(pieces) if chosen >> bit & 1]
        check(built("set", ranges, key_rule=rule), models.maximal(ranges), rule)
        mmbits.merge("rest", ["all", "set"], "diff")
        check("rest", models.merged_ranges([[line], ranges], "diff"), rule)


def an_input(chance, path, rule, is_bitmap, base):
    if not is_bitmap:
        ranges = some_ranges(chance, LINES[rule], landmarks=[base] * 4)
        built(path, ranges, key_rule=rule)
        return ranges
    # Its words and windows need not line up with those of any other input.
    start = base + chance.choice([0, 1, 64, 4321])
    span = range(start, min(start + chance.choice([100, WINDOW, 20 * WINDOW + 7]), 2**63))
    ranges = some_ranges(chance, span)
    mmbits.build(path, ranges, kind="bitmap", key_rule=rule, span=span, force=True)
    with mmbits.open(path) as bitmap:
        assert list(bitmap.ranges()) == ranges
        asked = [value for value in models.edges(ranges) if value in LINES[rule]]
        assert bitmap.which_many(asked) == [models.holder(ranges, value) for value in asked]
    return ranges


@each_rule
@pytest.mark.parametrize("input_count", range(1, 6))
def test_merges_give_the_file_that_a_build_would(rule, input_count):
    for seed in range(8):
        chance = Random(f"{rule} {input_count} {seed}")
        base = chance.choice([LINES[rule].start, 0, 2**40, 2**63 - 2 * WINDOW])
        bitmaps = chance.sample(range(input_count), chance.randrange(input_count))
        paths = [f"input-{n}" for n in range(input_count)]
        inputs = [an_input(chance, path, rule, n in bitmaps, base) for n, path in enumerate(paths)]
        for operation in OPERATIONS:
            ranges = models.merged_ranges(inputs, operation)
            mmbits.merge("merged", paths, operation, force=True)
            assert list(mmbits.open("merged").ranges()) == ranges, (seed, operation)
            assert same("merged", built("expected", ranges, key_rule=rule)), (seed, operation)
            assert mmbits.merge_counts(paths, operation) == (list(map(size, inputs)), size(ranges))


@pytest.mark.parametrize("operation", OPERATIONS)
def test_merges_agree_with_sets_of_the_values(operation):
    chance = Random(1)
    inputs = [set(chance.sample(range(-WINDOW, 2 * WINDOW), n)) for n in (120_000, 9000, 50_000)]
    paths = [built(f"input-{n}", values, key_rule="int") for n, values in enumerate(inputs)]
    mmbits.merge("merged", paths, operation)
    assert list(mmbits.open("merged")) == sorted(models.merged(inputs, operation))


@each_rule
def test_threads_and_spills_change_no_byte(rule):
    chance = np.random.default_rng(1)
    scattered = chance.integers(0, 2**64, 1_500_000, np.uint64)
    crowded = chance.integers(2**63 - 2**21, 2**63 + 2**21, 1_500_000, np.uint64)
    values = chance.permutation(np.concatenate([scattered, crowded])).view(TYPES[rule])
    ranges = [range(start, start + 2**40) for start in range(2**50, 2**62, 2**50)]
    parts = [*np.array_split(values, 30), ranges, pa.array(values[:1000])]
    for path, memory, threads in ("set", None, 1), ("spilled", 16 << 20, 1), ("both", 16 << 20, 4):
        with (
            mmbits.Builder(
                path, kind="exact", key_rule=rule, memory=memory, threads=threads
            ) as builder,
            ThreadPoolExecutor(threads) as pool,
        ):
            list(pool.map(builder.update, parts))
        assert same(path, "set")

    def in_ranges(asked):
        return (asked >= 2**50) & (asked < 2**62) & (asked % 2**50 < 2**40)

    values.sort()
    asked = np.concatenate([values[::9] - 1, values[::9], values[::9] + 1])
    nearest = values[np.searchsorted(values, asked).clip(max=len(values) - 1)]
    with mmbits.open("both") as found:
        assert np.array_equal(found.has_many(asked), (nearest == asked) | in_ranges(asked))
        others = values[~in_ranges(values)]
        assert len(found) == size(ranges) + 1 + np.count_nonzero(others[1:] != others[:-1])
        assert found.verify() == "sealed"
