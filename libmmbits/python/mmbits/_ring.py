"""Lookups in a consistent-hash ring, which mmbits.ring makes and changes."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Literal, NamedTuple, Self, overload

from . import _native
from ._errors import ArgumentError, ReplacedError
from ._keys import Key, Keys, call_in_batches
from ._params import Path, lasting_path, names_to_native, wait_to_native

_NO_NODE = 2**32 - 1
# Four digits make a key under every rule but ip, which takes integers.
_SAMPLE = range(1000, 2000)


class Node(NamedTuple):
    name: str
    weight: int
    share: float
    """Of all keys, from 0 to 1."""


class Move(NamedTuple):
    position: int
    """Of the key in its batch, from 0."""
    source: str | None
    """None for a copy that is only made, as the earlier ring had fewer nodes than replicas."""
    target: str | None
    """None for a copy that is only dropped, as the later ring has fewer."""


class Ring:
    """One version of a ring, from open_ring(). Another process that is given it gets the same."""

    def __init__(self, path: bytes, snapshot: _native.Ring, down: tuple[str, ...]) -> None:
        self._path = path
        self._snapshot = snapshot
        self.down = down
        self.version, self.scheme, self.key_rule, nodes = snapshot.describe()
        self.nodes = tuple(Node(name, weight, share) for name, weight, share, _ in nodes)
        self.zones = {name: zone for name, _, _, zone in nodes if zone}
        self._names = [node.name for node in self.nodes]

    def locate(self, key: Key) -> str:
        """The name of the node that owns the key."""
        return self._names[self._snapshot.locate(key)]

    @overload
    def locate_many(self, keys: Keys, *, skip_nulls: Literal[False] = False) -> list[str]: ...
    @overload
    def locate_many(self, keys: Keys, *, skip_nulls: bool) -> list[str | None]: ...
    def locate_many(self, keys: Keys, *, skip_nulls: bool = False) -> list[str] | list[str | None]:
        """The owner of each key, and None for a null that is skipped."""
        return self._locate(keys, 1, skip_nulls)

    def replicas(self, key: Key, count: int) -> list[str]:
        """The key's owner, then the nodes that take it over, in that order."""
        return self._locate([key], count, skip_nulls=False)

    def replicas_many(self, keys: Keys, count: int, *, skip_nulls: bool = False) -> list[list[str]]:
        """A null that is skipped has none."""
        names = self._locate(keys, count, skip_nulls)
        return [
            names[first : first + count] if names[first] else []
            for first in range(0, len(names), count)
        ]

    def moves(
        self, after: "Ring", keys: Keys, replicas: int = 1, *, skip_nulls: bool = False
    ) -> list[Move]:
        """The copies of the keys that are on other nodes in `after`, and who takes each over."""
        if not isinstance(after, Ring):
            raise TypeError(f"after must be a Ring, from open_ring(), not {after!r}")
        results = call_in_batches(
            lambda *batch: self._snapshot.moves(after._snapshot, replicas, batch),
            keys,
            answered=True,
            skip_nulls=skip_nulls,
        )
        pairs = memoryview(results).cast("I")
        sources, targets = dict(enumerate(self._names)), dict(enumerate(after._names))
        return [
            Move(copy // replicas, sources.get(pairs[2 * copy]), targets.get(target))
            for copy, target in enumerate(pairs[1::2])
            if target != _NO_NODE
        ]

    def _locate(self, keys: Keys, replicas: int, skip_nulls: bool) -> list[Any]:
        numbers = call_in_batches(
            lambda *batch: self._snapshot.locate_many(replicas, batch),
            keys,
            answered=True,
            skip_nulls=skip_nulls,
        )
        name_of = dict(enumerate(self._names)).get if skip_nulls else self._names.__getitem__
        return list(map(name_of, memoryview(numbers).cast("I")))

    def is_stale(self) -> bool:
        """Whether there is a newer version. It is cheap to ask."""
        return self._snapshot.is_stale()

    def close(self) -> None:
        self._snapshot.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _fingerprint(self) -> object:
        """A ring that was made again may have the same version and nodes, and other owners."""
        sample = _SAMPLE if self.key_rule == "ip" else map(str, _SAMPLE)
        return self.scheme, self.key_rule, self.nodes, self.zones, self.locate_many(sample)

    def __reduce__(self) -> tuple[Callable[[], "Ring"], tuple[()]]:
        return partial(_reopen, self._path, self.version, self.down, self._fingerprint()), ()


def _reopen(path: bytes, version: int, down: tuple[str, ...], fingerprint: object) -> Ring:
    ring = open_ring(path, version=version, down=down)
    if ring._fingerprint() != fingerprint:
        raise ReplacedError(f"{os.fsdecode(path)}: it is no longer the ring that was pickled")
    return ring


def open_ring(
    path: Path,
    *,
    version: int | None = None,
    down: Iterable[str] = (),
    timeout: float | None = None,
) -> Ring:
    """Takes a snapshot of a version, by default the latest.

    With nodes `down`, it is what removing them would give, and the file does not change.
    """
    if version is not None and version < 1:
        raise ArgumentError("a ring's versions start at 1")
    name = lasting_path(path)
    names = names_to_native(down, "down")
    snapshot = _native.Ring(name, version or 0, names, wait_to_native(timeout))
    return Ring(name, snapshot, tuple(map(bytes.decode, names)))
