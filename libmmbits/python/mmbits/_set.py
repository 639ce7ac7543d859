"""Open sets."""

import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Self, overload

from . import _arrays, _members, _native
from ._algebra import Algebra
from ._answers import Answers, Column, Mask, answers_for
from ._errors import ArgumentError, MismatchError
from ._keys import Key, Keys, call_in_batches
from ._members import Match
from ._params import (
    KeyRule,
    Params,
    Path,
    State,
    Trait,
    key_rule_to_native,
    kinds_with,
    lasting_path,
    params_from_native,
    wait_to_native,
    whole_number,
)
from ._ranges import RULES_WITH_VALUES, Network
from ._stages import Stage, stage_from_native

if TYPE_CHECKING:
    import numpy.typing as npt
    import pyarrow as pa

_OPEN_BULK = 1
_OPEN_WRITE = 2


@dataclass(frozen=True, kw_only=True)
class Info:
    params: Params
    format_version: int
    state: State
    count: int | None
    """For a filter it is an estimate, or None if the bits do not tell: the filter came of an
    intersection, or has them all set. A static filter counts its keys' distinct hashes."""
    count_by_fill: int
    """How many keys would fill it this far, which says how much of its capacity is used."""
    bits: int
    """In an exact set or a static filter this is 0, as are the two below."""
    bits_set: int
    hash_count: int
    current_fpr: float
    file_size: int
    disk_size: int
    ranges: int
    """The maximal ranges of an exact set under int, uint or ip. In any other set this is 0, as are
    the two below."""
    ipv6_ranges: int
    ipv4_count: int


class Set(Algebra):
    """An open set of any kind, in a file or in memory.

    Threads may share one. It may also be passed to another process, which opens the path again, or
    if there is none gets a copy.
    """

    _reopen: "partial[Set] | None" = None

    @property
    def _key_rule(self) -> KeyRule | None:
        return self._rule()

    @overload
    def has_many(
        self, keys: Column, *, skip_nulls: bool = False, threads: int | None = None
    ) -> Mask: ...
    @overload
    def has_many(
        self, keys: Keys, *, skip_nulls: bool = False, threads: int | None = None
    ) -> Answers: ...
    def has_many(
        self, keys: Column | Keys, *, skip_nulls: bool = False, threads: int | None = None
    ) -> "Mask | Answers":
        """A bool for each key: a NumPy array for an array or column, and otherwise a list.

        A null raises NullKeyError. With `skip_nulls`, here as in every call that takes many keys,
        it is never stored and is in no set. A long batch takes up to `threads`, by default one for
        each CPU.
        """
        most = whole_number(threads or 0, "threads")
        flags = call_in_batches(
            lambda *call: self._has_many(most, call), keys, answered=True, skip_nulls=skip_nulls
        )
        return answers_for(keys, flags)

    def which(self, key: Key) -> Match | None:
        """The maximal range or the nearest stored domain that holds the key, or None.

        Under a rule that has neither, a member's match is the key as it was given.
        """
        return self.which_many([key])[0]

    def which_many(self, keys: Column | Keys, *, skip_nulls: bool = False) -> list[Match | None]:
        found: list[Any] = []
        flags = call_in_batches(
            lambda *batch: self._which_many(found, batch),
            keys,
            answered=True,
            skip_nulls=skip_nulls,
        )
        matches = iter(found)
        key_rule = self._key_rule
        return [_members.match(next(matches), key_rule) if flag else None for flag in flags]

    def update(self, keys: Keys, *, skip_nulls: bool = False) -> None:
        call_in_batches(self._add_many, keys, self._key_rule, skip_nulls=skip_nulls)

    def difference_update(
        self,
        keys: Keys,
        *,
        skip_absent: bool = False,
        skip_saturated: bool = False,
        skip_nulls: bool = False,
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
            skip_nulls=skip_nulls,
        )

    @overload
    def test_and_add_many(self, keys: Column, *, skip_nulls: bool = False) -> Mask: ...
    @overload
    def test_and_add_many(self, keys: Keys, *, skip_nulls: bool = False) -> Answers: ...
    def test_and_add_many(
        self, keys: Column | Keys, *, skip_nulls: bool = False
    ) -> "Mask | Answers":
        """Adds the keys, and gives for each whether it was there already.

        A null that is skipped never was, so each one gets False.
        """
        flags = call_in_batches(self._test_and_add_many, keys, answered=True, skip_nulls=skip_nulls)
        return answers_for(keys, flags)

    def info(self) -> Info:
        params, fields = self._info()
        return Info(params=params_from_native(params), **fields)

    def stages(self) -> list[Stage]:
        """Those of a growing or window filter, oldest first. Its first key begins the first."""
        return [stage_from_native(native) for native in self._stages()]

    @property
    def closed(self) -> bool:
        return self._is_closed()

    @property
    def count(self) -> int:
        """As len(), but of any size."""
        if not self.params.is_exact:
            raise TypeError("a filter has no exact size; info().count is an estimate")
        return self._count()

    def __len__(self) -> int:
        count = self.count
        if count > sys.maxsize:
            raise OverflowError(f"len() cannot give {count}; the set's attribute count can")
        return count

    def __bool__(self) -> bool:
        if self.params.is_exact:
            return self._count() > 0
        info = self.info()
        # A count that is estimated from the bits may be unknown.
        return bool(info.bits_set if info.bits else info.count)

    def __iter__(self) -> Iterator[Any]:
        """The members in order, as a build reads them back. Their type follows from the key rule.

        It is int under int and uint, and bytes under bytes. Otherwise it is str, but bytes for text
        that is not UTF-8. Under domain, an exception is "-NAME".
        """
        return _members.members(self._open_listing(), self._key_rule)

    def to_numpy(self) -> "npt.NDArray[Any]":
        """The members in order: int64, uint64 under uint, uint32 under ip, or else objects.

        IPv6 addresses raise RangeError, and more members than memory holds MemoryError.
        """
        return _arrays.to_numpy(self._open_listing(), self._key_rule)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> "npt.NDArray[Any]":
        """NumPy would take the set for one item, and numpy.isin would find nothing in it."""
        if copy is False:
            raise ValueError("a set's members are packed, so an array of them is a copy")
        members = self.to_numpy()
        return members if dtype is None else members.astype(dtype, copy=False)

    def to_arrow(self) -> "pa.Array":
        """As to_numpy(), but with large_string in place of objects.

        It is large_binary under bytes, and for text of which any member is not UTF-8.
        """
        return _arrays.to_arrow(self._open_listing(), self._key_rule)

    def ranges(self) -> Iterator[Any]:
        """The maximal ranges in order: each a range, or under ip an AddressRange, IPv4 first."""
        if self._key_rule not in RULES_WITH_VALUES:
            raise TypeError(f"ranges need the key rule int, uint or ip, not {self._key_rule}")
        return _members.ranges(self._open_listing(), self._key_rule)

    def networks(self) -> Iterator[Network]:
        """The fewest CIDR blocks that hold just the members, in order and IPv4 first."""
        if self._key_rule != "ip":
            raise TypeError(f"networks need the key rule ip, not {self._key_rule}")
        return _members.networks(self._open_listing())

    def _open_listing(self) -> "_native.Listing":
        if self.params.kind not in kinds_with(Trait.LISTS):
            raise TypeError("a filter does not hold its keys, so it cannot list them")
        return self._listing()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Callable[..., "Set"], tuple[object, ...]]:
        if self.closed:
            raise ValueError("the handle is closed")
        return (self._reopen, ()) if self._reopen else (Set._open_buffer, (self.to_bytes(), 0))

    def __repr__(self) -> str:
        place = repr(os.fsdecode(self._reopen.args[0])) if self._reopen else "in memory"
        return f"<mmbits.Set {place}, {'closed' if self.closed else self.params.kind}>"


