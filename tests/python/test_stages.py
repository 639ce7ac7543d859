"""Growing and window filters."""

import os
import pickle
import subprocess
import sys
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import mmbits
import numpy as np
import pytest

HOUR = timedelta(hours=1)
DAY = timedelta(days=1)
both_kinds = pytest.mark.parametrize(
    "choices", [{"kind": "growing"}, {"window": DAY}], ids=["growing", "window"]
)


def evaluate_at(clock, since_start, expression):
    """In a process of its own, where `f` is the file "f", open for writing."""
    clock.set(since_start)
    script = (
        "import mmbits, pickle, sys\n"
        "with mmbits.open('f', write=True) as f:\n"
        f"    pickle.dump({expression}, sys.stdout.buffer)"
    )
    return pickle.loads(
        subprocess.check_output([sys.executable, "-c", script], env=clock.environment)
    )


def fill_a_bloom_filter(path):
    with (
        mmbits.create(path, capacity=1000, key_rule="int", seed=7) as bloom,
        pytest.raises(mmbits.FullError) as full,
    ):
        bloom.update(np.arange(10**5))
    return np.arange(full.value.index)


def test_a_filter_with_no_capacity_grows_under_a_reader_and_keeps_its_rate():
    keys = np.arange(500_000)
    with mmbits.create("f", key_rule="int") as writer, mmbits.open("f") as reader:
        assert not reader and reader.stages() == []
        writer.update(keys)
        assert reader and reader.has_many(keys).all()
        assert reader.has_many(keys + len(keys)).mean() < 0.001
        stages, info = reader.stages(), reader.info()

    assert info.params == mmbits.Params(kind="growing", key_rule="int", capacity=100_000, fpr=0.001)
    assert info.count == pytest.approx(len(keys), rel=0.01)
    for field in "count", "bits", "bits_set", "current_fpr":
        total = sum(getattr(stage, field) for stage in stages)
        assert total == pytest.approx(getattr(info, field))
    first, newest = stages
    assert first.count == pytest.approx(first.capacity, rel=0.02)
    assert first.current_fpr == pytest.approx(first.target_fpr, rel=0.02)
    assert newest.count < newest.capacity and newest.hash_count == info.hash_count
    assert newest.expiry is None and not newest.expired


@pytest.mark.parametrize(
    ("choices", "kind"),
    [
        ({}, "growing"),
        ({"capacity": None, "window": None}, "growing"),
        ({"capacity": 50}, "bloom"),
        ({"capacity": 50, "kind": "growing"}, "growing"),
        ({"window": DAY}, "window"),
        ({"window": DAY, "capacity": 50}, "window"),
    ],
    ids=str,
)
def test_the_kind_follows_from_the_choices(choices, kind):
    with mmbits.create("f", **choices) as made, mmbits.create("g", like=made.params) as twin:
        assert (made.params.kind, made.params.window) == (kind, choices.get("window"))
        assert twin.params == made.params


def test_a_window_is_rounded_up_to_a_millisecond():
    with mmbits.create("f", window=timedelta(seconds=1, microseconds=1)) as made:
        assert made.params.window == timedelta(milliseconds=1001)


@pytest.mark.parametrize(
    "choices",
    [
        {"window": 60},
        {"window": "24h"},
        {"window": timedelta(0)},
        {"window": -DAY},
        {"window": timedelta(milliseconds=999)},
        {"window": timedelta.max},
        {"window": DAY, "kind": "growing"},
        {"window": DAY, "kind": "bitmap"},
        {"kind": "window"},
    ],
    ids=str,
)
def test_a_bad_window_is_refused(choices):
    with pytest.raises(mmbits.ArgumentError, match="window"):
        mmbits.create("f", **choices)
    with pytest.raises(mmbits.ArgumentError, match="window"):
        mmbits.build("f", ["1"], **choices)
    assert not os.listdir()


