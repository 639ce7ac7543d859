"""A batch's answers, in the two types that every library takes for a mask.

pandas reads any other sequence of bools as the positions 0 and 1.
"""

from contextlib import suppress
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

if TYPE_CHECKING:
    import numpy as np

Mask: TypeAlias = "np.ndarray[tuple[int], np.dtype[np.bool_]]"


class Column(Protocol):
    """An array or column of NumPy, pandas, polars or Arrow."""

    def __array__(self) -> Any: ...


class Answers(list[bool]):
    """A bool for each key, where the keys were not an array."""

    def tolist(self) -> list[bool]:
        """As an array's, so that one piece of code takes either."""
        return list(self)


def answers_for(keys: object, flags: bytearray) -> "Answers | Mask":
    if hasattr(keys, "__array__"):
        # Arrow and polars work without NumPy.
        with suppress(ImportError):
            import numpy as np

            return np.frombuffer(flags, np.bool_)
    return Answers(memoryview(flags).cast("?"))
