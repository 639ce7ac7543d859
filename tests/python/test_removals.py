"""Removals that would make members go missing, or leave a value in."""

import mmbits
import numpy as np
import pytest

MEMBERS = np.arange(100_000)
OTHERS = np.arange(100_000, 200_000)


@pytest.fixture
def counting():
    mmbits.build("f", MEMBERS, kind="counting", key_rule="int")
    with mmbits.open("f", write=True) as opened:
        yield opened


@pytest.mark.parametrize("spell", [int, str])
def test_a_list_of_non_members_costs_a_counting_filter_no_member(counting, spell):
    with pytest.raises(mmbits.AbsentKeyError, match="100000") as caught:
        counting.difference_update(map(spell, [0, 1, *OTHERS]))
    assert caught.value.index == 2
    with pytest.raises(mmbits.AbsentKeyError, match="100000"):
        for key in OTHERS:
            counting.discard(spell(key))
    assert np.flatnonzero(~counting.has_many(MEMBERS)).tolist() == [0, 1]


@pytest.mark.parametrize("spell", [int, str])
def test_absent_keys_are_skipped_on_request(counting, spell):
    counting.difference_update(map(spell, [0, OTHERS[0], 1]), skip_absent=True)
    assert np.flatnonzero(~counting.has_many(MEMBERS)).tolist() == [0, 1]


@pytest.mark.parametrize("kind", ["bitmap", "tally"])
def test_an_exact_set_passes_over_absent_values(kind):
    with mmbits.create("f", kind=kind, span=range(10)) as values:
        values.update([1, 2])
        values.discard(5)
        values.difference_update([6, 1, 99])
        assert list(values) == [2]


def test_a_saturated_value_does_not_pass_for_removed():
    with mmbits.create("f", kind="tally", span=range(10)) as tally:
        tally.update([1, 7, 7, 7, 9])
        with pytest.raises(mmbits.SaturatedError, match="'7'"):
            tally.discard(7)
        with pytest.raises(mmbits.SaturatedError) as caught:
            tally.difference_update([1, 7, 9], skip_absent=True)
        assert (caught.value.index, list(tally)) == (1, [7, 9])


@pytest.mark.parametrize("spell", [int, str])
def test_saturated_values_are_skipped_on_request(spell):
    with mmbits.create("f", kind="tally", span=range(5000)) as tally:
        tally.update([*range(5000), *[0, 7, 8, 2047, 4999] * 2])
        tally.difference_update(map(spell, range(5000)), skip_saturated=True)
        assert list(tally) == [0, 7, 8, 2047, 4999]
        with pytest.raises(mmbits.InvalidKeyError) as caught:
            tally.difference_update(["7", "1", "8", "x"], skip_saturated=True)
        assert caught.value.index == 3