def test_keys_expire_with_their_stage_unless_an_add_renews_them(clock):
    mmbits.create("f", window=4 * HOUR).close()
    evaluate_at(clock, 0 * HOUR, "f.update(['tested', 'renewed'])")
    assert evaluate_at(clock, 3 * HOUR, "(f.test_and_add('tested'), f.add('renewed'))")[0]

    ask = "(f.has_many(['tested', 'renewed']).tolist(), f.stages())"
    assert evaluate_at(clock, 5 * HOUR - timedelta(milliseconds=1), ask)[0] == [True, True]
    answers, stages = evaluate_at(clock, 5 * HOUR, ask)
    assert answers == [False, True]
    assert [(s.start - clock.START, s.expiry - clock.START, s.expired) for s in stages] == [
        (0 * HOUR, 5 * HOUR, True),
        (3 * HOUR, 8 * HOUR, False),
    ]
    assert evaluate_at(clock, 8 * HOUR, "bool(f)") is False


@pytest.mark.parametrize(
    "choices",
    [
        {},
        {"window": DAY, "fpr": 1e-6, "ignore_case": True, "seed": 3},
        {"capacity": 77, "key_rule": "hex"},
        {"kind": "bitmap", "span": range(-3, 1001)},
    ],
    ids=str,
)
def test_exist_ok_opens_the_file_given_its_choices_or_none(choices):
    with mmbits.create("f", exist_ok=True, **choices) as first:
        first.add("12")
        for again in choices, {}, {"like": first.params}:
            with mmbits.create("f", exist_ok=True, **again) as second:
                assert second.test_and_add("12") and second.params == first.params
    with pytest.raises(mmbits.ExistsError):
        mmbits.create("f", **choices)


@pytest.mark.parametrize(
    ("choices", "pattern"),
    [
        ({"kind": "growing"}, "is a window filter, not a growing filter"),
        ({"window": HOUR}, "window is 86400 s, not 3600 s"),
        ({"fpr": 0.01}, "error rate"),
        ({"capacity": 5}, "capacity"),
        ({"key_rule": "bytes"}, "key rule"),
        ({"seed": 4}, "seed"),
        ({"seed": 0}, "seed is 3, not 0"),
        ({"ignore_case": False}, "ignore_case"),
    ],
    ids=str,
)
def test_exist_ok_refuses_choices_that_the_file_does_not_have(choices, pattern):
    mmbits.create("f", window=DAY, seed=3, ignore_case=True).close()
    # The traceback keeps the handle alive, so only closing it can have sealed the file.
    with pytest.raises(mmbits.MismatchError, match=pattern) as refusal:
        mmbits.create("f", exist_ok=True, **choices)
    assert refusal.traceback and mmbits.info("f").state == "sealed"


def test_exist_ok_holds_a_file_to_all_of_like():
    with mmbits.create("f", seed=3) as made, pytest.raises(mmbits.MismatchError, match="seed"):
        mmbits.create("f", like=replace(made.params, seed=0), exist_ok=True)


def test_exist_ok_leaves_another_format_alone():
    Path("f").write_text("hello")
    with pytest.raises(mmbits.FormatError):
        mmbits.create("f", exist_ok=True)
    assert Path("f").read_text() == "hello"