def open(
    path: Path,
    *,
    write: bool = False,
    follow: bool = False,
    bulk: bool = False,
    timeout: float | None = None,
    key_rule: KeyRule | None = None,
) -> Set:
    """Maps a file, in a time that does not depend on its size.

    `write` allows changes, beside any number of other readers and writers. `bulk` says that many
    queries will follow, so that a cold file is read in large pieces. With `write`, it says that so
    many keys will be added as to fill a filter in huge pages. `timeout` bounds each wait for
    another writer, in seconds.

    `follow` moves to a rebuilt file within a second, once that has verified. A bad one is passed
    over, and the logger "mmbits" says why.

    A DCSO or Guava filter opens too, for reading. `key_rule` says how its keys were hashed, and
    Guava's needs one: "bytes" for strings, or "int" for longs. Any other file must have that rule.
    """
    if follow and write:
        raise ArgumentError("a set that is followed cannot be written")
    name = lasting_path(path)
    flags = _OPEN_WRITE * bool(write) | _OPEN_BULK * bool(bulk)
    opened = Set(name, flags, wait_to_native(timeout), key_rule_to_native(key_rule), follow)
    opened._reopen = partial(
        open, name, write=write, follow=follow, bulk=bulk, timeout=timeout, key_rule=key_rule
    )
    opened._writes = bool(write)
    # The library's follower takes no key rule to check.
    if follow and key_rule not in (None, opened._key_rule):
        opened.close()
        raise MismatchError(f"{os.fsdecode(name)}: has {opened._key_rule} keys, not {key_rule}")
    return opened


def info(path: Path, *, key_rule: KeyRule | None = None) -> Info:
    with open(path, key_rule=key_rule) as opened:
        return opened.info()
