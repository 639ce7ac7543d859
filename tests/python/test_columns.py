"""Every form of column gives the keys that a plain list does."""

import ctypes
import datetime
import decimal
import errno
import filecmp
import random
import subprocess
import sys
import tracemalloc
import uuid

import columns
import mmbits
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

# More than two of the native module's slices.
ROWS = 4500


def integers(name):
    limits = np.iinfo(name)
    edges = [int(limits.min), int(limits.max), 0]
    return lambda chance: chance.choice([*edges, *[chance.randint(*edges[:2])] * 30])


def word(chance):
    """On both sides of the 12 bytes that a view holds within it."""
    return "".join(chance.choices("abcé", k=chance.randrange(20)))


def a_uuid(chance):
    return uuid.UUID(int=chance.getrandbits(128))


FAMILIES = [
    ("text", word, columns.text_forms()),
    ("bytes", lambda chance: chance.randbytes(16), columns.binary_forms()),
    ("hex", a_uuid, columns.object_forms() | columns.arrow_forms(pa.uuid())),
    ("int", integers("int64"), columns.object_forms() | columns.polars_forms(pl.Int128)),
    ("uint", integers("uint64"), columns.object_forms() | columns.integer_forms("uint64")),
    *(
        ("int", integers(name), columns.integer_forms(name))
        for name in ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64")
    ),
]
CASES = [
    pytest.param(rule, draw, form, id=f"{rule}-{name}")
    for rule, draw, forms in FAMILIES
    for name, form in forms.items()
]


def listed(keys):
    return sorted({key.hex if isinstance(key, uuid.UUID) else key for key in keys} - {None})


@pytest.mark.parametrize(("rule", "draw", "form"), CASES)
def test_a_column_is_its_list_of_keys(rule, draw, form, request):
    chance = random.Random(request.node.name)
    pool = [draw(chance) for _ in range(300)]
    members = set(pool[::2])
    mmbits.build("members", members, kind="exact", key_rule=rule)
    found = mmbits.open("members")

    whole = chance.choices(pool, k=ROWS)
    holed = [None if row > 2100 and chance.random() < 0.3 else key for row, key in enumerate(whole)]
    for keys in whole, holed, [None] * 3, []:
        skip_nulls = None in keys
        answers = found.has_many(form(keys), skip_nulls=skip_nulls)
        assert answers.tolist() == [key in members for key in keys]
        mmbits.build(
            "f", form(keys), kind="exact", key_rule=rule, skip_nulls=skip_nulls, force=True
        )
        assert sorted(mmbits.open("f")) == listed(keys)

    row = holed.index(None)
    with pytest.raises(mmbits.NullKeyError, match=f"row {row} is null") as caught:
        found.has_many(form(holed))
    assert caught.value.index == row


@pytest.mark.parametrize("form", [pd.Series, pd.Index, pl.Series, pa.array, np.asarray])
def test_an_integer_is_never_wrapped(form):
    large = form(np.array([1] * 3000 + [2**63], "u8"))
    with pytest.raises(mmbits.InvalidKeyError, match='key_rule="uint"') as caught:
        mmbits.build("f", large, key_rule="int")
    assert caught.value.index == 3000
    with pytest.raises(mmbits.InvalidKeyError, match="from 0 to"):
        mmbits.build("f", form(np.array([-1], "i1")), key_rule="uint")
    mmbits.build("f", large, kind="exact", key_rule="uint")
    assert list(mmbits.open("f")) == [1, 2**63]


def test_a_parquet_column_of_many_row_groups():
    chance = random.Random(1)
    words = [word(chance) for _ in range(ROWS)]
    pq.write_table(pa.table({"word": words}), "words.parquet", row_group_size=500)
    mmbits.build("list", words)
    for dictionaries in None, ["word"]:
        column = pq.read_table("words.parquet", read_dictionary=dictionaries)["word"]
        assert column.num_chunks > 1
        mmbits.build("column", column)
        assert filecmp.cmp("list", "column", shallow=False)


