"""How static filters look from Python."""

import os
import pickle
from pathlib import Path
from random import Random
from typing import get_args

import mmbits
import numpy as np
import pyarrow as pa
import pytest
from mmbits import _native
from mmbits._params import Kind
from models import same

KEYS = {
    "text": lambda n: f"Key {n}",
    "bytes": lambda n: f" key {n} ",
    "int": lambda n: str(n - 2**63),
    "uint": str,
    "ip": lambda n: f"10.{n % 256}.{n >> 8 & 255}.1" if n % 2 else f"2001:db8::{n >> 48:x}",
    "hex": lambda n: f"{n:040X}",
    "host": lambda n: f"H{n}.example.",
}

BATCHES = {
    "list": list,
    "generator": iter,
    "numpy-str": np.array,
    "numpy-objects": lambda keys: np.array([key.encode() for key in keys], object),
    "arrow": pa.array,
    "arrow-view": lambda keys: pa.array(keys, pa.string_view()),
    "arrow-chunks": lambda keys: pa.chunked_array([keys[:7], keys[7:]]),
}


def digests(count, size=20):
    chance = Random(size)
    return [chance.randbytes(size).hex() for _ in range(count)]


def static(path, keys, **choices):
    mmbits.build(path, keys, kind="static", **choices)
    return path


def test_the_annotations_name_every_kind():
    assert set(get_args(Kind)) == {name for name, *_ in _native.kinds()}


@pytest.mark.parametrize("rule", KEYS)
def test_the_same_bytes_as_the_command(command, rule):
    chance = Random(rule)
    keys = [KEYS[rule](chance.getrandbits(64)) for _ in range(10_000)]
    command("build", "--static", "--keys", rule, "-o", "command", input="\n".join(keys))
    assert same(static("python", keys, key_rule=rule), "command")
    with mmbits.open("command") as built:
        assert all(built.has_many(keys)) and all(key in built for key in keys)


def test_a_builder_takes_the_keys_in_any_parts_and_order(command):
    keys = [f"Key {n}" for n in range(10_000)]
    options = "--fpr", 0.01, "--seed", 7, "--ignore-case"
    command("build", "--static", *options, "-o", "command", input="\n".join(keys))
    with mmbits.Builder("python", kind="static", fpr=0.01, seed=7, ignore_case=True) as builder:
        builder.update(pa.array(keys[5000:]))
        builder.update(key.upper() for key in reversed(keys[:6000]))
    assert same("python", "command")
    mmbits.build("like", keys, like=mmbits.info("command").params)
    assert same("like", "command")


@pytest.mark.parametrize("fpr, width", [(None, 10), (0.49, 2), (2**-7, 7), (2**-32, 32)])
def test_info_has_the_real_rate_and_the_count(fpr, width):
    static("f", np.arange(20_000) % 10_000, key_rule="int", fpr=fpr)
    with mmbits.open("f") as built:
        info = built.info()
        assert info.params == mmbits.Params(kind="static", key_rule="int", fpr=fpr or 0.001)
        assert (info.count, info.state, built.verify()) == (10_000, "sealed", "sealed")
        assert info.current_fpr == pytest.approx(2**-width, rel=1e-5)
        assert built.has_many(np.arange(10_000)).all()
        expected = 200_000 * 2**-width
        assert abs(built.has_many(np.arange(-200_000, 0)).sum() - expected) < 5 * expected**0.5


def test_only_an_empty_filter_is_false():
    assert mmbits.open(static("one", ["a"]))
    with mmbits.open(static("none", [])) as empty:
        assert not empty and "a" not in empty and empty.info().current_fpr == 0


@pytest.mark.parametrize("follow", [False, True])
@pytest.mark.parametrize("batch", BATCHES)
def test_a_digest_of_another_length_is_an_error_in_a_batch(batch, follow):
    members = digests(10_000)
    with mmbits.open(static("f", members, key_rule="hex"), follow=follow) as built:
        assert all(built.has_many(BATCHES[batch](members)))
        asked = members[:9000] + digests(1, 16) + members[9000:]
        with pytest.raises(mmbits.InvalidKeyError, match="has 32 hex digits.* has 40") as raised:
            built.has_many(BATCHES[batch](asked))
        assert raised.value.index == 9000


@pytest.mark.parametrize("follow", [False, True])
def test_a_digest_of_another_length_is_an_error_alone(follow):
    members = digests(100)
    with mmbits.open(static("f", members, key_rule="hex"), follow=follow) as built:
        # The second round comes after every chunk is checked, which allows a faster path.
        for _ in range(2):
            for other in *digests(1, 16), *digests(1, 32), members[0][:-2].encode():
                with pytest.raises(mmbits.InvalidKeyError, match="every key of .* has 40"):
                    other in built  # noqa: B015
            assert all(member in built for member in members)


def test_digests_of_several_lengths_allow_any():
    members = digests(2, 16) + digests(2, 20)
    with mmbits.open(static("f", members, key_rule="hex", fpr=1e-9)) as built:
        assert built.has_many(members + digests(1, 32)) == [True] * 4 + [False]


@pytest.mark.parametrize(
    "choices, message",
    [
        ({"capacity": 9}, "no capacity"),
        ({"fpr": 2**-33}, r"at least 2\^-32"),
        ({"fpr": 0.5}, "below 0.5"),
        ({"span": range(9)}, "span"),
        ({"key_rule": "domain"}, "only an exact set"),
    ],
)
def test_parameters_that_do_not_apply(choices, message):
    with pytest.raises(mmbits.ArgumentError, match=message):
        static("f", ["a.example"], **choices)
    assert os.listdir() == []


def test_it_never_changes_merges_or_lists():
    before = Path(static("f", ["a"])).read_bytes()
    with mmbits.open("f") as built:
        for call in (
            lambda: mmbits.create("new", kind="static"),
            lambda: mmbits.create("f", exist_ok=True),
            lambda: mmbits.create_from("new", "f"),
            lambda: mmbits.open("f", write=True),
            lambda: mmbits.merge("new", ["f", "f"]),
            lambda: mmbits.merge_counts(["f", "f"], "intersect"),
            lambda: built.add("b"),
            lambda: built.update(["b"]),
            lambda: built.test_and_add("b"),
            lambda: built.discard("a"),
            lambda: built.which("a"),
        ):
            with pytest.raises(mmbits.ArgumentError, match="static filter"):
                call()
        for call in len, iter:
            with pytest.raises(TypeError, match="a filter"):
                call(built)
    assert os.listdir() == ["f"] and Path("f").read_bytes() == before


def test_a_pickled_follower_moves_to_a_rebuilt_filter():
    old, new = digests(1, 20)[0], digests(1, 32)[0]
    with mmbits.open(static("f", [old], key_rule="hex"), follow=True) as original:
        pickled = pickle.dumps(original)
    with pickle.loads(pickled) as follower, mmbits.open("f") as reader:
        assert old in follower
        static("f", [new], key_rule="hex")
        follower.refresh()
        assert new in follower and old in reader
        with pytest.raises(mmbits.InvalidKeyError, match="has 64"):
            follower.has_many([old])
