"""The forms that a list of keys takes in NumPy, pandas, polars and Arrow. None is a null."""

from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa


def arrow_forms(type):
    def whole(keys):
        return pa.array(keys, type)

    def sliced(keys):
        return whole([*keys[:2], None, *keys, None])[min(len(keys), 2) + 1 : -1]

    def chunked(keys):
        array = whole(keys)
        cuts = [0, 0, 1, 10, 10, *range(77, len(keys), 2100), len(keys) + 10]
        chunks = [array[first:end] for first, end in pairwise(cuts)]
        return pa.chunked_array(chunks, type)

    def dictionary(keys):
        entries = list(dict.fromkeys(key for key in keys if key is not None))
        codes = {key: code for code, key in enumerate(entries)}
        indices = pa.array([None, *map(codes.get, keys)], pa.uint16())[1:]
        return pa.DictionaryArray.from_arrays(indices, sliced(entries))

    def null_entry(keys):
        entries = list(dict.fromkeys(keys))
        codes = {key: code for code, key in enumerate(entries)}
        indices = pa.array([codes[key] for key in keys], pa.int32())
        return pa.DictionaryArray.from_arrays(indices, sliced(entries))

    def in_pandas(keys):
        return pd.Series(pd.arrays.ArrowExtensionArray(chunked(keys)))

    forms = [whole, sliced, chunked, dictionary, null_entry, in_pandas]
    return {f"Arrow {type} {form.__name__}": form for form in forms}


def object_forms():
    def with_null(null):
        return lambda keys: pd.Series([null if key is None else key for key in keys], dtype=object)

    nulls = [None, float("nan"), np.float32("nan"), pd.NA, pd.NaT]
    return {
        "list": list,
        "iterator": iter,
        "NumPy object": lambda keys: np.array(keys, object),
        "polars Object": lambda keys: pl.Series(keys, dtype=pl.Object),
        **{f"pandas object {null!r}": with_null(null) for null in nulls},
    }


def polars_forms(dtype):
    def chunked(keys):
        parts = [pl.Series(part, dtype=dtype) for part in ([None, *keys[:99]], keys[99:])]
        return pl.concat(parts, rechunk=False)[1:]

    return {
        f"polars {dtype}": lambda keys: pl.Series(keys, dtype=dtype),
        f"polars {dtype} chunked": chunked,
    }


def pandas_forms(dtype, name):
    return {
        f"pandas {name}": lambda keys: pd.Series(pd.array(keys, dtype)),
        f"pandas {name} array": lambda keys: pd.array(keys, dtype),
        f"pandas {name} Index": lambda keys: pd.Index(pd.array(keys, dtype)),
        f"pandas {name} strided": lambda keys: pd.Series(pd.array(keys[::-1], dtype))[::-1],
        f"pandas {name} category": lambda keys: pd.Series(pd.array(keys, dtype)).astype("category"),
    }


def integer_forms(name):
    """`name` is NumPy's, such as uint16."""
    capitalized = name.replace("uint", "UInt").replace("int", "Int")

    def masked(keys):
        return np.ma.array([key or 0 for key in keys], name, mask=[key is None for key in keys])

    return {
        **arrow_forms(pa.type_for_alias(name)),
        **polars_forms(getattr(pl, capitalized)),
        **pandas_forms(capitalized, capitalized),
        f"masked {name}": masked,
        f"masked {name} as a list": lambda keys: list(masked(keys)),
    }


def text_forms():
    forms = {**object_forms(), **polars_forms(pl.String), **polars_forms(pl.Categorical)}
    for type in pa.string(), pa.large_string(), pa.string_view():
        forms |= arrow_forms(type)
    for storage in "python", "pyarrow":
        forms |= pandas_forms(pd.StringDtype(storage), f"string[{storage}]")
        forms |= pandas_forms(pd.StringDtype(storage, np.nan), f"str[{storage}]")
    forms["NumPy StringDType"] = lambda keys: np.array(keys, np.dtypes.StringDType(na_object=None))
    return forms


def binary_forms():
    forms = {**object_forms(), **polars_forms(pl.Binary)}
    for type in pa.binary(), pa.large_binary(), pa.binary_view(), pa.binary(16):
        forms |= arrow_forms(type)
    return forms