def test_a_dictionary_entry_that_no_row_names_is_no_key():
    for column in (
        pa.DictionaryArray.from_arrays([1], ["not a number", "7", None]),
        pd.Categorical(["7"], ["not a number", "7"]),
        pl.Series(["7"], dtype=pl.Enum(["not a number", "7"])),
    ):
        mmbits.build("f", column, kind="bitmap")
        assert list(mmbits.open("f")) == [7]


def test_a_code_beyond_its_dictionary_is_refused():
    column = pa.DictionaryArray.from_arrays([0, 1], ["a"], safe=False)
    with pytest.raises(mmbits.InvalidKeyError, match="dictionary") as caught:
        mmbits.build("f", column, skip_nulls=True)
    assert caught.value.index == 1


@pytest.mark.parametrize("kind", ["bloom", "exact", "static"])
def test_uuids_in_every_form_are_the_commands_keys(kind, command):
    chance = random.Random(2)
    uuids = [a_uuid(chance) for _ in range(ROWS)]
    text = "".join(f"{chance.choice([str(u), str(u).upper(), u.hex])}\n" for u in uuids)
    mmbits.build("like", text.split(), kind=kind, key_rule="hex")
    raw = [u.bytes for u in uuids]
    for keys in uuids, pa.array(raw, pa.uuid()), pa.array(raw, pa.binary(16)):
        mmbits.build("f", keys, kind=kind, key_rule="hex")
        assert filecmp.cmp("f", "like", shallow=False)
    assert command("filter", "f", input=text) == text
    assert uuids[0] in mmbits.open("f")


@pytest.mark.parametrize("rule", ["text", "bytes", "int", "host"])
def test_a_uuid_needs_the_rule_hex(rule):
    key = uuid.UUID(int=5)
    with mmbits.create("f", key_rule=rule, capacity=10) as found:
        for keys in [key], pa.array([key.bytes], pa.uuid()):
            with pytest.raises(TypeError, match='key_rule="hex"'):
                found.update(keys)
        with pytest.raises(TypeError, match='key_rule="hex"'):
            found.add(key)


def test_binary_under_hex_is_never_taken_for_the_wrong_digits():
    def members(keys):
        mmbits.build("f", keys, kind="exact", key_rule="hex")
        return list(mmbits.open("f"))

    sha1 = bytes(range(20))
    assert members(pa.array([sha1], pa.binary(20))) == [sha1.hex()]
    assert members(pa.array([b"c0ffee"], pa.binary(6))) == members([b"c0ffee"]) == ["c0ffee"]
    both = b"0123456789abcdef"
    assert members(pa.array([both], pa.uuid())) == [both.hex()]
    for keys in pa.array([both], pa.binary(16)), [sha1], pl.Series([sha1]):
        with pytest.raises(mmbits.InvalidKeyError, match="hex"):
            members(keys)
    with pytest.raises(TypeError, match="mix"):
        members([uuid.UUID(int=5), 1234])


def test_a_table_is_refused_with_advice():
    rows = {"a": [1], "b": [2]}
    table = pa.table(rows)
    for keys in (
        table,
        table.to_batches()[0],
        table.to_reader(),
        table.to_struct_array(),
        pd.DataFrame(rows),
        pd.MultiIndex.from_arrays([[1], [2]]),
        pl.DataFrame(rows),
        pl.LazyFrame(rows),
    ):
        with pytest.raises(TypeError, match="pick a column"):
            mmbits.build("f", keys, key_rule="int")


@pytest.mark.parametrize("form", [pd.Series, pd.Index, pl.Series, pa.array])
@pytest.mark.parametrize(
    ("value", "name"),
    [
        (1.0, "floats"),
        (True, "bools"),
        (datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC), "dates|timestamps"),
        (datetime.date(2020, 1, 1), "date"),
        (datetime.timedelta(1), "durations"),
        (decimal.Decimal(1), "decimal"),
        ([1], "list"),
    ],
)
def test_other_types_are_refused_by_name(form, value, name):
    with pytest.raises(TypeError, match=name):
        mmbits.build("f", form([value]), key_rule="int", skip_nulls=True)


