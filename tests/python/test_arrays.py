"""A set's members as an array of NumPy or Arrow."""

import filecmp
import random
import subprocess
import sys
import tracemalloc
from ipaddress import IPv4Address

import mmbits
import numpy as np
import pyarrow as pa
import pytest
from mmbits import _arrays


def check_round_trip(found):
    for array in found.to_numpy(), found.to_arrow():
        mmbits.build("again", array, like=found.params, force=True)
        assert filecmp.cmp("f", "again", shallow=False)


@pytest.mark.parametrize("count", [0, 1, 40_000])
@pytest.mark.parametrize(
    ("kind", "rule", "values", "dtype"),
    [
        ("exact", "int", range(-(2**63), 2**63), "int64"),
        ("exact", "uint", range(2**64), "uint64"),
        ("exact", "ip", range(2**32), "uint32"),
        ("bitmap", "int", range(-1000, 99_000), "int64"),
        ("bitmap", "ip", range(2**32 - 10**5, 2**32), "uint32"),
        ("tally", "uint", range(10**5), "uint64"),
    ],
)
def test_integers(kind, rule, values, dtype, count):
    chance = random.Random(count)
    members = {chance.randrange(values.start, values.stop) for _ in range(count)}
    if count > 1:
        members |= {values.start, *values[-5000:]}
    span = {} if kind == "exact" else {"span": values}
    mmbits.build("f", members, kind=kind, key_rule=rule, **span)
    found = mmbits.open("f")
    array, column = found.to_numpy(), found.to_arrow()
    assert (array.dtype, column.type) == (np.dtype(dtype), pa.type_for_alias(dtype))
    assert array.tolist() == column.to_pylist() == sorted(members)
    assert array.flags.writeable and array.flags.aligned
    check_round_trip(found)


def label(chance):
    return "".join(chance.choices("ab-", k=chance.randrange(1, 5)))


def name(chance):
    return ".".join(label(chance) for _ in range(chance.randrange(2, 5)))


@pytest.mark.parametrize("count", [0, 5000])
@pytest.mark.parametrize(
    ("rule", "draw", "type"),
    [
        ("text", lambda c: "".join(c.choices("aé€", k=c.randrange(12))), pa.large_string()),
        ("bytes", lambda c: c.randbytes(c.randrange(40)), pa.large_binary()),
        ("hex", lambda c: c.randbytes(16).hex().upper(), pa.large_string()),
        ("host", name, pa.large_string()),
        ("domain", lambda c: c.choice("++-") + name(c), pa.large_string()),
    ],
)
def test_strings(rule, draw, type, count):
    chance = random.Random(count)
    mmbits.build("f", [draw(chance) for _ in range(count)], kind="exact", key_rule=rule)
    found = mmbits.open("f")
    array, column = found.to_numpy(), found.to_arrow()
    column.validate(full=True)
    assert (array.dtype, column.type, len(column)) == (object, type, len(found))
    assert array.tolist() == column.to_pylist() == list(found)
    check_round_trip(found)


def test_text_that_is_not_utf8_stays_binary():
    mmbits.build("f", ["é", b"\xff"], kind="exact")
    found = mmbits.open("f")
    assert found.to_numpy().tolist() == ["é", b"\xff"]
    assert found.to_arrow().equals(pa.array(["é".encode(), b"\xff"], pa.large_binary()))
    check_round_trip(found)


@pytest.mark.parametrize("method", ["to_numpy", "to_arrow"])
@pytest.mark.parametrize(
    ("keys", "params", "error", "message"),
    [
        (["1.2.3.4", "::1"], {"kind": "exact", "key_rule": "ip"}, mmbits.RangeError, "IPv6"),
        (["::/0"], {"kind": "exact", "key_rule": "ip"}, mmbits.RangeError, "IPv6"),
        (range(2**64), {"kind": "exact", "key_rule": "uint"}, MemoryError, r"ranges\(\)"),
        (range(2**45), {"kind": "exact", "key_rule": "int"}, MemoryError, r"ranges\(\)"),
        (["a"], {"kind": "bloom"}, TypeError, "filter"),
        (["a"], {"kind": "static"}, TypeError, "filter"),
    ],
)
def test_what_no_array_holds_is_refused(method, keys, params, error, message):
    mmbits.build("f", keys, **params)
    with mmbits.open("f") as found, pytest.raises(error, match=message):
        getattr(found, method)()


class ChangedOnceCounted:
    def __init__(self, listing, change):
        self.read_values = listing.read_values
        self.listing, self.change = listing, change

    def count(self):
        count = self.listing.count()
        self.change()
        return count


@pytest.mark.parametrize("convert", [_arrays.to_numpy, _arrays.to_arrow])
@pytest.mark.parametrize("grows", [True, False])
def test_a_live_bitmap_may_change_once_it_is_counted(convert, grows):
    # The listing may have read ahead, so the change is far from its start.
    early, late = np.arange(0, 9000, 2), np.arange(2**30, 2**30 + 90_000, 3)
    with mmbits.create("f", kind="bitmap") as bitmap:
        bitmap.update(early if grows else np.concatenate([early, late]))
        change = bitmap.update if grows else bitmap.difference_update
        members = convert(ChangedOnceCounted(bitmap._open_listing(), lambda: change(late)), "int")
        assert members.tolist() == list(bitmap)
        assert len(members) == len(early) + grows * len(late)


def test_integers_are_not_copied():
    mmbits.build("f", ["10.0.0.0/12"], kind="exact", key_rule="ip")
    found = mmbits.open("f")
    found.to_arrow()
    for convert in found.to_numpy, found.to_arrow:
        tracemalloc.start()
        members = convert()
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert peak < 1.1 * 4 * 2**20
        assert str(IPv4Address(int(np.asarray(members)[-1]))) == "10.15.255.255"


@pytest.mark.parametrize(("missing", "method"), [("numpy", "to_arrow"), ("pyarrow", "to_numpy")])
def test_each_needs_only_its_own_library(missing, method):
    script = f"""
import sys
sys.modules["{missing}"] = None
import mmbits
for rule in "int", "text":
    mmbits.build(rule, ["2", "1"], kind="exact", key_rule=rule)
    print(mmbits.open(rule).{method}().tolist())
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output == "[1, 2]\n['1', '2']\n"
