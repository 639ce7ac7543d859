"""Making sets that are then changed in place."""

import os
from typing import Unpack

from . import _native
from ._errors import ExistsError, MismatchError
from ._params import ParamChoices, Path, choices_to_native, choose_params, options_to_native
from ._set import Set, open


def _check_zero_choices(path: Path, opened: Set, choices: ParamChoices) -> None:
    """The library takes a zero for no choice, but in these two it is a value like any other."""
    wanted = choose_params(**choices)
    for name in "ignore_case", "seed":
        ours, theirs = getattr(opened.params, name), getattr(wanted, name)
        if ours and not theirs and choices.keys() & {name, "like"}:
            raise MismatchError(f"{os.fsdecode(path)}: its {name} is {ours}, not {theirs}")


def create(
    path: Path,
    *,
    exist_ok: bool = False,
    timeout: float | None = None,
    **params: Unpack[ParamChoices],
) -> Set:
    """Makes an empty set and opens it for writing. It never replaces a file.

    With no `kind`, a `window` makes a window filter, a `capacity` alone a Bloom filter, and neither
    a growing filter.

    With `exist_ok` it opens the set that is there already, even if another process has only just
    made it. MismatchError names a parameter that was given and is not that set's. `timeout` is as
    for open().
    """
    native = choices_to_native(params)
    try:
        _native.create(os.fsencode(path), native)
    except ExistsError:
        if not exist_ok:
            raise
    opened = open(path, write=True, timeout=timeout)
    try:
        opened._check_params(native)
        _check_zero_choices(path, opened, params)
    except MismatchError:
        opened.close()
        raise
    return opened


def create_from(
    path: Path,
    bloom_path: Path,
    *,
    threads: int | None = None,
    timeout: float | None = None,
    **params: Unpack[ParamChoices],
) -> Set:
    """As create(), but a growing or window filter that starts with a Bloom filter's keys.

    That filter may be full, and is replaced if `path` names it too. `timeout` bounds the wait for
    its writers to leave, and is 10 seconds by default.

    The old keys keep the error rate that they have reached, so `fpr` must be at least a quarter
    more than that. By default it is that plus the Bloom filter's target.
    """
    with open(bloom_path) as bloom:
        _check_zero_choices(bloom_path, bloom, params)
    _native.create_from(
        os.fsencode(path),
        choices_to_native(params),
        os.fsencode(bloom_path),
        options_to_native(threads=threads, timeout=timeout),
    )
    return open(path, write=True)
