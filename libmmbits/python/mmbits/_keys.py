"""What counts as keys, and cutting them into batches that the library takes at once."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, Protocol, SupportsIndex, TypeAlias

from ._errors import InvalidKeyError
from ._ranges import Address, AddressRange, Network


class ArrowArray(Protocol):
    def __arrow_c_array__(self) -> tuple[object, object]: ...


Key: TypeAlias = str | bytes | SupportsIndex | Address | Network | AddressRange | range
Keys: TypeAlias = Iterable[Key] | ArrowArray

# A native call appends how many keys it got through, and their results, even if it then raises.
Progress: TypeAlias = list[tuple[int, bytearray]]

# A generator or a range may be far larger than memory.
_KEYS_AT_ONCE = 65536


def _buffer_format(keys: Any) -> str | None:
    try:
        with memoryview(keys) as view:
            return view.format.lstrip("@=<>!")
    except (TypeError, ValueError):
        return None


def _is_one_value(keys: Any) -> bool:
    """Whether it is a scalar or a string, whose bytes, letters or fields would pass for keys."""
    if isinstance(keys, str) or hasattr(type(keys), "as_py") or getattr(keys, "ndim", 1) == 0:
        return True
    # Only NumPy and the array module say that their bytes are numbers.
    has_numbers = hasattr(keys, "dtype") or getattr(keys, "typecode", None) in ("b", "B")
    return not has_numbers and _buffer_format(keys) in ("b", "B", "c", "u", "w")


def _check_column(keys: Any) -> None:
    """Refuses what would give other keys than it holds."""
    if _is_one_value(keys):
        raise TypeError(
            f"this takes many keys, and a {type(keys).__name__} is one value; put a single str, "
            "bytes or int in a list"
        )
    # Iterating over a DataFrame would give the names of its columns.
    if getattr(keys, "ndim", 1) > 1:
        raise TypeError("keys are one column, not a table")

    kind = getattr(getattr(keys, "dtype", None), "kind", None)
    if kind == "b":
        raise TypeError("a key is a str, bytes or int, not a bool")
    if kind in ("S", "V") and (width := keys.dtype.itemsize):
        if kind == "V":
            raise TypeError("NumPy's void items are not keys; pass one field, or keys.tolist()")
        if 0 in keys.__array__().tobytes()[width - 1 :: width]:
            raise TypeError(
                f"an item of this S{width} array ends in a zero byte, which NumPy drops; pass "
                f'np.asarray(keys).view("V{width}").tolist() if each key has {width} bytes, or '
                "keys.tolist() if the zeros are padding"
            )


def _lines(file: Iterator[Any], skip_empty: bool, trimmed: bool) -> Iterator[str | bytes]:
    """As the command reads a list: line ends and a byte order mark are no part of a key."""
    first = next(file, None)
    if first is None:
        return
    marks = ("\ufeff", "\r", "\n", "\0", " \t\v\f\r" if trimmed else "")
    mark, cr, newline, zero, blanks = marks if isinstance(first, str) else map(str.encode, marks)
    # With no newline in the file, carriage returns end its lines.
    head = [first] if first.endswith(newline) else first.removesuffix(cr).split(cr)
    for line in chain(head, file):
        if zero in line:
            raise InvalidKeyError("a line holds a zero byte; unpack or decode the file first")
        key = line.removeprefix(mark).removesuffix(newline).removesuffix(cr)
        if not skip_empty or key.strip(blanks):
            yield key


def _batches(keys: Any, answered: bool, key_rule: str | None) -> Iterable[object]:
    if isinstance(keys, list | tuple):
        return [keys]
    _check_column(keys)
    if hasattr(type(keys), "num_chunks"):
        return keys.chunks  # type: ignore[no-any-return]
    # The native call reads these where they lie, or refuses them.
    if hasattr(keys, "__arrow_c_array__") or _buffer_format(keys):
        return [keys]
    rest = iter(keys)
    if callable(getattr(keys, "readline", None)):
        # Answers must stay in step with the lines.
        rest = _lines(rest, skip_empty=not answered, trimmed=key_rule != "bytes")
    parts = iter(lambda: tuple(islice(rest, _KEYS_AT_ONCE)), ())
    # Even no keys make one call, which checks the handle and the other arguments.
    return chain([next(parts, ())], parts)


def call_in_batches(
    call: Callable[[object, Progress], None],
    keys: object,
    key_rule: str | None = None,
    *,
    answered: bool = False,
) -> bytearray:
    """Joins the results. Earlier batches stay applied, so any exception says how far it got."""
    progress: Progress = []
    try:
        for batch in _batches(keys, answered, key_rule):
            call(batch, progress)
        if len(progress) == 1:
            return progress[0][1]
        return bytearray().join(results for _, results in progress)
    except BaseException as error:
        index = sum(count for count, _ in progress)
        results = b"".join(results for _, results in progress)
        # A ring's results are wider, and are not answers.
        vars(error).update(index=index, answers=results if len(results) == index else b"")
        raise
