"""Exact sets of text, bytes, hex and host keys, against Python's set."""

from concurrent.futures import ThreadPoolExecutor
from random import Random

import mmbits
import models
import pyarrow as pa
import pytest
from models import OPERATIONS, built, same

RULES = {
    "text": {"key_rule": "text"},
    "ignore_case": {"key_rule": "text", "ignore_case": True},
    "bytes": {"key_rule": "bytes"},
    "hex": {"key_rule": "hex"},
    "host": {"key_rule": "host"},
}
ALPHABETS = {
    "text": b"\0aAb\xc3\xa9\xff",
    "ignore_case": b"\0a@[z\xc3\xa9",
    "bytes": b"\0\0\1 \na\xff",
    "hex": b"\0\0\1\xab\xff",
    "host": b"a-_0z",
}

each_rule = pytest.mark.parametrize("rule", RULES)


def key_of(string, rule):
    """The key as it is listed, or None if the rule has none for this string."""
    if rule == "bytes":
        return string
    if rule == "hex":
        return string.hex() or None
    if rule == "host":
        name = b".".join(string[at : at + 63] for at in range(0, len(string), 63))
        return name.decode() if 0 < len(name) <= 253 else None
    try:
        return string.decode()
    except UnicodeDecodeError:
        return string


def keys_of(strings, rule):
    return [key for string in strings if (key := key_of(string, rule)) is not None]


def in_order(keys):
    return sorted(keys, key=lambda key: key.encode() if isinstance(key, str) else key)


def some_strings(chance, rule):
    """Prefixes and rests of about the sizes at which an index key ends, or a varint grows."""
    alphabet = ALPHABETS[rule]
    sizes = [0, 0, 1, 2, 7, 8, 9, 14, 15, 16, 142, 143, 250]
    strings = [b""]
    for _ in range(chance.choice([0, 1, 15, 16, 17, 128, 129, 1100])):
        stem = chance.choice(strings)[: chance.choice([*sizes, None])]
        strings.append(stem + bytes(chance.choices(alphabet, k=chance.choice(sizes))))
    return strings[chance.randint(0, 1) :]


def respell(chance, key, rule):
    if rule == "bytes" or isinstance(key, bytes):
        return key
    if rule != "text" and chance.random() < 0.5:
        key = key.encode().upper().decode()
    if rule == "host":
        key += chance.choice(["", "."])
    return chance.choice([key, key.encode(), f" {key}\r\n"])


@each_rule
def test_members_however_they_are_spelled(rule):
    for seed in range(20):
        chance = Random(f"{rule} {seed}")
        strings = some_strings(chance, rule)
        members = set(keys_of(strings, rule))
        low, high = (bytes([pick(ALPHABETS[rule])]) for pick in (min, max))
        near = [b"", low, high * 9]
        for each in strings:
            near += [each, each[:-1], each + low, each[:-1] + high, each[:8]]
        asked = keys_of(near, rule)
        answers = [key in members for key in asked]

        with mmbits.open(built("set", in_order(members), **RULES[rule])) as found:
            assert found.has_many(asked) == answers
            assert found.has_many(respell(chance, key, rule) for key in asked) == answers
            assert [key in found for key in asked] == answers
            assert found.which_many(asked) == [key if key in members else None for key in asked]
            assert list(found) == in_order(members)
            assert (len(found), bool(found)) == (len(members), bool(members))
            assert found.verify() == "sealed"

        keys = [respell(chance, key, rule) for key in keys_of(strings * 2, rule)]
        chance.shuffle(keys)
        assert same("set", built("other", keys, **RULES[rule])), seed


@each_rule
@pytest.mark.parametrize("input_count", range(1, 6))
def test_merges_give_the_file_that_a_build_would(rule, input_count):
    for seed in range(4):
        chance = Random(f"{rule} {input_count} {seed}")
        keys = keys_of(some_strings(chance, rule), rule)
        shares = chance.choices([0, 0.1, 0.6, 0.6, 0.9, 1], k=input_count)
        inputs = [{key for key in keys if chance.random() < share} for share in shares]
        paths = [built(f"input-{n}", each, **RULES[rule]) for n, each in enumerate(inputs)]
        for operation in OPERATIONS:
            members = models.merged(inputs, operation)
            mmbits.merge("merged", paths, operation, force=True)
            assert list(mmbits.open("merged")) == in_order(members), (seed, operation)
            assert same("merged", built("expected", members, **RULES[rule])), (seed, operation)
            assert mmbits.merge_counts(paths, operation) == (list(map(len, inputs)), len(members))


def test_keys_up_to_the_longest():
    sizes = [15 + 2**14 - 1, 15 + 2**14, 70_000, 15 + 2**21, 2**24 - 1]
    members = [b"k" * size + end for size in sizes for end in (b"", b"z")]
    built("set", reversed(members), key_rule="bytes")
    with pytest.raises(MemoryError, match="allow more memory"):
        built("other", members, key_rule="bytes", memory=16 << 20)
    mmbits.merge("merged", ["set", "set"], "intersect")
    assert same("set", "merged")
    with mmbits.open("set") as found:
        # A failed comparison of the keys themselves would take long to print.
        assert list(map(hash, found)) == list(map(hash, sorted(members)))
        assert all(found.has_many(members))
        assert not any(found.has_many(b"k" * size + b"y" for size in sizes))
        assert found.verify() == "sealed"


def test_threads_and_spills_change_no_byte():
    chance = Random(1)
    urls = [
        f"https://example.org/a/long/shared/path/{chance.getrandbits(20)}" for _ in range(500_000)
    ]
    members = sorted(set(urls))
    built("set", members)
    parts = [pa.array(urls[part::20]) for part in range(20)]
    for memory, threads in (16 << 20, 1), (16 << 20, 4), (None, 4):
        with (
            mmbits.Builder("other", kind="exact", memory=memory, threads=threads) as builder,
            ThreadPoolExecutor(threads) as pool,
        ):
            list(pool.map(builder.update, parts))
        assert same("set", "other")
    with mmbits.open("set") as found:
        assert list(found) == members
        assert all(found.has_many(urls))
        assert not any(found.has_many([url + "/" for url in urls]))
