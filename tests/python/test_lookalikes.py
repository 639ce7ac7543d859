"""Keys that could pass for other keys, and answers that could pass for positions."""

import array
import ctypes
import filecmp
import io
import mmap
import subprocess
import sys
from pathlib import Path

import mmbits
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from mmbits import _native
from mmbits._keys import call_in_batches
from mmbits._params import params_to_native

PACKED = [n.to_bytes(4, "little") for n in range(20_000)]


@pytest.fixture
def batch_calls():
    """Every call that takes many keys, under the default rule."""
    mmbits.ring.create("ring", ["a", "b"])
    ring = mmbits.open_ring("ring")
    estimator = _native.Estimator(params_to_native(mmbits.Params()))
    with mmbits.create("f", kind="counting", capacity=10**5) as found:
        yield [
            found.has_many,
            found.update,
            found.difference_update,
            found.test_and_add_many,
            ring.locate_many,
            lambda keys: ring.replicas_many(keys, 2),
            lambda keys: ring.moves(ring, keys),
            lambda keys: mmbits.build("built", keys),
            lambda keys: call_in_batches(estimator.add_many, keys),
        ]


@pytest.mark.parametrize(
    "key", [b"\n\0\0\0", b"\0\0\0 ", b"\xff\t", b"\r\xc3", b"\x0b\xed\xa0\x80"]
)
def test_a_binary_key_that_would_be_trimmed_is_refused_everywhere(key, batch_calls):
    found, ring = mmbits.open("f", write=True), mmbits.open_ring("ring")
    single = [found.__contains__, found.add, found.discard, found.test_and_add, ring.locate]
    for call in [*single, lambda key: ring.replicas(key, 2)]:
        with pytest.raises(mmbits.InvalidKeyError, match='key_rule="bytes"'):
            call(key)

    columns = [[key], {key}, np.array([key], object), pd.Series([key]), pl.Series([key])]
    columns += [pa.array([key], type) for type in ("binary", "large_binary", pa.binary_view())]
    for call in batch_calls:
        for keys in columns:
            with pytest.raises(mmbits.InvalidKeyError, match='key_rule="bytes"'):
                call(keys)
    assert not found


def test_packed_integers_are_refused_or_else_told_apart():
    with mmbits.create("text", capacity=20_000, fpr=1e-9) as seen:
        with pytest.raises(mmbits.InvalidKeyError) as caught:
            seen.test_and_add_many(["text"] * 3000 + PACKED)
        assert caught.value.index == 3000 + ord("\t")
        assert all(seen.has_many(PACKED[: ord("\t")]))
    with mmbits.create("bytes", capacity=20_000, fpr=1e-9, key_rule="bytes") as seen:
        assert not any(map(seen.test_and_add, PACKED))
        assert all(seen.has_many(pa.array(PACKED)))


def test_text_is_still_trimmed_in_either_type():
    mmbits.build("f", ["é", "\0", b"\xff \0"], fpr=1e-9)
    keys = [" é\n".encode(), " \0\n", b"\xff \0"]
    found = mmbits.open("f")
    assert all(key in found for key in keys) and all(found.has_many(keys))


ONE_VALUE = {
    "str": lambda: "42",
    "bytes": lambda: b"42",
    "bytearray": lambda: bytearray(b"42"),
    "memoryview": lambda: memoryview(b"42"),
    "mmap": lambda: mmap.mmap(-1, 2),
    "ctypes": lambda: ctypes.create_string_buffer(b"42"),
    "Arrow buffer": lambda: pa.py_buffer(b"42"),
    "Arrow string": lambda: pa.scalar("42"),
    "Arrow binary": lambda: pa.scalar(b"42"),
    "Arrow struct": lambda: pa.scalar({"42": 1}),
    "NumPy bytes": lambda: np.bytes_(b"42"),
    "NumPy void": lambda: np.void(b"42"),
    "NumPy date": lambda: np.datetime64("2020-01-01"),
    "NumPy scalar": lambda: np.array(42),
}