def test_processes_that_race_to_create_a_file_share_it():
    script = (
        "import datetime, mmbits, sys\n"
        "for name in sys.stdin:\n"
        "    with mmbits.create(name.strip(), window=datetime.timedelta(1), exist_ok=True) as f:\n"
        "        print(f.test_and_add('key'), flush=True)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    racers = [subprocess.Popen([sys.executable, "-c", script], **pipes) for _ in range(4)]
    for name in range(30):
        for racer in racers:
            print(name, file=racer.stdin, flush=True)
        assert sorted(racer.stdout.readline() for racer in racers) == ["False\n"] + 3 * ["True\n"]
    for racer in racers:
        racer.communicate()
    assert sorted(map(int, os.listdir())) == list(range(30))


@pytest.mark.parametrize("path", ["new", "old"])
@pytest.mark.parametrize(("window", "kind"), [(None, "growing"), (DAY, "window")])
def test_a_full_bloom_filter_becomes_a_first_stage(path, window, kind):
    keys = fill_a_bloom_filter("old")
    reached = mmbits.info("old").current_fpr
    with mmbits.create_from(path, "old", window=window) as grown:
        assert grown.has_many(keys).all()
        grown.update(np.arange(10**5))
        assert grown.has_many(np.arange(10**5)).all()
        params = grown.params
        assert (params.kind, params.window, params.key_rule, params.seed) == (
            kind,
            window,
            "int",
            7,
        )
        assert params.fpr == pytest.approx(reached + 0.001, rel=0.05)
        assert grown.stages()[0].current_fpr == pytest.approx(reached)
    assert mmbits.info("old").params.kind == (kind if path == "old" else "bloom")


def test_refusals_to_start_from_a_filter_leave_every_file():
    fill_a_bloom_filter("old")
    mmbits.build("exact", ["a"], kind="exact")
    for error, pattern, arguments, choices in [
        (mmbits.ArgumentError, "at least", ("new", "old"), {"fpr": 0.001}),
        (mmbits.ArgumentError, "growing or window", ("new", "old"), {"kind": "counting"}),
        (mmbits.ArgumentError, "only a Bloom filter", ("new", "exact"), {}),
        (mmbits.MismatchError, "key rule", ("new", "old"), {"key_rule": "text"}),
        (mmbits.MismatchError, "seed", ("new", "old"), {"seed": 8}),
        (mmbits.MismatchError, "seed", ("new", "old"), {"seed": 0}),
        (mmbits.ExistsError, "exists", ("exact", "old"), {}),
        (FileNotFoundError, "missing", ("new", "missing"), {}),
    ]:
        with pytest.raises(error, match=pattern):
            mmbits.create_from(*arguments, **choices)
    with mmbits.open("old", write=True), pytest.raises(mmbits.BusyError):
        mmbits.create_from("new", "old", timeout=0)
    assert sorted(os.listdir()) == ["exact", "old"]


@both_kinds
def test_a_built_filter_takes_more_keys(choices):
    mmbits.build("f", np.arange(5000), key_rule="int", **choices)
    with mmbits.open("f", write=True) as built:
        assert built.params.window == choices.get("window") and len(built.stages()) == 1
        built.update(np.arange(5000, 50_000))
        assert built.has_many(np.arange(50_000)).all()


@both_kinds
def test_a_live_filter_gives_a_snapshot_and_no_other_merge(choices):
    with mmbits.create("f", **choices) as live:
        live.add("before")
        mmbits.merge("copy", ["f"])
        stages = live.stages()
        live.add("after")
        with mmbits.open("copy") as copy:
            assert copy.has_many(["before", "after"]) == [True, False]
            assert (copy.params, copy.stages(), copy.verify()) == (live.params, stages, "sealed")

        refusal = f"a {live.params.kind} filter cannot"
        for operation in "union", "intersect", "diff", "xor":
            with pytest.raises(mmbits.ArgumentError, match=refusal):
                mmbits.merge("merged", ["f", "copy"], operation)
            with pytest.raises(mmbits.ArgumentError, match=refusal):
                mmbits.merge_counts(["f", "copy"], operation)
        with pytest.raises(mmbits.ArgumentError, match=refusal):
            live.discard("before")
    assert sorted(os.listdir()) == ["copy", "f"]


def test_a_plain_filter_has_no_stages():
    with (
        mmbits.create("f", capacity=9) as bloom,
        pytest.raises(mmbits.ArgumentError, match="a Bloom filter cannot show stages"),
    ):
        bloom.stages()


def test_the_command_and_the_package_share_a_window_filter(command):
    dedup = ["dedup", "--create", "--window", "24h", "f"]
    assert command(*dedup, input="a\n") == "a\n"
    with mmbits.create("f", window=DAY, exist_ok=True) as shared:
        assert shared.test_and_add_many(["a", "b"]) == [True, False]
        assert command(*dedup, input="b\nc\n") == "c\n"
        assert "c" in shared
