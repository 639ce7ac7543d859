"""Sets in buffers and in memory, and the operators that make them."""

import mmap
import operator
import os
import pickle
import random
import stat
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import mmbits
import numpy as np
import pytest
from pyroaring import BitMap, BitMap64

OPERATORS = [operator.or_, operator.and_, operator.sub, operator.xor]
KINDS = [{"kind": kind} for kind in ("bloom", "counting", "bitmap", "tally", "exact", "static")]
KINDS += [{"kind": "growing"}, {"window": timedelta(days=1)}]


def exact(keys, key_rule="int"):
    return mmbits.build_in_memory(keys, kind="exact", key_rule=key_rule)


@pytest.mark.parametrize("choices", KINDS, ids=str)
def test_every_kind_opens_from_its_bytes(choices):
    mmbits.build("f", range(0, 1000, 2), key_rule="int", **choices)
    data = Path("f").read_bytes()
    with mmbits.open("f") as file:
        expected = file.has_many(range(1000))
        copy = file.to_bytes()
    made = mmbits.build_in_memory(range(0, 1000, 2), key_rule="int", **choices)
    unaligned = memoryview(b"x" + data)[1:]
    for opened in made, *map(mmbits.open_buffer, [data, bytearray(data), unaligned, copy]):
        assert opened.has_many(range(1000)) == expected
        assert opened.verify() == "sealed"
        assert pickle.loads(pickle.dumps(opened)).has_many(range(1000)) == expected
        with pytest.raises(mmbits.ArgumentError):
            opened.add(1)


def test_a_buffer_is_held_and_not_copied_until_the_set_is_closed():
    data = bytearray(exact(["a"], "text").to_bytes())
    opened = mmbits.open_buffer(data)
    assert repr(opened) == "<mmbits.Set in memory, exact>"
    with pytest.raises(BufferError):
        data.clear()
    data[:512] = bytes(512)
    with pytest.raises(mmbits.ReplacedError):
        assert "a" in opened
    opened.close()
    data.clear()


def test_bad_bytes_are_refused_and_let_go():
    data = exact(range(0, 10**6, 97)).to_bytes()
    for bad, error in (
        (b"", mmbits.FormatError),
        (b"<html>", mmbits.FormatError),
        (data[:-1], mmbits.DamagedError),
        (data + b"\n", mmbits.DamagedError),
    ):
        held = bytearray(bad)
        with pytest.raises(error):
            mmbits.open_buffer(held)
        held.extend(b"free")
    with pytest.raises(mmbits.MismatchError):
        mmbits.open_buffer(data, key_rule="ip")
    with pytest.raises(TypeError):
        mmbits.open_buffer("a path")
    flipped = bytearray(data)
    flipped[-2000] ^= 1
    with pytest.raises(mmbits.DamagedError):
        mmbits.open_buffer(flipped).to_numpy()


@pytest.mark.parametrize("offset", [0, 5, 4104])
def test_a_set_inside_another_file(offset):
    data = exact([3, 5]).to_bytes()
    Path("outer").write_bytes(bytes(offset) + data + b"trailer")
    with open("outer", "rb") as file:
        opened = mmbits.open_fd(file, offset, len(data))
        with pytest.raises(mmbits.DamagedError, match="too long"):
            mmbits.open_fd(file.fileno(), offset)
        mapped = memoryview(mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ))
    assert list(opened) == list(mmbits.open_buffer(mapped[offset:][: len(data)])) == [3, 5]


@pytest.mark.parametrize("key_rule", ["int", "uint", "text"])
@pytest.mark.parametrize("span", [3000, 10**6, 2**62])
def test_operators_agree_with_pythons_sets(key_rule, span):
    chance = random.Random(span)
    pool = [chance.randrange(span) for _ in range(3000)]
    pool = list(map(str, pool)) if key_rule == "text" else pool
    models = [set(chance.sample(pool, size)) for size in (2000, 1500, 40)]
    a, b, c = (exact(sorted(model), key_rule) for model in models)
    for first in OPERATORS:
        for second in OPERATORS:
            result = second(first(a, b), c)
            expected = second(first(*models[:2]), models[2])
            assert list(result) == sorted(expected)
            assert result.has_many(pool) == [key in expected for key in pool]
            assert result.to_bytes() == exact(list(expected), key_rule).to_bytes()
    for name in "union", "intersection", "difference":
        expected = getattr(set, name)(*models)
        assert set(getattr(a, name)(b, c)) == expected
        assert getattr(a, f"{name}_count")(b, c) == len(expected)


