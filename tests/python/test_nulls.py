"""A null stops every call at its row, or on request is in no set."""

import random

import mmbits
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

CHANCE = random.Random(1)
KEYS = [None if CHANCE.random() < 0.2 else CHANCE.randrange(4000) for _ in range(7000)]
# A whole slice of them, and some at each end.
KEYS[2000:4200] = [None] * 2200
KEYS[0] = KEYS[-1] = None
PRESENT = [key for key in KEYS if key is not None]

FORMS = {
    "list": list,
    "pandas": lambda keys: pd.Series(keys, dtype="Int64"),
    "polars": pl.Series,
    "chunks": lambda keys: pa.chunked_array([keys[:5], keys[5:]], pa.int64()),
    "dictionary": lambda keys: pa.array(keys).dictionary_encode(),
}
every_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


@every_form
def test_changes_pass_over_nulls(form):
    with mmbits.create("f", kind="bitmap", span=range(4000)) as bitmap:
        seen, expected = set(), []
        for key in KEYS:
            expected.append(key is not None and key in seen)
            seen.add(key)
        assert bitmap.test_and_add_many(form(KEYS), skip_nulls=True).tolist() == expected
        assert set(bitmap) == set(PRESENT)

        matches = bitmap.which_many(form(KEYS), skip_nulls=True)
        assert matches == [None if key is None else bitmap.which(key) for key in KEYS]

        bitmap.difference_update(form(KEYS), skip_nulls=True)
        assert not bitmap
        bitmap.update(form(KEYS), skip_nulls=True)
        assert set(bitmap) == set(PRESENT)


@every_form
def test_a_null_has_no_node(form):
    mmbits.ring.create("ring", ["a", "b", "c"], key_rule="int")
    ring, after = mmbits.open_ring("ring"), mmbits.open_ring("ring", down=["b"])
    assert ring.locate_many(form(KEYS), skip_nulls=True) == [
        None if key is None else ring.locate(key) for key in KEYS
    ]
    assert ring.replicas_many(form(KEYS), 2, skip_nulls=True) == [
        [] if key is None else ring.replicas(key, 2) for key in KEYS
    ]
    rows = [row for row, key in enumerate(KEYS) if key is not None]
    moves = [move._replace(position=rows[move.position]) for move in ring.moves(after, PRESENT, 2)]
    assert moves and ring.moves(after, form(KEYS), 2, skip_nulls=True) == moves


@every_form
def test_every_call_names_the_row_of_a_null(form):
    mmbits.ring.create("ring", ["a", "b"], key_rule="int")
    ring = mmbits.open_ring("ring")
    with mmbits.create("f", kind="bitmap", span=range(4000)) as bitmap:
        for call in (
            bitmap.has_many,
            bitmap.which_many,
            bitmap.test_and_add_many,
            bitmap.difference_update,
            bitmap.update,
            ring.locate_many,
            lambda keys: ring.replicas_many(keys, 2),
            lambda keys: ring.moves(ring, keys),
            lambda keys: mmbits.build("built", keys, key_rule="int"),
        ):
            with pytest.raises(mmbits.NullKeyError, match="row 3000 is null") as caught:
                call(form([*range(3000), None, 3999]))
            assert caught.value.index == 3000
        assert list(bitmap) == list(range(3000))


@every_form
def test_an_error_after_skipped_nulls_is_at_its_row(form):
    with mmbits.create("f", kind="bitmap", span=range(10)) as bitmap:
        with pytest.raises(mmbits.RangeError) as caught:
            bitmap.test_and_add_many(form([None, 1] * 1500 + [None, 10, 2]), skip_nulls=True)
        assert caught.value.index == 3001
        assert caught.value.answers == b"\0\0" + b"\0\1" * 1499 + b"\0"
        assert list(bitmap) == [1]


def test_a_refused_binary_key_after_skipped_nulls_is_at_its_row():
    with pytest.raises(mmbits.InvalidKeyError, match="blank") as caught:
        mmbits.build("f", [None, " \0", None, b" \0"], skip_nulls=True)
    assert caught.value.index == 3


def test_nulls_among_ranges():
    mmbits.build("f", [pd.NA, range(3), None, 7], kind="exact", key_rule="int", skip_nulls=True)
    assert list(mmbits.open("f")) == [0, 1, 2, 7]


def test_a_column_of_nothing_but_nulls_has_any_type():
    mmbits.build("f", ["a"])
    for keys in pd.Series([np.nan] * 2), pa.nulls(2), pl.Series([None] * 2):
        assert mmbits.open("f").has_many(keys, skip_nulls=True).tolist() == [False] * 2
        with pytest.raises(mmbits.NullKeyError, match="row 0"):
            mmbits.open("f").has_many(keys)


@pytest.mark.parametrize("null", [None, float("nan"), pd.NA, pd.NaT])
def test_one_null_is_both_a_type_error_and_a_value_error(null):
    with mmbits.create("f") as seen:
        for call in seen.add, seen.__contains__, lambda key: seen.update(["a", key]):
            with pytest.raises(TypeError, match="null") as caught:
                call(null)
            assert isinstance(caught.value, ValueError)
