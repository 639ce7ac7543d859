import os
import pickle
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import mmbits
import numpy as np
import pyarrow as pa
import pytest
from mmbits import ring as rings

KEYS = [f"key-{n}" for n in range(10_000)]
TEN = [f"n{n}" for n in range(10)]


def owners(**choices):
    with mmbits.open_ring("ring", **choices) as ring:
        return ring.locate_many(KEYS)


@pytest.mark.parametrize("scheme", ["balanced", "ketama", "twemproxy"])
def test_ring_lookups_match_the_command(scheme, command):
    keys = [f"kéy-{n}" for n in range(3000)]
    command("ring", "init", "ring", "--scheme", scheme, "a", "b=2", "ç")
    printed = command("ring", "locate", "ring", "--replicas", 2, input="\n".join(keys))
    expected = [line.split("\t")[0].split(",") for line in printed.splitlines()]

    with mmbits.open_ring("ring") as ring:
        assert ring.locate_many(keys) == [ring.locate(key) for key in keys]
        assert [ring.replicas(key, 2) for key in keys] == expected
        assert ring.locate_many(keys) == [nodes[0] for nodes in expected]
        assert (ring.scheme, ring.version, ring.nodes[1][:2]) == (scheme, 1, ("b", 2))
        with pytest.raises(mmbits.ArgumentError, match="replicas"):
            ring.replicas("k", 2**30)
        assert not ring.is_stale()
        command("ring", "add", "ring", "d")
        assert ring.is_stale()
    assert len(mmbits.open_ring("ring").nodes) == 4
    assert len(mmbits.open_ring("ring", version=1).nodes) == 3
    with pytest.raises(ValueError, match="closed"):
        ring.locate("k")


@pytest.mark.parametrize(
    ("choices", "options"),
    [
        ({}, []),
        ({"ignore_case": True}, ["--ignore-case"]),
        ({"key_rule": "bytes"}, ["--keys", "bytes"]),
        ({"scheme": "ketama", "vnodes": 8}, ["--scheme", "ketama", "--vnodes", 8]),
        ({"scheme": "twemproxy"}, ["--scheme", "twemproxy"]),
    ],
)
def test_changes_give_the_commands_ring(choices, options, command):
    rings.create("ours", {"ç": 1, "a": 3, "b": 2}, **choices)
    rings.add("ours", iter(["d", "e"]))
    rings.set_weights("ours", {"d": np.int64(4)})
    rings.remove("ours", ["a"])
    command("ring", "init", "theirs", *options, "ç", "a=3", "b=2")
    for action, *nodes in [("add", "d", "e"), ("set", "d=4"), ("remove", "a")]:
        command("ring", action, "theirs", *nodes)

    keys = [f" Key-{n}" for n in range(3000)]
    for version in range(1, 5):
        ours, theirs = (mmbits.open_ring(path, version=version) for path in ("ours", "theirs"))
        assert ours.nodes == theirs.nodes
        assert ours.replicas_many(keys, 2) == theirs.replicas_many(keys, 2)


