"""How exact sets look from Python. The test_exact_*.py files check what they hold."""

import os
import pickle
from ipaddress import ip_address, ip_interface, ip_network
from pathlib import Path

import mmbits
import numpy as np
import pyarrow as pa
import pytest
from mmbits import AddressRange
from models import built, same


def test_domain_keys_imply_an_exact_set():
    mmbits.build("set", ["ads.example"], key_rule="domain")
    assert mmbits.info("set").params == mmbits.Params(kind="exact", key_rule="domain")
    with pytest.raises(mmbits.ArgumentError, match="only an exact set"):
        mmbits.build("filter", ["ads.example"], kind="bloom", key_rule="domain")


def test_columns_build_and_match():
    values = [0, 1, 2**63, 2**64 - 1]
    matches = [range(2), range(2), range(2**63, 2**63 + 1), range(2**64 - 1, 2**64)]
    built("set", values, key_rule="uint")
    for column in np.array(values, "u8"), pa.chunked_array([values[:1], values[1:]], pa.uint64()):
        assert same("set", built("column", column, key_rule="uint"))
        assert mmbits.open("set").which_many(column) == matches
    mmbits.build("domains", pa.array(["a.example"]), key_rule="domain")
    asked = pa.array(["www.A.example", "example"] * 3000)
    assert mmbits.open("domains").which_many(asked) == ["a.example", None] * 3000


def test_a_count_that_len_cannot_hold():
    with mmbits.open(built("set", ["::/0", "0.0.0.0/0"], key_rule="ip")) as everything:
        assert everything and everything.count == everything.info().count == 2**128
        for call in len, list:
            with pytest.raises(OverflowError, match=f"{2**128}.*attribute count"):
                call(everything)
    assert len(mmbits.open(built("set", range(1, 2**63), key_rule="uint"))) == 2**63 - 1


def test_a_range_or_network_is_stored_whole():
    built("set", range(2**62, -(2**62), -1), key_rule="int")
    assert list(mmbits.open("set").ranges()) == [range(1 - 2**62, 2**62 + 1)]
    assert list(mmbits.open(built("set", range(0, 9, 4), key_rule="int"))) == [0, 4, 8]
    assert list(mmbits.open(built("set", [np.int8(7), range(2)], key_rule="int"))) == [0, 1, 7]
    assert not mmbits.open(built("set", range(0), key_rule="int"))
    network = ip_network("2001:db8::/32")
    with mmbits.open(built("set", network, key_rule="ip")) as found:
        assert list(found.networks()) == [network]
        assert same("set", built("other", found.which(network[9]), key_rule="ip"))


