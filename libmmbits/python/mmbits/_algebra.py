"""Combining open sets, and saving them."""

import os
from typing import Self, get_args

from . import _native
from ._params import (
    Operation,
    Params,
    Path,
    number_of,
    options_to_native,
    params_from_native,
)

# As mmb_foreign_format, with 0 for an mmbits file.
_MMBITS = 0
_ROARING = 1
_ROARING64 = 4

_DEFAULTS = options_to_native()
_OPERATIONS = {name: number_of(name, get_args(Operation), "") for name in get_args(Operation)}


class Algebra(_native.Set):
    """The part of Set that makes other sets. Each result is a read-only set in memory."""

    _writes = False

    @property
    def params(self) -> Params:
        """As `like`, they make a file that merges with this one, if its kind merges."""
        return params_from_native(self._params())

    def union(self, *others: "Algebra") -> Self:
        return self._merge((self, *others), _OPERATIONS["union"], _DEFAULTS)

    def intersection(self, *others: "Algebra") -> Self:
        return self._merge((self, *others), _OPERATIONS["intersect"], _DEFAULTS)

    def difference(self, *others: "Algebra") -> Self:
        return self._merge((self, *others), _OPERATIONS["diff"], _DEFAULTS)

    def symmetric_difference(self, other: "Algebra") -> Self:
        return self._merge((self, other), _OPERATIONS["xor"], _DEFAULTS)

    def __or__(self, other: "Algebra") -> Self:
        return self.union(other)

    def __and__(self, other: "Algebra") -> Self:
        return self.intersection(other)

    def __sub__(self, other: "Algebra") -> Self:
        return self.difference(other)

    def __xor__(self, other: "Algebra") -> Self:
        return self.symmetric_difference(other)

    def _refuse_in_place(self, other: "Algebra") -> Self:
        """Python would put a new set in the variable, and leave the writer's file as it was."""
        if self._writes:
            raise TypeError(
                "an operator makes a new set, and does not change a file; use update() or "
                "difference_update()"
            )
        return NotImplemented  # type: ignore[no-any-return]

    __ior__ = __iand__ = __isub__ = __ixor__ = _refuse_in_place

    def union_count(self, *others: "Algebra") -> int:
        """The size of the union, without making it."""
        return self._exact_count("union", others)

    def intersection_count(self, *others: "Algebra") -> int:
        """The size of the intersection, without making it."""
        return self._exact_count("intersect", others)

    def difference_count(self, *others: "Algebra") -> int:
        """The size of the difference, without making it."""
        return self._exact_count("diff", others)

    def _exact_count(self, operation: Operation, others: tuple["Algebra", ...]) -> int:
        if not self.params.is_exact:
            raise TypeError("filters have no exact sizes; mmbits.merge_counts() gives estimates")
        count = self._merge_count((self, *others), _OPERATIONS[operation], _DEFAULTS)
        assert count is not None
        return count

    def save(self, path: Path, *, force: bool = False, timeout: float | None = None) -> None:
        """Publishes a checked copy, as a build does. The options are Builder's."""
        self._save(os.fsencode(path), options_to_native(force, timeout=timeout))

    def to_bytes(self) -> bytes:
        """The bytes of that file, for open_buffer(). A live set gives a snapshot."""
        return self._serialize(_MMBITS, _DEFAULTS)

    def to_roaring(self) -> bytes:
        """The members as portable 32-bit Roaring. One outside 0 to 2**32-1 raises RangeError."""
        return self._serialize(_ROARING, _DEFAULTS)

    def to_roaring64(self) -> bytes:
        """The members as portable 64-bit Roaring. A negative one raises RangeError."""
        return self._serialize(_ROARING64, _DEFAULTS)
