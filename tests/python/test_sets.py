import errno
import filecmp
import json
import os
from pathlib import Path

import mmbits
import pyarrow as pa
import pytest
from mmbits._errors import from_status
from mmbits._keys import call_in_batches


def same(a, b):
    return filecmp.cmp(a, b, shallow=False)


def test_real_data_gives_the_commands_bytes(data, command):
    domains = data / "domains_large.txt"
    command("build", "-o", "domains.theirs", domains)
    with domains.open() as lines:
        mmbits.build("domains.ours", lines)
    assert same("domains.ours", "domains.theirs")

    blocks = data / "amazon_ipv4.cidr"
    command("build", "--bitmap", "--keys", "ip", "-o", "blocks.theirs", blocks)
    mmbits.build("blocks.ours", blocks.read_bytes().split(), kind="bitmap", key_rule="ip")
    assert same("blocks.ours", "blocks.theirs")
    assert mmbits.info("blocks.ours").count == 101_845_892

    census = data / "census1881.csv68.txt"
    command("build", "--bitmap", "--field", "all", "--delimiter", ",", "-o", "ids.theirs", census)
    mmbits.build("ids.ours", map(int, census.read_text().split(",")), kind="bitmap")
    assert same("ids.ours", "ids.theirs")


def test_every_parameter_reaches_the_file(command):
    options = ["--counting", "--ignore-case", "--capacity", "1e4", "--fpr", "1e-5", "--seed", 9]
    command("build", "-o", "theirs", *options, "-e", "a")
    mmbits.build("ours", ["A"], kind="counting", ignore_case=True, capacity=1e4, fpr=1e-5, seed=9)
    assert same("ours", "theirs")

    info = mmbits.info("ours")
    facts = json.loads(command("info", "--json", "ours"))
    for name in ("state", "bits", "count", "hash_count", "format_version"):
        assert getattr(info, name) == facts[name]
    mmbits.build("like", ["a"], like=info.params)
    assert same("like", "theirs")


def test_a_bitmap_acts_as_a_set_of_integers():
    with mmbits.create("b", kind="bitmap", span=range(-10, 10**6)) as bitmap:
        assert not bitmap
        bitmap.add(-10)
        bitmap.update(range(5000))
        bitmap.discard(7)
        bitmap.difference_update([8, 9, 10**5])
        assert (bitmap.test_and_add("0012"), bitmap.test_and_add(999_999)) == (True, False)
        assert bitmap.test_and_add_many([7, 7, 1]).tolist() == [False, True, True]
        bitmap.sync()
        assert bitmap.info().state == "live"
        assert list(bitmap) == [-10, *range(8), *range(10, 5000), 999_999]
        assert len(bitmap) == 5000
        assert 7 in bitmap and "7" in bitmap and 8 not in bitmap and 2**40 not in bitmap
    assert bitmap.closed
    assert mmbits.open("b").verify() == "sealed"


def test_iteration_reaches_the_ends_and_spells_addresses():
    top = 2**63 - 1
    mmbits.build("top", [top, top - 2], kind="tally", span=range(top - 5, top + 1))
    assert list(mmbits.open("top")) == [top - 2, top]
    mmbits.build("ip", ["0.0.1.0/31", "::ffff:0.1.2.3"], kind="bitmap", key_rule="ip")
    assert list(mmbits.open("ip")) == ["0.0.1.0", "0.0.1.1", "0.1.2.3"]


def test_a_filter_takes_str_and_bytes_alike_and_cannot_list_them():
    mmbits.build("f", ["é", b"plain"], fpr=1e-9)
    with mmbits.open("f") as found:
        assert found and "é".encode() in found and " plain\n" in found and "e" not in found
        for call in (len, iter):
            with pytest.raises(TypeError, match="filter"):
                call(found)
        with pytest.raises(mmbits.ArgumentError, match="need int, uint or ip"):
            assert 1 in found
        with pytest.raises(mmbits.ArgumentError):
            found.add("read-only")


@pytest.mark.parametrize(
    ("operation", "expected"),
    [("union", [1, 2, 3]), ("intersect", [2]), ("diff", [1]), ("xor", [1, 3])],
)
def test_merge(operation, expected):
    mmbits.build("a", [1, 2], kind="bitmap")
    mmbits.build("b", [2, 3], kind="bitmap")
    mmbits.merge(Path("c"), ["a", b"b"], operation)
    assert list(mmbits.open("c")) == expected


def test_an_intersection_of_filters_has_no_count():
    mmbits.build("a", range(10_000), key_rule="int", capacity=10_000)
    mmbits.build("b", range(10_000, 20_000), key_rule="int", capacity=10_000)
    mmbits.merge("both", ["a", "b"], "intersect")
    built, both = mmbits.info("a"), mmbits.info("both")
    assert built.count == built.count_by_fill == pytest.approx(10_000, rel=0.02)
    assert both.count is None and 0 < both.count_by_fill < 10_000


