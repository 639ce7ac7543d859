"""Arrays and columns of NumPy, pandas, polars and Arrow, as batches that are read where they lie.

Nothing here imports those libraries: whoever has one's column has imported it.
"""

import sys
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from . import _native

# A generator or a range may be far larger than memory, and objects are larger than array items.
OBJECTS_AT_ONCE = 65536

_ARROW_MARKS = ("__arrow_c_array__", "__arrow_c_stream__", "num_chunks")
_NOT_KEYS = {"b": "bools", "f": "floats", "c": "complex numbers", "M": "dates", "m": "durations"}


class Batch(NamedTuple):
    """What one native call takes."""

    keys: object
    """A list or tuple, a buffer of native integers, or an object with __arrow_c_array__."""
    validity: object = None
    """Beside a buffer, a bit for each item, which as in Arrow is 0 for a null."""
    codes: object = None
    """A buffer with each row's position in `keys`, or -1 for a null."""


class _Chunk:
    """Of a stream. The native module only borrows from capsules, so all may share one schema."""

    def __init__(self, schema: object, array: object) -> None:
        self._capsules = schema, array

    def __arrow_c_array__(self) -> tuple[object, object]:
        return self._capsules


def _is_instance(value: object, module: str, *classes: str) -> bool:
    imported = sys.modules.get(module)
    return any(isinstance(value, getattr(imported, name, ())) for name in classes)


def is_table(keys: object) -> bool:
    """Iterating over one would give its rows, its columns or their names."""
    return (
        hasattr(type(keys), "columns")
        or getattr(keys, "ndim", 1) > 1
        or _is_instance(keys, "pandas", "MultiIndex")
    )


def _from_stream(column: Any) -> Iterator[Batch]:
    stream = column.__arrow_c_stream__()
    schema = _native.stream_schema(stream)
    while (array := _native.stream_next(stream)) is not None:
        yield Batch(_Chunk(schema, array))


def _refuse_type(dtype: Any, advice: str = "convert the column to one of those") -> TypeError:
    name = _NOT_KEYS[dtype.kind]
    return TypeError(f"keys are strings, binary, integers or UUIDs, not {name} ({dtype}); {advice}")


def _from_floats(array: Any) -> Batch:
    """A column that is empty or all null has this type for want of any other."""
    np = sys.modules["numpy"]
    values = np.ma.filled(array, np.nan)
    nulls = np.isnan(values)
    if nulls.all():
        return Batch((), codes=np.full(len(array), -1, np.int8))
    if nulls.any() and (values == np.floor(values))[~nulls].all():
        raise _refuse_type(
            array.dtype,
            f"row {nulls.argmax()} is null (NaN), for which pandas turns integers into floats and "
            'rounds those above 2**53. Read the column with dtype="Int64" or '
            'dtype_backend="numpy_nullable", and pass skip_nulls=True',
        )
    raise _refuse_type(array.dtype)


def _from_integers(array: Any, nulls: Any) -> Batch:
    np = sys.modules["numpy"]
    native = np.asarray(array, array.dtype.newbyteorder("="))
    if nulls is None or not nulls.any():
        return Batch(native)
    return Batch(native, validity=~np.packbits(nulls, bitorder="little"))


def _check_fixed_width(array: Any) -> None:
    width = array.dtype.itemsize
    if array.dtype.kind == "V":
        raise TypeError("NumPy's void items are not keys; pass one field, or keys.tolist()")
    if 0 in array.__array__().tobytes()[width - 1 :: width]:
        raise TypeError(
            f"an item of this S{width} array ends in a zero byte, which NumPy drops; pass "
            f'np.asarray(keys).view("V{width}").tolist() if each key has {width} bytes, or '
            "keys.tolist() if the zeros are padding"
        )


def _from_numpy(array: Any, objects_at_once: int) -> Iterable[Batch]:
    kind = array.dtype.kind
    if kind in "iu":
        is_masked = _is_instance(array, "numpy.ma", "MaskedArray")
        nulls = sys.modules["numpy.ma"].getmaskarray(array) if is_masked else None
        return [_from_integers(array, nulls)]
    if kind == "f":
        return [_from_floats(array)]
    if kind in _NOT_KEYS:
        raise _refuse_type(array.dtype)
    if kind in "SV" and array.dtype.itemsize:
        _check_fixed_width(array)
    # A masked item becomes None.
    firsts = range(0, len(array), objects_at_once)
    return (Batch(array[first : first + objects_at_once].tolist()) for first in firsts)


def _from_pandas(array: Any, objects_at_once: int) -> Iterable[Batch]:
    """A Series has an Arrow stream too, but that needs PyArrow, copies, and guesses at objects."""
    np, pd = sys.modules["numpy"], sys.modules["pandas"]
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        return _from_arrow(array.__arrow_array__())
    if isinstance(array, pd.arrays.IntegerArray):
        values = array.to_numpy(array.dtype.numpy_dtype, na_value=0)
        return [_from_integers(values, array.isna())]
    if isinstance(array, pd.Categorical):
        if array.categories.dtype.kind == "f":
            return [_from_floats(np.asarray(array, float))]
        return [Batch(_categories(array.categories.array), codes=array.codes)]
    is_numpy = isinstance(array, pd.arrays.NumpyExtensionArray)
    if array.dtype.kind in _NOT_KEYS and not is_numpy:
        raise _refuse_type(array.dtype)
    return _from_numpy(np.asarray(array), objects_at_once)


def _categories(array: Any) -> object:
    """In one piece, since any code may name any of them. None of them is null."""
    if len(array) == 0:
        return ()
    if _is_instance(array, "pandas.arrays", "ArrowExtensionArray"):
        chunked = array.__arrow_array__()
        return chunked.chunk(0) if chunked.num_chunks == 1 else chunked.combine_chunks()
    (batch,) = _from_pandas(array, len(array))
    return batch.keys


def _from_arrow(column: Any) -> Iterable[Batch]:
    if hasattr(column, "__arrow_c_array__"):
        return [Batch(column)]
    if hasattr(column, "__arrow_c_stream__"):
        return _from_stream(column)
    # A ChunkedArray has a stream only from PyArrow 16 on.
    return map(Batch, column.chunks)


def _from_polars(series: Any) -> Iterable[Batch]:
    # Arrow has no such types. Objects would come as their addresses, in the guise of binary.
    if str(series.dtype) not in ("Object", "Int128", "UInt128"):
        return _from_arrow(series)
    firsts = range(0, len(series), OBJECTS_AT_ONCE)
    return (Batch(series.slice(first, OBJECTS_AT_ONCE).to_list()) for first in firsts)


def column_batches(keys: Any) -> Iterable[Batch] | None:
    """None if the keys are no array or column."""
    if _is_instance(keys, "numpy", "ndarray"):
        return _from_numpy(keys, OBJECTS_AT_ONCE)
    if _is_instance(keys, "pandas", "Series", "Index"):
        return _from_pandas(keys.array, OBJECTS_AT_ONCE)
    if _is_instance(keys, "pandas.api.extensions", "ExtensionArray"):
        return _from_pandas(keys, OBJECTS_AT_ONCE)
    if _is_instance(keys, "polars", "Series") and hasattr(keys, "__arrow_c_stream__"):
        return _from_polars(keys)
    if any(hasattr(keys, name) for name in _ARROW_MARKS):
        return _from_arrow(keys)
    return None
