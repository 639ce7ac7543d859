"""Exact sets of domains, against a walk up each name's labels."""

from itertools import product
from random import Random

import mmbits
import models
import pytest
from models import OPERATIONS, built, same

# In plain order, a hyphen would sort "a-" between "a" and the names beneath it.
LABELS = ["a", "a-", "-a", "a0", "_", "longer-than-a-key"]
NAMES = [".".join(labels) for depth in (1, 2, 3, 4) for labels in product(LABELS, repeat=depth)]


def parent(name):
    return name.partition(".")[2]


def nearest(name, names):
    while name and name not in names:
        name = parent(name)
    return name or None


def some_rules(chance):
    """Names, each with whether it is an exception. Shallow ones are as likely as deep ones."""
    return [
        (".".join(chance.choices(LABELS, k=chance.randint(1, 4))), chance.random() < 0.4)
        for _ in range(chance.choice([0, 1, 5, 40, 300, 2000]))
    ]


def members_of(rules):
    exceptions = {name for name, is_exception in rules if is_exception}
    names = {name for name, _ in rules}
    return {name for name in NAMES if (rule := nearest(name, names)) and rule not in exceptions}


def changes(members):
    """The names that differ from their parent, in the order of a listing."""
    names = (name for name in NAMES if (name in members) != (parent(name) in members))
    return sorted(names, key=lambda name: name.split(".")[::-1])


def spelled(name, is_exception):
    return "-" + name if is_exception else "+" + name if name.startswith("-") else name


def listing(members):
    return [spelled(name, name not in members) for name in changes(members)]


def check(path, members):
    stored = set(changes(members))
    answers = [name in members for name in NAMES]
    matches = [nearest(name, stored) if name in members else None for name in NAMES]
    beneath = [f"x.y.{name.upper()}. " for name in NAMES]
    with mmbits.open(path) as found:
        assert list(found) == listing(members)
        assert len(found) == len(stored)
        assert found.has_many(NAMES) == found.has_many(beneath) == answers
        assert [name in found for name in NAMES] == answers
        assert found.which_many(NAMES) == found.which_many(beneath) == matches
        assert not any(found.has_many(name + "x" for name in NAMES))
        assert found.verify() == "sealed"


@pytest.mark.parametrize("seed", range(25))
def test_the_nearest_name_decides(seed):
    chance = Random(seed)
    rules = some_rules(chance)
    members = members_of(rules)
    check(built("set", [spelled(*rule) for rule in rules], key_rule="domain"), members)

    assert same("set", built("listed", mmbits.open("set"), key_rule="domain"))
    every_name = [f" {'+' if name in members else '-'}{name.upper()}.\n" for name in NAMES]
    chance.shuffle(every_name)
    assert same("set", built("other", every_name, key_rule="domain"))


@pytest.mark.parametrize("input_count", range(1, 6))
def test_merges_give_the_file_that_a_build_would(input_count):
    for seed in range(6):
        chance = Random(f"{input_count} {seed}")
        inputs = [members_of(some_rules(chance)) for _ in range(input_count)]
        paths = [built(str(n), listing(each), key_rule="domain") for n, each in enumerate(inputs)]
        counts = [len(changes(each)) for each in inputs]
        for operation in OPERATIONS:
            expected = listing(models.merged(inputs, operation))
            mmbits.merge("merged", paths, operation, force=True)
            assert list(mmbits.open("merged")) == expected, (seed, operation)
            assert same("merged", built("expected", expected, key_rule="domain"))
            assert mmbits.merge_counts(paths, operation) == (counts, len(expected))


def test_the_deepest_nesting_and_the_longest_name():
    names = [".".join("a" * depth) for depth in range(1, 128)]
    longest = ".".join(["b" * 61, *["c" * 63] * 3])
    rules = [spelled(name, depth % 2) for depth, name in enumerate(names)]
    rules += [longest.partition(".")[2], "-" + longest]
    with mmbits.open(built("set", reversed(rules), key_rule="domain")) as found:
        assert list(found) == rules
        assert found.has_many(names) == [depth % 2 == 0 for depth in range(127)]
        assert found.has_many([longest, longest[1:]]) == [False, True]
        assert found.verify() == "sealed"


def test_an_exception_holds_across_spills():
    names = [f"host-{n}.a-rather-long-label-to-fill-memory.zone-{n % 50}" for n in range(300_000)]
    rules = [*("-" + name for name in names[::2]), *names, *(f"zone-{n}" for n in range(25))]
    built("set", rules, key_rule="domain")
    assert same("set", built("spilled", rules, key_rule="domain", memory=16 << 20))
    assert mmbits.open("spilled").has_many(names) == [False, True] * 150_000


def test_a_real_hosts_file(data):
    lines = (line.partition("#")[0].split() for line in (data / "adaway.hosts").open())
    names = {fields[1] for fields in lines if fields} - {"localhost"}
    assert len(mmbits.open(built("hosts", names, key_rule="host"))) == 6540
    assert len(mmbits.open(built("domains", names, key_rule="domain"))) == 4267
