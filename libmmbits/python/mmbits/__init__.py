"""Exact sets, bitmaps and Bloom filters in memory-mapped files, as the mmbits command has them.

    mmbits.build("seen.mmb", urls)
    with mmbits.open("seen.mmb") as seen:
        print("https://example.org/" in seen)

To make and change rings, see mmbits.ring. For builds across a cluster, see mmbits.spark.
"""

from . import _native, ring
from ._answers import Answers
from ._build import Builder, MergeCounts, build, merge, merge_counts
from ._errors import (
    AbandonedError,
    AbsentKeyError,
    ArgumentError,
    BusyError,
    DamagedError,
    Error,
    ExistsError,
    FormatError,
    FullError,
    InvalidKeyError,
    MismatchError,
    RangeError,
    ReplacedError,
    SaturatedError,
    VersionError,
)
from ._keys import Key, Keys
from ._members import Match
from ._params import Params
from ._ranges import AddressRange
from ._ring import Move, Node, Ring, open_ring
from ._set import Info, Set, create, info, open

__version__: str = _native.version

__all__ = [
    "AbandonedError",
    "AbsentKeyError",
    "AddressRange",
    "Answers",
    "ArgumentError",
    "Builder",
    "BusyError",
    "DamagedError",
    "Error",
    "ExistsError",
    "FormatError",
    "FullError",
    "Info",
    "InvalidKeyError",
    "Key",
    "Keys",
    "Match",
    "MergeCounts",
    "MismatchError",
    "Move",
    "Node",
    "Params",
    "RangeError",
    "ReplacedError",
    "Ring",
    "SaturatedError",
    "Set",
    "VersionError",
    "build",
    "create",
    "info",
    "merge",
    "merge_counts",
    "open",
    "open_ring",
    "ring",
]
