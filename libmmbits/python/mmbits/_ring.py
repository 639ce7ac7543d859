"""Lookups in a consistent-hash ring, which `mmbits ring` makes and changes."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

from . import _native
from ._errors import ArgumentError
from ._keys import Key, Keys, call_in_batches
from ._params import Path, lasting_path, wait_to_native


class Node(NamedTuple):
    name: str
    weight: int
    share: float
    """Of all keys, from 0 to 1."""


class Ring:
    """One version of a ring, from open_ring(). Another process that is given it gets the same."""

    def __init__(self, path: bytes, snapshot: _native.Ring) -> None:
        self._path = path
        self._snapshot = snapshot
        self.version, self.scheme, nodes = snapshot.describe()
        self.nodes = tuple(Node(*node) for node in nodes)
        self._names = [node.name for node in self.nodes]

    def locate(self, key: Key) -> str:
        """The name of the node that owns the key."""
        return self._names[self._snapshot.locate(key)]

    def locate_many(self, keys: Keys) -> list[str]:
        return self._locate(keys, 1)

    def replicas(self, key: Key, count: int) -> list[str]:
        """The key's owner, then the next distinct nodes."""
        return self._locate([key], count)

    def _locate(self, keys: Keys, replicas: int) -> list[str]:
        numbers = call_in_batches(
            lambda *batch: self._snapshot.locate_many(replicas, batch), keys, answered=True
        )
        return list(map(self._names.__getitem__, memoryview(numbers).cast("I")))

    def is_stale(self) -> bool:
        """Whether there is a newer version. It is cheap to ask."""
        return self._snapshot.is_stale()

    def close(self) -> None:
        self._snapshot.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Callable[[], "Ring"], tuple[()]]:
        return partial(open_ring, self._path, version=self.version), ()


def open_ring(path: Path, *, version: int | None = None, timeout: float | None = None) -> Ring:
    """Takes a snapshot of a version, by default the latest."""
    if version is not None and version < 1:
        raise ArgumentError("a ring's versions start at 1")
    name = lasting_path(path)
    return Ring(name, _native.Ring(name, version or 0, wait_to_native(timeout)))