@pytest.mark.parametrize(
    ("key", "rule", "error", "cause"),
    [
        (range(0, 9, 2), "int", mmbits.InvalidKeyError, "has gaps"),
        (range(5, 5), "int", mmbits.InvalidKeyError, "is empty"),
        (range(-1, 5), "uint", mmbits.InvalidKeyError, "-1-4"),
        (range(2**63 + 1), "int", mmbits.InvalidKeyError, "64-bit"),
        (range(2**999), "uint", mmbits.InvalidKeyError, "64-bit"),
        (range(2**32 + 1), "ip", mmbits.InvalidKeyError, "4294967296"),
        (range(5), "text", TypeError, "int, uint or ip"),
        (ip_address("::1"), "text", TypeError, 'key_rule="ip"'),
        (ip_address("fe80::1%eth0"), "ip", mmbits.InvalidKeyError, "eth0"),
        (ip_interface("10.1.2.3/8"), "ip", TypeError, ".ip or .network"),
        (AddressRange(ip_address(1), ip_address("::2")), "ip", mmbits.InvalidKeyError, "IPv6"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_would_stand_for_other_keys_is_refused(key, rule, error, cause):
    with pytest.raises(error, match=cause):
        built("set", [key], key_rule=rule)
    assert not os.listdir()
    with pytest.raises((TypeError, mmbits.InvalidKeyError)):
        assert key in mmbits.open(built("set", [], key_rule=rule))


@pytest.mark.parametrize("kind", ["exact", "bitmap", "bloom"])
def test_every_kind_takes_addresses(kind):
    address = ip_address("192.0.2.1")
    mmbits.build("set", [address], kind=kind, key_rule="ip")
    with mmbits.open("set") as found:
        assert address in found and ip_address("::1") not in found
        assert found.has_many([str(address), address + 1]) == [True, False]
        with pytest.raises(mmbits.InvalidKeyError, match="not one key"):
            assert ip_network("192.0.2.0/24") in found


def test_what_a_set_cannot_list_is_a_type_error():
    mmbits.build("filter", [1], key_rule="int")
    with pytest.raises(TypeError, match="filter"):
        mmbits.open("filter").ranges()
    with pytest.raises(mmbits.ArgumentError, match="filter"):
        mmbits.open("filter").which(1)
    with pytest.raises(TypeError, match="not text"):
        mmbits.open(built("text", ["a"])).ranges()
    with pytest.raises(TypeError, match="not int"):
        mmbits.open(built("numbers", [1], key_rule="int")).networks()


def test_a_change_names_the_merge_that_does_it():
    with mmbits.open(built("set", ["a"])) as found:
        one_key = [found.add, found.test_and_add, found.discard]
        for call in [*one_key, found.update, found.test_and_add_many, found.difference_update]:
            with pytest.raises(mmbits.ArgumentError, match="merge.*union adds.*difference removes"):
                call("a" if call in one_key else ["a"])
    with pytest.raises(mmbits.ArgumentError, match="union"):
        mmbits.open("set", write=True)
    with pytest.raises(mmbits.ArgumentError, match="exact set"):
        mmbits.create("new", kind="exact")


def test_sets_of_other_rules_do_not_merge():
    built("set", ["a"])
    mmbits.build("filter", ["a"])
    for other in (
        built("bytes", ["a"], key_rule="bytes"),
        built("case", ["a"], ignore_case=True),
        "filter",
    ):
        with pytest.raises(mmbits.MismatchError):
            mmbits.merge("merged", ["set", other])
        with pytest.raises(mmbits.MismatchError):
            mmbits.merge_counts([other, "set"])


def test_the_counts_of_filters_are_estimates():
    for path, start in ("a", 0), ("b", 5000):
        mmbits.build(path, range(start, start + 10_000), key_rule="int", capacity=10_000)
    counts = mmbits.merge_counts(["a", "b"])
    assert [*counts.inputs, counts.result] == pytest.approx([10_000, 10_000, 15_000], rel=0.03)


@pytest.mark.parametrize("follow", [False, True])
def test_closing_a_set_ends_its_iterations(follow):
    found = mmbits.open(built("set", range(0, 10_000, 2), key_rule="int"), follow=follow)
    iterations = [iter(found), found.ranges(), iter(found), iter(found)]
    assert [next(each) for each in iterations] == [0, range(1), 0, 0]
    del iterations[2]
    found.close()
    for each in iterations:
        with pytest.raises(ValueError, match="closed"):
            list(each)


def test_a_follower_moves_to_a_good_file_and_an_iteration_stays(caplog):
    old = range(0, 10_000, 2)
    with mmbits.open(built("set", old, key_rule="int"), follow=True) as found:
        members = iter(found)
        assert next(members) == 0
        built("set", [1], key_rule="int")
        found.refresh()
        assert 1 in found and "1" in found and found.has_many([0, 1]) == [False, True]
        assert (list(found), found.which(1), found.info().count) == ([1], range(1, 2), 1)
        assert list(members) == list(old[1:])

        copy = pickle.loads(pickle.dumps(found))
        Path("bad").write_bytes(Path("set").read_bytes()[:-1])
        os.replace("bad", "set")
        found.refresh()
        assert 1 in found and "truncated" in caplog.text

        mmbits.build("set", [2], kind="bitmap", force=True)
        while 2 not in copy:
            pass


def test_what_a_follower_refuses():
    built("set", ["a"])
    with pytest.raises(mmbits.ArgumentError, match="cannot be written"):
        mmbits.open("set", follow=True, write=True)
    with pytest.raises(mmbits.MismatchError, match="text keys"):
        mmbits.open("set", follow=True, key_rule="int")
    with pytest.raises(FileNotFoundError):
        mmbits.open("missing", follow=True)
    with pytest.raises(mmbits.ArgumentError, match="follow=True"):
        mmbits.open("set").refresh()
