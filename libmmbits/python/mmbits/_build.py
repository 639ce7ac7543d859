"""Making whole files. Each appears complete or not at all, and until then any old one stays."""

import os
from collections.abc import Iterable
from typing import Self, Unpack, get_args

from . import _native
from ._keys import Keys, call_in_batches
from ._params import (
    Operation,
    ParamChoices,
    Path,
    choose_params,
    lasting_path,
    number_of,
    options_to_native,
    params_to_native,
)


class BuildChoices(ParamChoices, total=False):
    force: bool
    memory: int | None
    temp_dir: Path | None
    threads: int | None
    timeout: float | None


class Builder:
    """A build that is fed in parts, from any number of threads.

    Leaving its `with` block publishes the file, unless by an exception. Only `force` replaces a
    file of another format, kind or key rule, or a set that has keys by an empty one. `memory` is in
    bytes, and 1 GiB by default; the rest spills to `temp_dir`. `timeout` bounds the wait for the
    old file's writers, and is 10 seconds by default.
    """

    def __init__(
        self,
        path: Path,
        *,
        force: bool = False,
        memory: int | None = None,
        temp_dir: Path | None = None,
        threads: int | None = None,
        timeout: float | None = None,
        **params: Unpack[ParamChoices],
    ) -> None:
        self._params = choose_params(**params)
        self._builder = _native.Builder(
            lasting_path(path),
            params_to_native(self._params),
            options_to_native(force, memory, temp_dir, threads, timeout),
        )

    def update(self, keys: Keys) -> None:
        call_in_batches(self._builder.add_many, keys, self._params.key_rule)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exception_type: type[BaseException] | None, *details: object) -> None:
        if exception_type:
            self._builder.cancel()
        else:
            self._builder.finish()


def build(path: Path, keys: Keys, **choices: Unpack[BuildChoices]) -> None:
    """Makes a file of the keys. It takes the fields of Params, and the options of Builder."""
    with Builder(path, **choices) as builder:
        builder.update(keys)


def merge(
    path: Path,
    inputs: Iterable[Path],
    operation: Operation = "union",
    *,
    force: bool = False,
    threads: int | None = None,
    timeout: float | None = None,
) -> None:
    """Combines sets of equal parameters. They may be live, and `path` may be one of them."""
    if isinstance(inputs, str | bytes):
        raise TypeError("inputs is a list of paths")
    _native.merge(
        os.fsencode(path),
        tuple(map(os.fsencode, inputs)),
        number_of(operation, get_args(Operation), "operation"),
        options_to_native(force, threads=threads, timeout=timeout),
    )