def test_addresses_and_domains_subtract():
    left = exact(["10.0.0.0/8", "::/0"], "ip") - exact(["10.128.0.0/9", "8000::/1"], "ip")
    assert [str(block) for block in left.networks()] == ["10.0.0.0/9", "::/1"]
    assert left.union_count(left) == left.count > 2**126
    ads = exact(["ads.example"], "domain") - exact(["good.ads.example"], "domain")
    assert ads.has_many(["x.ads.example", "x.good.ads.example"]) == [True, False]


def test_a_result_outlives_its_inputs_and_saves_as_a_merge_would():
    mmbits.build("a", range(10), kind="exact", key_rule="int")
    mmbits.build("b", range(5, 20), kind="bitmap")
    with mmbits.open("a", follow=True) as a, mmbits.open("b", write=True) as b:
        both = a & b
        b.add(0)
    assert list(both) == [5, 6, 7, 8, 9]
    both.save("a")
    assert Path("a").read_bytes() == exact(range(5, 10)).to_bytes()
    with pytest.raises(mmbits.ExistsError):
        both.save("b")
    both.save("b", force=True)
    with pytest.raises(ValueError, match="closed"):
        both & a


def test_a_saved_result_is_as_private_as_its_inputs():
    usual = os.umask(0o022)
    try:
        for name, mode in ("public", 0o644), ("team", 0o640), ("secret", 0o600):
            mmbits.build(name, [1], kind="exact", key_rule="int")
            os.chmod(name, mode)
            with mmbits.open("public") as public, mmbits.open(name) as other:
                ((public | other) & public).save(f"{name}.merged")
                other.save(f"{name}.copy")
            Path("list").write_text("1\n")
            os.chmod("list", mode)
            with open("list") as lines:
                exact(lines).save(f"{name}.built")
            with open(name, "rb") as file:
                mmbits.open_fd(file).save(f"{name}.part")
            for made in "merged", "copy", "built", "part":
                assert stat.S_IMODE(os.stat(f"{name}.{made}").st_mode) == mode, made
    finally:
        os.umask(usual)


def test_what_does_not_combine_says_why():
    numbers = exact([1])
    with pytest.raises(TypeError, match="build_in_memory"):
        numbers & {1}
    with pytest.raises(mmbits.MismatchError, match="int against uint"):
        numbers | exact([1], "uint")
    a, b = (mmbits.build_in_memory(keys, capacity=1000) for keys in (["a", "b"], ["b", "c"]))
    assert (a & b).has_many(["a", "b"]) == [False, True]
    assert mmbits.merge_counts([a, b], "union") == ([2, 2], 3)
    with pytest.raises(mmbits.ArgumentError):
        a - b
    with pytest.raises(TypeError, match="merge_counts"):
        a.intersection_count(b)


def test_an_operator_in_place_never_seems_to_change_a_file():
    total = exact([1])
    total |= exact([2])
    assert list(total) == [1, 2]
    with mmbits.create("live", kind="bitmap") as live, pytest.raises(TypeError, match="update"):
        live |= total


def test_threads_share_the_inputs():
    a, b = exact(np.arange(0, 10**6, 30)), exact(np.arange(0, 10**6, 70))
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: len(a & b), range(40))) == {len(range(0, 10**6, 210))}


@pytest.mark.parametrize("span", [1, 10**5, 2**32, 2**64])
def test_roaring_goes_both_ways(span):
    chance = random.Random(span)
    members = sorted({chance.randrange(span) for _ in range(20000)})
    bitmap, write = (BitMap64, "to_roaring64") if span > 2**32 else (BitMap, "to_roaring")
    ours = mmbits.from_roaring(bitmap(members).serialize())
    assert list(ours) == members
    assert ours.params.key_rule == ("uint" if span > 2**32 else "int")
    assert list(bitmap.deserialize(getattr(ours, write)())) == members


def test_what_roaring_cannot_hold_is_refused():
    with pytest.raises(mmbits.RangeError, match="roaring64"):
        exact([2**32]).to_roaring()
    with pytest.raises(mmbits.RangeError):
        exact([-1]).to_roaring64()
    with pytest.raises(mmbits.DamagedError):
        mmbits.from_roaring(BitMap(range(0, 999, 3)).serialize()[:-1])
    assert list(mmbits.from_roaring(BitMap([1]).serialize(), key_rule="ip")) == ["0.0.0.1"]


def test_numpy_sees_the_members_and_a_set_gives_keys():
    numbers = exact([1, 2])
    assert np.isin([1, 2, 9], numbers).tolist() == [True, True, False]
    assert list(exact([2, 3]).has_many(numbers)) == [False, True]
    assert list(exact(exact(["::1", "1.2.3.4"], "ip"), "ip")) == ["1.2.3.4", "::1"]
    with pytest.raises(TypeError):
        np.isin([1], mmbits.build_in_memory([1], key_rule="int"))
