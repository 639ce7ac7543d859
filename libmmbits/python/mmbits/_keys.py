"""What counts as keys, and cutting them into batches that the library takes at once."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, Protocol, SupportsIndex, TypeAlias
from uuid import UUID

from ._columns import OBJECTS_AT_ONCE, Batch, column_batches, is_table
from ._errors import InvalidKeyError, NullKeyError
from ._ranges import Address, AddressRange, Network


class ArrowArray(Protocol):
    def __arrow_c_array__(self) -> tuple[object, object]: ...


class ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


Key: TypeAlias = str | bytes | SupportsIndex | UUID | Address | Network | AddressRange | range
Keys: TypeAlias = Iterable[Key | None] | ArrowArray | ArrowStream

# A native call appends how many rows it got through, and their results, even if it then raises.
Progress: TypeAlias = list[tuple[int, bytearray]]
# It takes a batch and whether to skip nulls, and returns False if it stopped at one.
BatchCall: TypeAlias = Callable[[Batch, bool, Progress], bool]

_NATIVE_INTEGERS = frozenset("bhilqnBHILQN")


def _buffer_format(keys: Any) -> str | None:
    try:
        with memoryview(keys) as view:
            return view.format.lstrip("@=<")
    except (TypeError, ValueError):
        return None


def _is_one_value(keys: Any) -> bool:
    """Whether it is a scalar or a string, whose bytes, letters or fields would pass for keys."""
    if isinstance(keys, str) or hasattr(type(keys), "as_py") or getattr(keys, "ndim", 1) == 0:
        return True
    # Only NumPy and the array module say that their bytes are numbers.
    has_numbers = hasattr(keys, "dtype") or getattr(keys, "typecode", None) in ("b", "B")
    return not has_numbers and _buffer_format(keys) in ("b", "B", "c", "u", "w")


def _check_many(keys: Any) -> None:
    """Refuses what would give other keys than it holds."""
    if _is_one_value(keys):
        raise TypeError(
            f"this takes many keys, and a {type(keys).__name__} is one value; put a single str, "
            "bytes or int in a list"
        )
    if is_table(keys):
        raise TypeError('keys are one column, not a table; pick a column, as in table["name"]')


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


def _batches(keys: Any, answered: bool, key_rule: str | None) -> Iterable[Batch]:
    if isinstance(keys, list | tuple):
        return [Batch(keys)]
    _check_many(keys)
    if (batches := column_batches(keys)) is not None:
        return batches
    if _buffer_format(keys) in _NATIVE_INTEGERS:
        return [Batch(keys)]
    rest = iter(keys)
    if callable(getattr(keys, "readline", None)):
        # Answers must stay in step with the lines.
        rest = _lines(rest, skip_empty=not answered, trimmed=key_rule != "bytes")
    return map(Batch, iter(lambda: tuple(islice(rest, OBJECTS_AT_ONCE)), ()))


def _rows_done(progress: Progress) -> int:
    return sum(count for count, _ in progress)


def call_in_batches(
    call: BatchCall,
    keys: object,
    key_rule: str | None = None,
    *,
    answered: bool = False,
    skip_nulls: bool = False,
) -> bytearray:
    """Joins the results. Earlier batches stay applied, so any exception says how far it got."""
    progress: Progress = []
    try:
        for batch in _batches(keys, answered, key_rule):
            if not call(batch, skip_nulls, progress):
                raise NullKeyError(
                    f"row {_rows_done(progress)} is null, and a null is not a key; drop the nulls, "
                    "or pass skip_nulls=True"
                )
        if not progress:
            # Even no keys make one call, which checks the handle and the other arguments.
            call(Batch(()), skip_nulls, progress)
        if len(progress) == 1:
            return progress[0][1]
        return bytearray().join(results for _, results in progress)
    except BaseException as error:
        index = _rows_done(progress)
        results = b"".join(results for _, results in progress)
        # A ring's results are wider, and are not answers.
        vars(error).update(index=index, answers=results if len(results) == index else b"")
        raise
