"""The stages of a growing or window filter."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._native import _Stage

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True, kw_only=True)
class Stage:
    """One Bloom filter of the chain."""

    start: datetime
    expiry: datetime | None
    """None in a filter that never forgets."""
    expired: bool
    """Lookups pass over it, and a later add will reuse its space."""
    capacity: int
    count: int
    """An estimate. A key that was renewed is in several stages."""
    bits: int
    bits_set: int
    hash_count: int
    target_fpr: float
    """Its share of the filter's rate, which it reaches when it is full."""
    current_fpr: float


def stage_from_native(native: "_Stage") -> Stage:
    start, expiry, fields = native
    return Stage(
        start=_EPOCH + timedelta(milliseconds=start),
        expiry=None if expiry is None else _EPOCH + timedelta(milliseconds=expiry),
        **fields,
    )
