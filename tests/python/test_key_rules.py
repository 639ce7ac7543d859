"""The rules uint and host, and UUIDs and blocks of one address."""

import filecmp
import uuid

import mmbits
import numpy as np
import pyarrow as pa
import pytest
from mmbits import ring as rings

TOP = 2**64 - 1
UNSIGNED = [0, 7, 2**63 - 1, 2**63, TOP]


@pytest.mark.parametrize(
    "keys",
    [
        UNSIGNED,
        list(np.array(UNSIGNED, "u8")),
        np.array(UNSIGNED, "u8"),
        np.array(UNSIGNED, ">u8"),
        np.repeat(np.array(UNSIGNED, "u8"), 2)[::2],
        pa.array(UNSIGNED, pa.uint64()),
    ],
)
def test_unsigned_integers_are_the_keys_that_their_digits_are(keys):
    mmbits.build("texts", map(str, UNSIGNED), key_rule="uint", fpr=1e-9)
    mmbits.build("numbers", keys, key_rule="uint", fpr=1e-9)
    assert filecmp.cmp("texts", "numbers", shallow=False)
    found = mmbits.open("texts")
    assert found.params.key_rule == "uint"
    assert found.has_many(keys).tolist() == [True] * len(UNSIGNED)
    assert (TOP in found, TOP - 1 in found) == (True, False)

    rings.create("ring", [f"node-{n}" for n in range(20)], key_rule="uint")
    ring = mmbits.open_ring("ring")
    owners = [ring.locate(str(key)) for key in UNSIGNED]
    assert list(ring.locate_many(keys)) == [ring.locate(key) for key in UNSIGNED] == owners


@pytest.mark.parametrize(
    "keys",
    [
        [7, -1],
        [7, 2**64],
        [7, -(2**63) - 1],
        np.array([7, -1], "i8"),
        np.array([7, -1], "i1"),
        pa.array([7, -1], pa.int32()),
    ],
)
def test_uint_refuses_what_has_the_bits_of_a_member(keys):
    with mmbits.create("set", kind="counting", key_rule="uint", capacity=100) as held:
        held.add(TOP)
        for call in held.has_many, held.update, held.difference_update:
            with pytest.raises(mmbits.InvalidKeyError, match="from 0 to 2"):
                call(keys)
        with pytest.raises(mmbits.InvalidKeyError, match="from 0 to 2"):
            held.discard(-1)
        assert TOP in held


@pytest.mark.parametrize("keys", [[TOP], np.array([TOP], "u8"), pa.array([TOP], pa.uint64())])
def test_int_refuses_the_unsigned_twin_of_a_member_and_names_uint(keys):
    mmbits.build("set", [-1], key_rule="int")
    with pytest.raises(mmbits.InvalidKeyError, match='key_rule="uint"'):
        mmbits.open("set").has_many(keys)


def test_a_bitmap_of_uint_keys_ends_below_two_to_the_63():
    span = range(2**63 - 10, 2**63)
    with mmbits.create("set", kind="bitmap", key_rule="uint", span=span) as held:
        held.add(2**63 - 1)
        with pytest.raises(mmbits.Error, match=f"{TOP} is outside the span"):
            held.add(TOP)
        assert held.has_many([2**63 - 1, 2**63, TOP]) == [True, False, False]
        assert list(held) == [2**63 - 1]
    with pytest.raises(mmbits.ArgumentError, match="span of uint keys"):
        mmbits.create("other", kind="bitmap", key_rule="uint", span=range(-1, 5))


def test_hosts_are_folded_and_never_converted():
    mmbits.build("set", ["Ads.Example.", "xn--bcher-kva.example"], key_rule="host", fpr=1e-9)
    found = mmbits.open("set")
    assert found.params.key_rule == "host"
    asked = ["ads.example", b"XN--BCHER-KVA.example.", "www.ads.example"]
    assert found.has_many(asked) == [True, True, False]
    for key, cause in ("bücher.example", "punycode"), ("https://ads.example/", "URL"):
        with pytest.raises(mmbits.InvalidKeyError, match=cause):
            found.has_many([key])


def test_a_uuid_and_a_block_of_one_are_their_plain_spellings():
    key = uuid.UUID(int=0xABCDEF << 70)
    mmbits.build("uuids", [str(key)], key_rule="hex")
    assert key.hex in mmbits.open("uuids")
    mmbits.build("addresses", ["192.0.2.1/32"], key_rule="ip")
    assert "192.0.2.1" in mmbits.open("addresses")
