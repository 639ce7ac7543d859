"""Exact sets, bitmaps and filters in memory-mapped files, as the mmbits command has them.

    mmbits.build("seen.mmb", urls)
    with mmbits.open("seen.mmb") as seen:
        print("https://example.org/" in seen)

To make and change rings, see mmbits.ring. For builds across a cluster, see mmbits.spark. For a
crawler's duplicate filter, see mmbits.scrapy.
"""

import sys

from . import _native, ring
from ._answers import Answers
from ._build import Builder, MergeCounts, build, merge, merge_counts
from ._create import create, create_from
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
    NullKeyError,
    RangeError,
    ReplacedError,
    SaturatedError,
    VersionError,
)
from ._keys import Key, Keys
from ._members import Match
from ._memory import build_in_memory, from_roaring, open_buffer, open_fd
from ._params import Params
from ._ranges import AddressRange
from ._ring import Move, Node, Ring, open_ring
from ._set import Info, Set, info, open
from ._stages import Stage

# The GIL is what keeps one thread from closing a handle that another is using. A free-threaded
# Python turns it on for the native module, unless told not to.
if not getattr(sys, "_is_gil_enabled", lambda: True)():
    raise ImportError("mmbits needs the GIL; run Python without PYTHON_GIL=0 or -X gil=0")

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
    "NullKeyError",
    "Params",
    "RangeError",
    "ReplacedError",
    "Ring",
    "SaturatedError",
    "Set",
    "Stage",
    "VersionError",
    "build",
    "build_in_memory",
    "create",
    "create_from",
    "from_roaring",
    "info",
    "merge",
    "merge_counts",
    "open",
    "open_buffer",
    "open_fd",
    "open_ring",
    "ring",
]
