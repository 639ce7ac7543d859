"""A set's members as one array of NumPy or Arrow."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from . import _members, _native
from ._errors import RangeError
from ._params import KeyRule

if TYPE_CHECKING:
    import numpy.typing as npt
    import pyarrow as pa

    from ._native import Listing

# Their names in both libraries, and their sizes.
_INTEGERS: dict[KeyRule | None, tuple[str, int]] = {
    "int": ("int64", 8),
    "uint": ("uint64", 8),
    "ip": ("uint32", 4),
}
# An offset or a pointer.
_LEAST_KEY_SIZE = 8
# Ctrl-C is noticed between calls.
_BYTES_AT_ONCE = 256 << 20


def _check_fits(count: int, item_size: int, advice: str) -> None:
    """The kernel may grant more memory than it has, and kill the process that then fills it."""
    memory = _native.memory_size()
    if count * item_size > memory:
        raise MemoryError(
            f"an array of {count} members needs {count * item_size} bytes or more, and this "
            f"machine or container has {memory}; {advice}"
        )


def _read_values(listing: "Listing", width: int, allocate: Callable[[int], Any]) -> Any:
    """A buffer of bytes with all of them. The count is only a guess, since a bitmap may be live."""
    # This raises for IPv6 addresses, which are better named than counted.
    first = bytearray(width)
    try:
        size = listing.read_values(first)
    except RangeError:
        raise RangeError(
            "the set has IPv6 addresses, which no array of integers holds; use networks() or "
            "ranges()"
        ) from None
    count = listing.count()
    _check_fits(count, width, "use ranges()")

    # With room to spare, the end is found without growing.
    buffer = allocate((count + count // 1024 + 2) * width)
    view = memoryview(buffer).cast("B")
    view[:width] = first
    while read := listing.read_values(view[size : size + _BYTES_AT_ONCE]):
        size += read
        if size == len(view):
            _check_fits(size // width, 3 * width, "use ranges()")
            buffer, full = allocate(2 * size), view
            view = memoryview(buffer).cast("B")
            view[:size] = full
    return buffer[:size]


def _allocate_in_numpy(size: int) -> Any:
    """NumPy asks for huge pages, which take far fewer faults to fill."""
    import numpy as np

    return np.empty(size, np.uint8)


def to_numpy(listing: "Listing", key_rule: KeyRule | None) -> "npt.NDArray[Any]":
    import numpy as np

    if key_rule in _INTEGERS:
        name, width = _INTEGERS[key_rule]
        values: npt.NDArray[Any] = _read_values(listing, width, _allocate_in_numpy).view(name)
        return values
    _check_fits(listing.count(), _LEAST_KEY_SIZE, "iterate over the set")
    return np.fromiter(_members.members(listing, key_rule), object)


def to_arrow(listing: "Listing", key_rule: KeyRule | None) -> "pa.Array":
    import pyarrow as pa

    def allocate(size: int) -> Any:
        with suppress(ImportError):
            return _allocate_in_numpy(size)
        return pa.allocate_buffer(size)

    if key_rule in _INTEGERS:
        name, width = _INTEGERS[key_rule]
        values = pa.py_buffer(_read_values(listing, width, allocate))
        return pa.Array.from_buffers(pa.type_for_alias(name), len(values) // width, [None, values])

    _check_fits(listing.count(), _LEAST_KEY_SIZE, "iterate over the set")
    offsets, text = map(pa.py_buffer, listing.read_keys())
    layout = len(offsets) // 8 - 1, [None, offsets, text]
    if key_rule != "bytes":
        # Only text can be other than ASCII. No string is the same key as text that is not UTF-8.
        with suppress(pa.ArrowInvalid):
            strings = pa.Array.from_buffers(pa.large_string(), *layout)
            strings.validate(full=key_rule == "text")
            return strings
    return pa.Array.from_buffers(pa.large_binary(), *layout)
