"""DCSO and Guava filters, against the answers of their own programs."""

import csv
import pickle

import mmbits
import pytest


@pytest.fixture
def filters(data):
    return data.parent / "interop/bloom"


@pytest.mark.parametrize(
    ("name", "key_set", "kind", "key_rule"),
    [
        ("small.bloom", "small", "dcso", None),
        ("small-data.bloom", "small", "dcso", None),
        ("medium.bloom", "medium", "dcso", None),
        ("medium.guava", "medium", "guava", "bytes"),
        ("longs.guava", "longs", "guava", "int"),
    ],
)
def test_answers_are_those_of_the_filters_own_program(filters, name, key_set, kind, key_rule):
    with (filters / f"{key_set}.probes.tsv").open(encoding="utf-8", newline="") as table:
        rows = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
    keys = [int(row["key"]) if key_rule == "int" else row["key"] for row in rows]
    expected = [row[name] == "1" for row in rows]
    assert any(expected)
    assert not all(expected)

    with mmbits.open(filters / name, key_rule=key_rule) as opened:
        assert opened.params.kind == kind
        assert opened.has_many(keys) == expected
        assert [key in opened for key in keys] == expected
        with pickle.loads(pickle.dumps(opened)) as copy:
            assert copy.has_many(keys) == expected


def test_a_guava_filter_needs_its_key_rule(filters):
    with pytest.raises(mmbits.FormatError, match="does not record its funnel"):
        mmbits.open(filters / "longs.guava")
    assert mmbits.info(filters / "longs.guava", key_rule="int").count > 0


def test_a_foreign_filter_is_only_asked(filters, tmp_path):
    path = tmp_path / "filter"
    path.write_bytes((filters / "small.bloom").read_bytes())
    with pytest.raises(mmbits.FormatError, match="a DCSO filter cannot be changed"):
        mmbits.open(path, write=True)
    with mmbits.open(path) as opened:
        assert (opened.params.capacity, opened.params.fpr) == (60, 0.05)
        with pytest.raises(mmbits.ArgumentError, match="cannot be changed"):
            opened.add("key")
        with pytest.raises(mmbits.ArgumentError, match="cannot be built or verified"):
            opened.verify()
        with pytest.raises(mmbits.ArgumentError, match="kind must be one of"):
            mmbits.build("copy", ["key"], like=opened.params)
        with pytest.raises(TypeError):
            iter(opened)