def test_errors_carry_the_librarys_message():
    Path("text").write_text("hello")
    mmbits.build("a", ["x"])
    mmbits.build("b", ["x"], seed=1)
    Path("half").write_bytes(Path("a").read_bytes()[:5000])
    for error, pattern, call in [
        (FileNotFoundError, "missing: No such file", lambda: mmbits.open("missing")),
        (mmbits.FormatError, "text: not an mmbits file", lambda: mmbits.open("text")),
        (mmbits.DamagedError, "truncated", lambda: mmbits.open("half")),
        (FileExistsError, "already exists", lambda: mmbits.create("a", capacity=9)),
        (mmbits.ExistsError, "not replaced", lambda: mmbits.build("a", [])),
        (mmbits.MismatchError, "seed", lambda: mmbits.merge("c", ["a", "b"])),
        (
            mmbits.FullError,
            "full",
            lambda: mmbits.build("c", range(10**5), key_rule="int", capacity=9),
        ),
        (mmbits.RangeError, "outside the span", lambda: mmbits.build("c", [-1], kind="bitmap")),
        (mmbits.InvalidKeyError, "64-bit", lambda: mmbits.build("c", [2**64 - 1], key_rule="int")),
        (ValueError, "null byte", lambda: mmbits.open("a\0b")),
    ]:
        with pytest.raises(error, match=pattern):
            call()
    assert sorted(os.listdir()) == ["a", "b", "half", "text"]


@pytest.mark.parametrize(
    "params",
    [
        {"capacity": 0},
        {"capacity": 1e30},
        {"capacity": 1.5},
        {"fpr": 0},
        {"fpr": 0.5},
        {"capacity": "1M"},
        {"fpr": "1%"},
        {"fpr": float("nan")},
        {"seed": -1},
        {"kind": "cuckoo"},
        {"span": range(0), "kind": "bitmap"},
        {"span": range(0, 10, 2), "kind": "bitmap"},
        {"span": range(2**64), "kind": "bitmap"},
        {"span": (0, 10), "kind": "bitmap"},
        {"like": "other.mmb"},
        {"memory": -1},
        {"threads": 1.5},
        {"timeout": "1s"},
        {"capacty": 5},
    ],
    ids=str,
)
def test_bad_parameters_are_refused_by_name(params):
    name = next(iter(params)).replace("fpr", "fpr|error rate")
    with pytest.raises((mmbits.ArgumentError, TypeError), match=name):
        mmbits.build("f", ["1"], **params)
    assert not os.listdir()


def test_a_build_that_raises_keeps_the_old_file():
    mmbits.build("f", ["old"])
    with pytest.raises(ZeroDivisionError):
        mmbits.build("f", (str(1 // n) for n in (1, 0)))
    assert "old" in mmbits.open("f")


@pytest.mark.parametrize("temp_dir", [None, "sets"])
def test_a_build_spills_after_a_change_of_folder(temp_dir):
    os.mkdir("sets")
    with mmbits.Builder("sets/f", key_rule="int", memory=16 << 20, temp_dir=temp_dir) as builder:
        os.chdir("sets")
        builder.update(range(2 * 10**6))
    assert os.listdir() == ["f"] and 1_999_999 in mmbits.open("f")


def test_a_batch_that_fails_says_where_and_which_keys_were_new():
    keys = [str(n % 70_000) for n in range(80_000)] + ["x", "99999"]
    with mmbits.create("b", kind="bitmap") as bitmap:
        with pytest.raises(mmbits.InvalidKeyError, match="'x'") as caught:
            bitmap.test_and_add_many(iter(keys))
        assert caught.value.index == 80_000
        assert caught.value.answers == bytes(70_000) + b"\1" * 10_000
        assert len(bitmap) == 70_000


@pytest.mark.parametrize(
    ("keys", "error"),
    [
        (iter([*range(70_000), None]), TypeError),
        ((n + 0 // (70_000 - n) for n in range(80_000)), ZeroDivisionError),
        (pa.chunked_array([range(10), [None]], pa.int64()), ValueError),
    ],
    ids=["type", "iterable", "null"],
)
def test_any_exception_from_a_batch_has_the_answers_so_far(keys, error):
    with mmbits.create("b", kind="bitmap") as bitmap:
        bitmap.add(0)
        with pytest.raises(error) as caught:
            bitmap.test_and_add_many(keys)
        assert caught.value.index == len(bitmap) > 1
        assert caught.value.answers == b"\1" + bytes(len(bitmap) - 1)


def test_a_failed_system_call_has_the_answers_so_far():
    def fill_the_disk(batch, skip_nulls, progress):
        progress.append((2, bytearray(b"\1\0")))
        raise from_status(5, errno.ENOSPC, "f: no space")

    with pytest.raises(OSError) as caught:
        call_in_batches(fill_the_disk, ["a", "b", "c"])
    error = caught.value
    assert (error.errno, error.index, error.answers) == (errno.ENOSPC, 2, b"\1\0")


def test_max_change_guards_a_set_against_a_far_smaller_one():
    mmbits.build("set", range(0, 4000, 2), kind="bitmap")
    with pytest.raises(mmbits.ExistsError, match="has 2000 ranges and the new set only 1,"):
        mmbits.build("set", [1], kind="bitmap", max_change=10)
    for factor in (0, 0.5, float("nan"), "10"):
        with pytest.raises(mmbits.ArgumentError, match="max_change"):
            mmbits.build("set", [1], kind="bitmap", max_change=factor)
    assert len(mmbits.open("set")) == 2000
    mmbits.build("set", [1], kind="bitmap")
    assert len(mmbits.open("set")) == 1
