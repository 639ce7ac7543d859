"""Sets that are not files of their own. Each can only be read."""

from typing import TYPE_CHECKING, Unpack

from ._build import Feeder
from ._errors import ArgumentError
from ._keys import Keys
from ._params import (
    KeyRule,
    ParamChoices,
    Path,
    choose_params,
    key_rule_to_native,
    options_to_native,
    whole_number,
)
from ._set import Set

if TYPE_CHECKING:
    from _typeshed import HasFileno, ReadableBuffer


def open_buffer(data: "ReadableBuffer", *, key_rule: KeyRule | None = None) -> Set:
    """Opens the bytes of a sealed file, which must not change while the set is open.

    They are not copied if they start at a multiple of 8, as those of a bytes object do.
    """
    return Set._open_buffer(data, key_rule_to_native(key_rule))


def open_fd(
    file: "int | HasFileno",
    offset: int = 0,
    size: int | None = None,
    *,
    key_rule: KeyRule | None = None,
) -> Set:
    """Maps a sealed set that lies inside an open file, by default from `offset` up to its end.

    It is copied if the offset is no multiple of 8. The file may be closed afterwards.
    """
    if size == 0:
        raise ArgumentError("a set cannot have a size of 0")
    return Set._open_fd(
        file if isinstance(file, int) else file.fileno(),
        whole_number(offset, "offset"),
        whole_number(size or 0, "size"),
        key_rule_to_native(key_rule),
    )


def from_roaring(data: "ReadableBuffer", *, key_rule: KeyRule | None = None) -> Set:
    """An exact set from portable Roaring. By default its keys are int, or uint if it is 64-bit."""
    return Set._from_roaring(data, key_rule_to_native(key_rule))


def build_in_memory(
    keys: Keys,
    *,
    skip_nulls: bool = False,
    memory: int | None = None,
    temp_dir: Path | None = None,
    threads: int | None = None,
    **params: Unpack[ParamChoices],
) -> Set:
    """As build(), but it gives an open set. Only keys that exceed `memory` are written anywhere."""
    options = options_to_native(memory=memory, temp_dir=temp_dir, threads=threads)
    feeder = Feeder(None, choose_params(**params), options)
    feeder.update(keys, skip_nulls=skip_nulls)
    return feeder._builder.finish_in_memory(Set)
