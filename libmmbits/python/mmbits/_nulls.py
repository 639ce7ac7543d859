"""The objects that stand for a missing value."""

import sys
from numbers import Number

# A program that has not imported a module has none of its nulls.
_CONSTANTS = (("pandas", "NA"), ("pandas", "NaT"), ("numpy.ma", "masked"))


def is_null(item: object) -> bool:
    if item is None:
        return True
    if any(item is getattr(sys.modules.get(module), name, None) for module, name in _CONSTANTS):
        return True
    # A NaN of any type, and NumPy's NaT, is not equal to itself.
    is_numpy_scalar = isinstance(item, getattr(sys.modules.get("numpy"), "generic", ()))
    return (is_numpy_scalar or isinstance(item, Number)) and bool(item != item)  # noqa: PLR0124