@pytest.mark.parametrize("zoned", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_keys_go_to_their_first_surviving_replica_and_come_back(seed, zoned):
    chance = random.Random(seed)
    weights = {name: chance.randint(1, 1 + seed) for name in TEN}
    zones = {name: f"z{n % 3}" for n, name in enumerate(TEN)} if zoned else {}
    rings.create("ring", weights)
    if zoned:
        rings.set_zones("ring", zones)
    gone = chance.sample(TEN, 1 + seed % 3)
    before = mmbits.open_ring("ring")
    replicas = before.replicas_many(KEYS, len(gone) + 1)
    survivors = [next(name for name in names if name not in gone) for names in replicas]

    assert owners(down=gone) == survivors and not before.is_stale()
    outcome = rings.remove("ring", gone)
    assert owners() == survivors
    assert outcome.moved == sum(node.share for node in before.nodes if node.name in gone)

    rings.add("ring", {name: weights[name] for name in gone})
    after = mmbits.open_ring("ring")
    assert after.replicas_many(KEYS, len(gone) + 1) == replicas
    assert (after.nodes, after.zones) == (before.nodes, zones)


def test_zones_spread_replicas_and_move_no_owner():
    rings.create("ring", ["a", "b", "c"])
    assert rings.set_zones("ring", {"a": "east", "b": "east", "c": "west"}) == (2, 0)
    assert owners() == owners(version=1)
    rings.add("ring", ["d"], zones={"d": "west"})
    ring = mmbits.open_ring("ring")
    spread = {tuple(sorted(map(ring.zones.get, names))) for names in ring.replicas_many(KEYS, 2)}
    assert spread == {("east", "west")}

    rings.set_zones("ring", {"a": None})
    rings.remove("ring", ["d"])
    rings.add("ring", ["d"], zones={})
    assert mmbits.open_ring("ring").zones == {"b": "east", "c": "west"}


def test_revert_and_rebalance():
    rings.create("ring", TEN)
    rings.remove("ring", TEN[:3])
    assert rings.rebalance("ring").moved > 0
    assert {round(node.share * 2**16) for node in mmbits.open_ring("ring").nodes} == {9362, 9363}
    assert rings.revert("ring", 1).version == 4
    assert owners() == owners(version=1)


@pytest.mark.parametrize(
    ("change", "arguments"),
    [
        (rings.add, [["new"]]),
        (rings.remove, [["n1"]]),
        (rings.set_weights, [{"n1": 5}]),
        (rings.set_zones, [{"n1": "east"}]),
        (rings.revert, [1]),
        (rings.rebalance, []),
    ],
)
def test_a_dry_run_gives_the_outcome_and_stores_nothing(change, arguments):
    rings.create("ring", TEN)
    rings.remove("ring", ["n0"])
    stored = Path("ring").read_bytes()
    foretold = change("ring", *arguments, dry_run=True)
    assert Path("ring").read_bytes() == stored
    assert change("ring", *arguments, timeout=1) == foretold
    assert foretold.version == mmbits.open_ring("ring").version == 3
    changed = sum(a != b for a, b in zip(owners(version=2), owners(), strict=True))
    assert changed / len(KEYS) == pytest.approx(foretold.moved, abs=0.02)


def test_the_history_tells_each_change():
    start = datetime.now(UTC).timestamp() - 2
    rings.create("ring", {"b": 3, "a": 1})
    outcomes = [
        rings.add("ring", {"c": 4}, zones={"c": "west"}),
        rings.set_weights("ring", {"a": 2}),
        rings.set_zones("ring", {"a": "east"}),
        rings.remove("ring", ["b"]),
        rings.rebalance("ring"),
        rings.revert("ring", 2),
    ]
    events = rings.history("ring")
    assert [(e.action, e.nodes, e.zones, e.node_count, e.reverted_to) for e in events] == [
        ("create", {"a": 1, "b": 3}, {}, 2, None),
        ("add", {"c": 4}, {"c": "west"}, 3, None),
        ("set", {"a": 2}, {}, 3, None),
        ("zone", {"a": None}, {"a": "east"}, 3, None),
        ("remove", {"b": None}, {}, 2, None),
        ("rebalance", {}, {}, 2, None),
        ("revert", {}, {}, 3, 2),
    ]
    assert [(e.version, e.moved) for e in events] == [(1, 0), *outcomes]
    assert all(start <= e.time.timestamp() and e.time <= datetime.now(UTC) for e in events)


def test_a_damaged_history_raises():
    rings.create("ring", ["first-node", "b"])
    Path("ring").write_bytes(Path("ring").read_bytes().replace(b"first-node", b"first-mode"))
    with pytest.raises(mmbits.DamagedError):
        rings.history("ring")


@pytest.mark.parametrize("replicas", [1, 3])
@pytest.mark.parametrize("form", [list, iter, np.array, pa.array, lambda keys: map(str, keys)])
def test_moves_turn_the_old_replicas_into_the_new(form, replicas):
    keys = list(range(70_000 if form is iter else 5000))
    rings.create("ring", TEN, key_rule="int")
    before = mmbits.open_ring("ring")
    rings.remove("ring", ["n0"])
    rings.add("ring", ["m"])
    after = mmbits.open_ring("ring")

    copies = list(map(set, before.replicas_many(form(keys), replicas)))
    wanted = list(map(set, after.replicas_many(keys, replicas)))
    moves = before.moves(after, form(keys), replicas)
    assert len(moves) == sum(len(old - new) for old, new in zip(copies, wanted, strict=True)) > 0
    for move in moves:
        copies[move.position].remove(move.source)
        copies[move.position].add(move.target)
    assert copies == wanted
    assert before.moves(before, form(keys), replicas) == []


def test_moves_drop_and_make_copies_where_a_ring_has_too_few_nodes():
    rings.create("ring", ["a", "b", "c"])
    whole, less = mmbits.open_ring("ring"), mmbits.open_ring("ring", down=["b"])
    assert whole.moves(less, ["x", "y"], 3) == [(0, "b", None), (1, "b", None)]
    assert less.moves(whole, ["x", "y"], 3) == [(0, None, "b"), (1, None, "b")]


def test_changes_from_threads_take_effect_one_after_another():
    rings.create("ring", ["first"])
    with ThreadPoolExecutor(4) as pool:
        outcomes = pool.map(lambda name: rings.add("ring", [name]), TEN)
        assert sorted(outcome.version for outcome in outcomes) == list(range(2, 12))
    assert [node.name for node in mmbits.open_ring("ring").nodes] == ["first", *TEN]


@pytest.mark.parametrize("rule", ["text", "bytes", "int", "ip", "hex", "uint", "host"])
def test_a_pickled_snapshot_has_the_same_owners_or_raises(rule):
    rings.create("ring", ["a", "b", "c"], key_rule=rule)
    rings.add("ring", ["d"])
    ring = mmbits.open_ring("ring", down=iter(["b"]))
    pickled = pickle.dumps(ring)
    rings.remove("ring", ["a"])
    copy = pickle.loads(pickled)
    assert (copy.version, copy.down, copy.nodes) == (2, ("b",), ring.nodes)

    rings.create("other", ["b", "c", "d"], key_rule=rule)
    rings.add("other", ["a"])
    pickled = pickle.dumps(mmbits.open_ring("ring", version=2))
    assert mmbits.open_ring("other").nodes == pickle.loads(pickled).nodes
    shutil.move("other", "ring")
    with pytest.raises(mmbits.ReplacedError, match="pickled"):
        pickle.loads(pickled)


def test_refusals_leave_the_ring_alone():
    rings.create("ring", ["a", "b"])
    rings.create("ketama", ["a", "b"], scheme="ketama")
    ring, ketama, closed = map(mmbits.open_ring, ["ring", "ketama", "ring"])
    closed.close()
    bad = mmbits.ArgumentError
    for error, pattern, call in [
        (FileExistsError, "exists", lambda: rings.create("ring", ["a"])),
        (FileNotFoundError, "missing", lambda: rings.add("missing", ["a"])),
        (TypeError, "in a list", lambda: rings.create("new", "abc")),
        (TypeError, "in a list", lambda: rings.add("ring", "cd")),
        (TypeError, "in a list", lambda: rings.remove("ring", "a")),
        (TypeError, "in a list", lambda: mmbits.open_ring("ring", down="a")),
        (TypeError, "is a str", lambda: rings.add("ring", [("c", 2)])),
        (TypeError, "is a str", lambda: rings.set_zones("ring", {"a": 0})),
        (TypeError, "must map", lambda: rings.set_weights("ring", ["a"])),
        (TypeError, "must map", lambda: rings.set_zones("ring", ["a"])),
        (TypeError, "must map", lambda: rings.add("ring", ["c"], zones="east")),
        (TypeError, "must be a Ring", lambda: ring.moves(1, KEYS)),
        (ValueError, "null byte", lambda: rings.add("ring", ["c\0d"])),
        (ValueError, "null byte", lambda: rings.set_zones("ring", {"a": "c\0d"})),
        (ValueError, "closed", lambda: ring.moves(closed, KEYS)),
        (bad, "weight of c", lambda: rings.add("ring", {"c": 1.5})),
        (bad, "weight of c", lambda: rings.add("ring", {"c": 2**32 + 1})),
        (bad, "vnodes", lambda: rings.create("new", ["a"], scheme="ketama", vnodes=0)),
        (bad, "scheme", lambda: rings.create("new", ["a"], scheme="modulo")),
        (bad, "new nodes", lambda: rings.add("ring", ["c"], zones={"a": "east"})),
        (bad, "ring", lambda: rings.add("ring", ["a"])),
        (bad, "ring", lambda: rings.add("ring", [])),
        (bad, "ring", lambda: rings.remove("ring", ["a", "b"])),
        (bad, "ring", lambda: mmbits.open_ring("ring", down=["c"])),
        (bad, "version", lambda: rings.revert("ring", 0)),
        (bad, "version", lambda: rings.revert("ring", 2)),
        (bad, "balanced", lambda: rings.rebalance("ketama")),
        (bad, "replicas", lambda: ring.replicas_many(KEYS, 3)),
        (bad, "1 replica", lambda: ring.replicas_many(iter([]), 0)),
        (bad, "1 replica", lambda: ring.moves(ring, KEYS, -1)),
        (mmbits.MismatchError, "key", lambda: ring.moves(ketama, KEYS)),
    ]:
        with pytest.raises(error, match=pattern):
            call()
    assert sorted(os.listdir()) == ["ketama", "ring"] and not ring.is_stale()
    ring.close()
