"""Open sets."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from ipaddress import IPv4Address
from typing import Self, Unpack, overload

from . import _native
from ._answers import Answers, Column, Mask, answers_for
from ._keys import Keys, call_in_batches
from ._params import (
    KeyRule,
    ParamChoices,
    Params,
    Path,
    State,
    Trait,
    choose_params,
    key_rule_to_native,
    kinds_with,
    lasting_path,
    params_from_native,
    params_to_native,
    wait_to_native,
)

_OPEN_BULK = 1
_OPEN_WRITE = 2
_LARGEST = 2**63 - 1


@dataclass(frozen=True, kw_only=True)
class Info:
    params: Params
    format_version: int
    state: State
    count: int | None
    """Exact for a bitmap or tally, and an estimate for a filter. None for a filter whose bits do
    not tell: one that came of an intersection, or has them all set."""
    count_by_fill: int
    """How many keys would fill it this far, which says how much of its capacity is used."""
    bits: int
    bits_set: int
    hash_count: int
    current_fpr: float
    file_size: int
    disk_size: int


class Set(_native.Set):
    """An open file of any kind, from open() or create().

    Threads may share one. It may also be passed to another process, which opens the path again.
    """

    _reopen: "partial[Set]"
    _key_rule: KeyRule | None

    @overload
    def has_many(self, keys: Column) -> Mask: ...
    @overload
    def has_many(self, keys: Keys) -> Answers: ...
    def has_many(self, keys: Column | Keys) -> "Mask | Answers":
        """A bool for each key: a NumPy array for an array or column, and otherwise a list."""
        return answers_for(keys, call_in_batches(self._has_many, keys, answered=True))

    def update(self, keys: Keys) -> None:
        call_in_batches(self._add_many, keys, self._key_rule)

    def difference_update(
        self, keys: Keys, *, skip_absent: bool = False, skip_saturated: bool = False
    ) -> None:
        """Discards each key.

        `skip_absent` goes on past a counting filter's absent keys. The false positives among such
        keys then take counts from members, which can go missing. `skip_saturated` goes on past the
        values whose count a tally has lost, and leaves them in.
        """
        call_in_batches(
            lambda *batch: self._remove_many(skip_absent, skip_saturated, batch),
            keys,
            self._key_rule,
        )

    @overload
    def test_and_add_many(self, keys: Column) -> Mask: ...
    @overload
    def test_and_add_many(self, keys: Keys) -> Answers: ...
    def test_and_add_many(self, keys: Column | Keys) -> "Mask | Answers":
        """Adds the keys, and gives for each whether it was there already."""
        return answers_for(keys, call_in_batches(self._test_and_add_many, keys, answered=True))

    @property
    def params(self) -> Params:
        """As `like`, they make a file that merges with this one."""
        return params_from_native(self._params())

    def info(self) -> Info:
        return Info(params=self.params, **self._info())

    @property
    def closed(self) -> bool:
        return self._is_closed()

    def __len__(self) -> int:
        if not self.params.is_exact:
            raise TypeError("a filter has no exact size; info().count is an estimate")
        return self._count()

    def __bool__(self) -> bool:
        return self.info().bits_set > 0

    def __iter__(self) -> Iterator[int] | Iterator[str]:
        """The members of a bitmap or tally, ascending. Addresses come as dotted text."""
        params = self.params
        if params.kind not in kinds_with(Trait.LISTS):
            raise TypeError("a filter does not hold its keys, so it cannot list them")
        if params.key_rule == "ip":
            return (str(IPv4Address(value)) for value in self._values())
        return self._values()

    def _values(self) -> Iterator[int]:
        low = -_LARGEST - 1
        while low <= _LARGEST and (values := memoryview(self._members(low, _LARGEST)).cast("q")):
            yield from values
            low = values[-1] + 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple["partial[Set]", tuple[()]]:
        if self.closed:
            raise ValueError("the handle is closed")
        return self._reopen, ()

    def __repr__(self) -> str:
        state = "closed" if self.closed else self.params.kind
        return f"<mmbits.Set {os.fsdecode(self._reopen.args[0])!r}, {state}>"


def open(
    path: Path,
    *,
    write: bool = False,
    bulk: bool = False,
    timeout: float | None = None,
    key_rule: KeyRule | None = None,
) -> Set:
    """Maps a file, in a time that does not depend on its size.

    `write` allows changes, beside any number of other readers and writers. `bulk` says that many
    queries will follow, so that a cold file is read in large pieces. `timeout` bounds each wait for
    another writer, in seconds.

    A DCSO or Guava filter opens too, for reading. `key_rule` says how its keys were hashed, and
    Guava's needs one: "bytes" for strings, or "int" for longs. Any other file must have that rule.
    """
    name = lasting_path(path)
    flags = _OPEN_WRITE * bool(write) | _OPEN_BULK * bool(bulk)
    opened = Set(name, flags, wait_to_native(timeout), key_rule_to_native(key_rule))
    opened._reopen = partial(open, name, write=write, bulk=bulk, timeout=timeout, key_rule=key_rule)
    opened._key_rule = opened.params.key_rule
    return opened


def create(path: Path, **params: Unpack[ParamChoices]) -> Set:
    """Makes an empty set and opens it for writing. A filter needs a capacity.

    It never replaces a file.
    """
    _native.create(os.fsencode(path), params_to_native(choose_params(**params)))
    return open(path, write=True)


def info(path: Path, *, key_rule: KeyRule | None = None) -> Info:
    with open(path, key_rule=key_rule) as opened:
        return opened.info()
