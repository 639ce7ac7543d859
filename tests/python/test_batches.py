import array
import filecmp
import random
import subprocess
import sys
import tracemalloc

import mmbits
import numpy as np
import pyarrow as pa
import pytest
from mmbits import _native
from mmbits._keys import call_in_batches
from mmbits._params import params_to_native

WORDS = [f"wörd-{n}" * (n % 4) for n in range(6000)]


@pytest.fixture
def words():
    mmbits.build("words", WORDS[::2], fpr=1e-9)
    return mmbits.open("words")


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", ">i4", ">u8"])
def test_integer_arrays_of_every_type_and_stride(dtype):
    limits = np.iinfo(dtype)
    low, high = int(limits.min), min(int(limits.max), 2**63 - 1)
    chance = random.Random(1)
    numbers = [low, high] + [chance.randint(low, high) for _ in range(5000)]
    values = np.array(numbers, dtype)
    mmbits.build("from-list", numbers[::3], key_rule="int", fpr=1e-9)
    mmbits.build("from-array", values[::3], key_rule="int", fpr=1e-9)
    assert filecmp.cmp("from-list", "from-array", shallow=False)

    members = set(numbers[::3])
    expected = [number in members for number in numbers]
    found = mmbits.open("from-list")
    assert np.asarray(found.has_many(values)).dtype == bool
    assert found.has_many(values).tolist() == expected
    assert found.has_many(values[::-1]).tolist() == expected[::-1]
    if values.dtype.isnative:
        assert found.has_many(pa.array(values)[5:]).tolist() == expected[5:]


@pytest.mark.parametrize(
    "type", ["string", "large_string", "binary", "large_binary", "string_view", "binary_view"]
)
def test_arrow_arrays_whole_sliced_and_chunked(type, words):
    keys = pa.array(WORDS, getattr(pa, type)())
    expected = [word in words for word in WORDS]
    assert 3000 <= sum(expected) < 6000
    assert words.has_many(keys).tolist() == expected
    assert words.has_many(keys[2501:]).tolist() == expected[2501:]
    assert words.has_many(pa.chunked_array([keys[:7], keys[:0], keys[7:]])).tolist() == expected


def test_other_collections_are_iterated(words):
    for keys in (tuple(WORDS), iter(WORDS), np.array(WORDS), np.array(WORDS, object)):
        assert words.has_many(keys).tolist() == words.has_many(WORDS).tolist()
    for keys in ([], iter([]), pa.array([], pa.string()), pa.array([])):
        assert words.has_many(keys).tolist() == []


def test_arrays_are_not_copied(words):
    mmbits.build("numbers", [1], kind="bitmap")
    count = 300_000
    for found, keys, answer_size in [
        (words, pa.array(["some key"] * count), 1),
        (mmbits.open("numbers"), np.arange(count), 1),
        (mmbits.open("numbers"), array.array("I", range(count)), 10),
    ]:
        tracemalloc.start()
        assert len(found.has_many(keys)) == count
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert peak < (answer_size + 1) * count


def test_a_range_is_not_spelled_out():
    with mmbits.create("f", kind="bitmap", span=range(100_000)) as numbers:
        with pytest.raises(mmbits.Error) as raised:
            numbers.update(range(2**60))
        assert raised.value.index == len(numbers) == 100_000


@pytest.mark.parametrize(
    ("keys", "error"),
    [
        ("123", TypeError),
        (b"123", TypeError),
        (5, TypeError),
        ([1, "2"], TypeError),
        ([None], TypeError),
        ([True], TypeError),
        ([1.0], TypeError),
        (["\udc80"], UnicodeEncodeError),
        (np.array([1.0]), TypeError),
        (np.array([True]), TypeError),
        (np.ones((2, 2), int), TypeError),
        (np.array([2**64 - 1], "u8"), mmbits.InvalidKeyError),
        (np.ma.array([1, 2], mask=[1, 0]), TypeError),
        (pa.array([None, 1]), ValueError),
        (pa.array([None]), ValueError),
        (pa.array([7.0]).dictionary_encode(), TypeError),
        (pa.array([1], pa.date32()), TypeError),
    ],
    ids=lambda value: repr(value)[:20].split(" object")[0],
)
def test_what_is_not_a_batch_of_keys_is_refused(keys, error):
    with mmbits.create("f", key_rule="int", capacity=100) as numbers:
        with pytest.raises(error):
            numbers.update(keys)
        assert not numbers


def test_a_table_is_not_taken_for_the_names_of_its_columns():
    class Frame(dict):
        ndim = 2

    with pytest.raises(TypeError, match="one column"):
        mmbits.build("f", Frame(url=["/a", "/b"]))


def test_numpy_and_arrow_stay_optional():
    script = "import mmbits, sys; mmbits.build('f', ['a']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "mmbits" in loaded and not {"numpy", "pyarrow", "pyspark"} & set(loaded)


@pytest.mark.parametrize("count", [0, 1000, 700_000])
def test_estimators_of_the_parts_give_the_capacity_of_the_whole(count):
    keys = np.arange(count)
    params = params_to_native(mmbits.Params(key_rule="int"))
    whole = _native.Estimator(params)
    for part in (keys[:10], keys[5 : count // 3], keys[count // 4 :], keys[:10]):
        estimator = _native.Estimator(params)
        call_in_batches(estimator.add_many, part)
        whole.absorb(estimator.save())
    mmbits.build("f", keys, key_rule="int")
    assert whole.capacity() == mmbits.info("f").params.capacity

    with pytest.raises(mmbits.MismatchError):
        _native.Estimator(params_to_native(mmbits.Params())).absorb(whole.save())
    with pytest.raises(mmbits.DamagedError):
        whole.absorb(whole.save()[:-1])
