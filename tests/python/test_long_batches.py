"""A batch that is shared among threads is answered as by one."""

import mmbits
import numpy as np
import pyarrow as pa
import pytest

ROWS = 200_001


@pytest.mark.parametrize("threads", [None, 1, 3, 100])
def test_integers_digests_and_nulls(threads):
    ids = np.random.default_rng(1).integers(0, 2**63, ROWS)
    held, null = ids % 3 == 0, ids % 7 == 0
    known = mmbits.build_in_memory(ids[held], kind="exact", key_rule="int")
    assert np.array_equal(known.has_many(ids, threads=threads), held)
    found = known.has_many(pa.array(ids, mask=null), skip_nulls=True, threads=threads)
    assert np.array_equal(found, held & ~null)

    digests = pa.Array.from_buffers(pa.binary(16), ROWS, [None, pa.py_buffer(ids.repeat(2))])
    known = mmbits.build_in_memory(digests.filter(held), kind="exact", key_rule="hex")
    assert np.array_equal(known.has_many(digests, threads=threads), held)


@pytest.mark.parametrize("first", [5, 100_000, ROWS - 2])
def test_the_first_bad_row_is_the_one_reported(first):
    known = mmbits.build_in_memory([1], kind="exact", key_rule="uint")
    ids = np.ones(ROWS, np.int64)
    ids[[first, -1]] = -1
    for keys, error in (ids, mmbits.Error), (pa.array(ids, mask=ids < 0), mmbits.NullKeyError):
        with pytest.raises(error) as raised:
            known.has_many(keys, threads=4)
        assert raised.value.index == first
