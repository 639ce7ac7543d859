"""What counts as keys, and cutting them into batches that the library takes at once."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Protocol, SupportsIndex, TypeAlias

from ._errors import Error


class ArrowArray(Protocol):
    def __arrow_c_array__(self) -> tuple[object, object]: ...


Key: TypeAlias = str | bytes | SupportsIndex
Keys: TypeAlias = Iterable[Key] | ArrowArray

# A generator or a range may be far larger than memory.
_KEYS_AT_ONCE = 65536


def _is_whole(keys: object) -> bool:
    """Whether the native call reads it where it lies, or refuses it."""
    if isinstance(keys, str | list | tuple) or hasattr(keys, "__arrow_c_array__"):
        return True
    try:
        memoryview(keys).release()  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return False
    return True


def _batches(keys: Keys) -> Iterator[tuple[object, int]]:
    # Iterating over a DataFrame would give the names of its columns.
    if getattr(keys, "ndim", 1) > 1:
        raise TypeError("keys are one column, not a table")
    if hasattr(keys, "num_chunks") and hasattr(keys, "chunks"):
        yield from ((chunk, len(chunk)) for chunk in keys.chunks)
    elif _is_whole(keys) or not isinstance(keys, Iterable):
        yield keys, 0
    else:
        rest = iter(keys)
        while batch := tuple(islice(rest, _KEYS_AT_ONCE)):
            yield batch, len(batch)


def call_in_batches(call: Callable[[object], bytearray], keys: Keys) -> bytearray:
    """Joins the results. Earlier batches stay applied, so any exception says how far it got."""
    results = bytearray()
    done = 0
    try:
        for batch, count in _batches(keys):
            try:
                part = call(batch)
            except (Error, OSError, MemoryError) as error:
                done += getattr(error, "index", 0)
                results += getattr(error, "answers", b"")
                raise
            if results:
                results += part
            else:
                results = part
            done += count
    except Exception as error:
        vars(error).update(index=done, answers=bytes(results))
        raise
    return results