def test_integers_that_stand_for_something_else_are_refused():
    periods = pd.Series(pd.period_range("2020-01", periods=2, freq="M"))
    for keys, name in [
        (periods, "Period"),
        (pa.array(periods), "pandas.period"),
        (pa.array([1], pa.int8()).cast(pa.bool8()), "arrow.bool8"),
        (pd.Series([1.0], dtype="Float64"), "floats"),
        (pa.chunked_array([], pa.float64()), "floats"),
    ]:
        with pytest.raises(TypeError, match=name):
            mmbits.build("f", keys, key_rule="int")


def test_integers_that_pandas_made_floats_name_the_cause():
    floats = pd.Series([1, None, 3])
    for keys, skip_nulls in (floats, False), (floats, True), (floats.astype("category"), True):
        with pytest.raises(TypeError, match='row 1 is null.*pandas.*"Int64"'):
            mmbits.build("f", keys, key_rule="int", skip_nulls=skip_nulls)


def test_a_column_with_no_chunks_still_checks_the_handle():
    mmbits.build("f", ["a"])
    found = mmbits.open("f")
    assert found.has_many(pa.chunked_array([], pa.string())).tolist() == []
    found.close()
    with pytest.raises(ValueError, match="closed"):
        found.has_many(pa.chunked_array([], pa.string()))


class FailingStream:
    """A column whose second chunk cannot be read."""

    REASON = ctypes.create_string_buffer(b"the disk is gone")
    GET_NEXT = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
    GET_ERROR = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)

    def __arrow_c_stream__(self):
        capsule = pa.chunked_array([[1, 2], [3]]).__arrow_c_stream__()
        pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
            ("PyCapsule_GetPointer", ctypes.pythonapi)
        )
        calls = (ctypes.c_void_p * 3).from_address(pointer_of(capsule, b"arrow_array_stream"))
        steps = iter([self.GET_NEXT(calls[1]), lambda *_: errno.EIO])
        self.callbacks = (
            self.GET_NEXT(lambda *arguments: next(steps)(*arguments)),
            self.GET_ERROR(lambda _: ctypes.addressof(self.REASON)),
        )
        calls[1:] = [ctypes.cast(call, ctypes.c_void_p) for call in self.callbacks]
        return capsule


def test_a_stream_that_fails_has_not_ended():
    with pytest.raises(OSError, match="the disk is gone") as caught:
        mmbits.build("f", FailingStream(), kind="bitmap")
    assert (caught.value.errno, caught.value.index) == (errno.EIO, 2)


def test_columns_make_no_object_for_each_key_and_are_released():
    count = 200_000
    numbers = np.arange(count)
    mmbits.build("f", [1], kind="bitmap")
    found = mmbits.open("f")
    before = pa.total_allocated_bytes()
    strings = pa.array(numbers).cast(pa.string())
    for keys in (
        pd.Series(numbers),
        pd.Series(numbers, dtype="Int64"),
        pd.Series(numbers % 1000, dtype="category"),
        pd.Series(strings, dtype="str"),
        pl.Series(numbers),
        pl.Series(numbers).cast(pl.String),
        pa.chunked_array([strings[:5], strings[5:]]),
        strings.dictionary_encode(),
    ):
        tracemalloc.start()
        assert found.has_many(keys)[1]
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert peak < 4 * count
    with pytest.raises(mmbits.NullKeyError):
        found.has_many(pa.chunked_array([[1], [None], [2]]))
    del strings, keys
    assert pa.total_allocated_bytes() <= before


def test_pandas_and_polars_need_no_pyarrow():
    script = """
import sys
sys.modules["pyarrow"] = None
import mmbits, pandas as pd, polars as pl
mmbits.build("f", pd.Series([1, 3]), kind="bitmap")
for column in (
    pd.Series([1, 2, None], dtype="Int32"),
    pd.Series(["1", "2", None]),
    pd.Series(["1", "2", None], dtype="category"),
    pl.Series([1, 2, None]),
    pl.Series(["1", "2", None], dtype=pl.Categorical),
):
    print(mmbits.open("f").has_many(column, skip_nulls=True).tolist())
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output == "[True, False, False]\n" * 5