@pytest.mark.parametrize("make", ONE_VALUE.values(), ids=ONE_VALUE)
def test_one_value_is_not_taken_apart_into_keys(make, batch_calls):
    for call in [*batch_calls, lambda keys: mmbits.build("built", keys, kind="bitmap")]:
        with pytest.raises(TypeError, match="one value"):
            call(make())


def test_arrays_of_small_numbers_are_still_keys():
    for keys in (array.array("B", [4, 2]), np.array([4, 2], "u1"), np.array([4, 2]).data):
        mmbits.build("f", keys, kind="bitmap")
        assert list(mmbits.open("f")) == [2, 4]


def test_fixed_width_bytes_that_numpy_would_shorten_are_refused(batch_calls):
    digests = [b"a" * 16, b"b" * 15 + b"\0"]
    keys = np.array(digests, "S16")
    for call in batch_calls:
        for column in (keys, keys[::-1], keys.view("V16"), np.ma.array(keys)):
            with pytest.raises(TypeError, match=r"tolist\(\)"):
                call(column)

    mmbits.build("digests", [*digests, b"pad"], key_rule="bytes")
    found = mmbits.open("digests")
    assert all(found.has_many(np.asarray(keys).view("V16").tolist()))
    assert all(found.has_many(np.array([b"pad"], "S16").tolist()))
    assert all(found.has_many(keys[:1]))


@pytest.mark.parametrize("form", [pd.Series, pd.Index, pl.Series, pa.array, np.array, list, iter])
@pytest.mark.parametrize("call", ["has_many", "test_and_add_many"])
def test_answers_select_the_matching_rows(form, call):
    rows = {"email": ["a", "b", "c", "x"], "n": [0, 1, 2, 3]}
    mmbits.build("f", ["a", "c", "x"], fpr=1e-9)
    with mmbits.open("f", write=True) as found:
        mask = getattr(found, call)(form(rows["email"]))

    frame = pd.DataFrame(rows)
    for chosen in [
        frame.iloc[mask].n,
        frame.iloc[mask, 1],
        frame.loc[mask, "n"],
        frame[mask].n,
        frame.n.iloc[mask],
        frame.index[mask],
        np.arange(4)[mask],
        pl.DataFrame(rows).filter(mask)["n"],
        pa.table(rows).filter(mask)["n"].to_pylist(),
    ]:
        assert list(chosen) == [0, 2, 3]
    assert mask.tolist() == [True, False, True, True]


def test_a_column_is_answered_without_numpy():
    script = """
import sys
sys.modules["numpy"] = None
import mmbits, pyarrow as pa
mmbits.build("f", ["a"])
print(mmbits.open("f").has_many(pa.array(["a", "b"])))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[True, False]\n"


@pytest.mark.parametrize("rule", ["text", "bytes"])
@pytest.mark.parametrize(
    "content", [b"\xef\xbb\xbfa\r\n\r\n b \n \t\n\xc3\xa9", b"a\rb\r\rc\r", b"\na\r\r\nb\n"]
)
def test_an_open_file_gives_the_commands_keys(content, rule, command):
    Path("list").write_bytes(content)
    command("build", "--keys", rule, "--fpr", "1e-9", "-o", "theirs", "list")
    # In text mode, Python itself takes the first of two carriage returns for a line end.
    for mode in ("rb",) if b"\r\r\n" in content else ("r", "rb"):
        with open("list", mode) as lines:
            mmbits.build("ours", lines, key_rule=rule, fpr=1e-9)
        assert filecmp.cmp("ours", "theirs", shallow=False)


def test_each_line_of_a_file_is_answered_and_a_binary_file_is_refused():
    mmbits.build("f", ["a", "b"], key_rule="bytes", fpr=1e-9)
    assert mmbits.open("f").has_many(io.StringIO("a\n\nb\r\n")) == [True, False, True]
    with pytest.raises(mmbits.InvalidKeyError, match="decode"):
        mmbits.build("g", io.BytesIO("a\nb\n".encode("utf-16")))
