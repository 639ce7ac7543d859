"""Making whole files. Each appears complete or not at all, and until then any old one stays."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple, Self, Unpack, get_args

from . import _native
from ._keys import Keys, call_in_batches
from ._params import (
    Operation,
    ParamChoices,
    Params,
    Path,
    Trait,
    choose_params,
    key_rule_of,
    kinds_with,
    lasting_path,
    number_of,
    options_to_native,
    params_to_native,
)
from ._ranges import RULES_WITH_VALUES, is_one_range
from ._set import Set


class BuildChoices(ParamChoices, total=False):
    force: bool
    max_change: float | None
    memory: int | None
    sources: Iterable[Path]
    temp_dir: Path | None
    threads: int | None
    timeout: float | None


def _paths_to_native(paths: Iterable[Path], what: str) -> tuple[bytes, ...]:
    if isinstance(paths, str | bytes):
        raise TypeError(f"{what} is a list of paths")
    return tuple(map(os.fsencode, paths))


def _file_behind(keys: Any) -> bytes | None:
    """By its descriptor, since its name may be relative to another folder, or another file's."""
    with suppress(AttributeError, OSError, TypeError):
        descriptor = keys.fileno()
        if stat.S_ISREG(os.fstat(descriptor).st_mode):
            return b"/proc/self/fd/%d" % descriptor
    return None


class Feeder:
    """Gives keys to a build of `path`, or with none to a build in memory."""

    def __init__(
        self, path: bytes | None, params: Params, options: "_native._BuildOptions"
    ) -> None:
        self._builder = _native.Builder(path, params_to_native(params), options)
        self._key_rule = key_rule_of(params)
        self._takes_ranges = self._key_rule in RULES_WITH_VALUES and params.kind in kinds_with(
            Trait.TAKES_RANGES
        )

    def update(self, keys: Keys, *, skip_nulls: bool = False) -> None:
        if source := _file_behind(keys):
            self._builder.add_source(source)
        batch = [keys] if self._takes_ranges and is_one_range(keys) else keys
        call_in_batches(self._builder.add_many, batch, self._key_rule, skip_nulls=skip_nulls)


class Builder(Feeder):
    """A build that is fed in parts, from any number of threads.

    Leaving its `with` block publishes the file, unless by an exception. Only `force` replaces a
    file of another format, kind or key rule, or a set that has keys by an empty one. `memory` is in
    bytes, and by default 1 GiB, or less in a small container; the rest spills to `temp_dir`.
    `timeout` bounds the wait for the old file's writers, and is 10 seconds by default.

    `max_change` is how many times fewer entries the new set may have than the old one, once that
    has 1,000, unless by `force`. A range of a bitmap or exact set is one entry, however wide.

    A new file is closed to those who may not read an open file that gave it keys, or one of
    `sources`, the paths that its other keys came from.
    """

    def __init__(
        self,
        path: Path,
        *,
        force: bool = False,
        max_change: float | None = None,
        memory: int | None = None,
        sources: Iterable[Path] = (),
        temp_dir: Path | None = None,
        threads: int | None = None,
        timeout: float | None = None,
        **params: Unpack[ParamChoices],
    ) -> None:
        paths = _paths_to_native(sources, "sources")
        super().__init__(
            lasting_path(path),
            choose_params(**params),
            options_to_native(force, memory, temp_dir, threads, timeout, max_change),
        )
        for source in paths:
            self._builder.add_source(source)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exception_type: type[BaseException] | None, *details: object) -> None:
        if exception_type:
            self._builder.cancel()
        else:
            self._builder.finish()


def build(
    path: Path, keys: Keys, *, skip_nulls: bool = False, **choices: Unpack[BuildChoices]
) -> None:
    """Makes a file of the keys. It takes the fields of Params, and the options of Builder."""
    with Builder(path, **choices) as builder:
        builder.update(keys, skip_nulls=skip_nulls)


def merge(
    path: Path,
    inputs: Iterable[Path],
    operation: Operation = "union",
    *,
    force: bool = False,
    memory: int | None = None,
    temp_dir: Path | None = None,
    threads: int | None = None,
    timeout: float | None = None,
) -> None:
    """Combines sets of equal parameters. They may be live, and `path` may be one of them.

    An exact set also merges with any bitmap of its key rule, and the result is an exact set.
    One input gives a snapshot, which is all that a growing, window or static filter allows.
    """
    _native.merge(
        os.fsencode(path),
        _paths_to_native(inputs, "inputs"),
        number_of(operation, get_args(Operation), "operation"),
        options_to_native(force, memory, temp_dir, threads, timeout),
    )


class MergeCounts(NamedTuple):
    """For filters they are estimates, and None where the bits do not tell."""

    inputs: list[int | None]
    result: int | None


def merge_counts(
    inputs: Iterable[Path] | Iterable[Set],
    operation: Operation = "union",
    *,
    threads: int | None = None,
    timeout: float | None = None,
) -> MergeCounts:
    """How many members some files or open sets have, and their merge would. It writes nothing."""
    number = number_of(operation, get_args(Operation), "operation")
    options = options_to_native(threads=threads, timeout=timeout)
    given: Any = inputs if isinstance(inputs, str | bytes) else tuple(inputs)
    if given and all(isinstance(each, Set) for each in given):
        result = Set._merge_count(given, number, options)
        return MergeCounts([each.info().count for each in given], result)
    *counts, result = _native.merge_counts(_paths_to_native(given, "inputs"), number, options)
    return MergeCounts(counts, result)
