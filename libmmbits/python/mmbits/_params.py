"""Parameters and options, by name here and by number in the library."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from enum import IntFlag
from numbers import Real
from typing import TYPE_CHECKING, Literal, TypeAlias, TypedDict, Unpack, get_args

from . import _native
from ._errors import ArgumentError

if TYPE_CHECKING:
    from ._native import _BuildOptions, _Params

Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
State: TypeAlias = Literal["sealed", "live", "abandoned"]
Kind: TypeAlias = Literal[
    "bloom", "bitmap", "counting", "tally", "exact", "growing", "window", "static", "dcso", "guava"
]

# Each is in the order of its C enum, which starts at 1.
KeyRule: TypeAlias = Literal["text", "bytes", "int", "ip", "hex", "uint", "host", "domain"]
Operation: TypeAlias = Literal["union", "intersect", "diff", "xor"]
Scheme: TypeAlias = Literal["balanced", "ketama", "twemproxy"]
Action: TypeAlias = Literal["create", "add", "set", "remove", "zone", "revert", "rebalance"]

_NEVER_WAIT = -1
_WAIT_FOREVER = 2**63 - 1
_MILLISECOND = timedelta(milliseconds=1)


class Trait(IntFlag):
    """Those of the library's mmb_trait that are asked for here."""

    NATIVE = 1 << 0
    EXACT = 1 << 1
    LISTS = 1 << 2
    TAKES_RANGES = 1 << 3
    ADDS = 1 << 4
    COUNTS = 1 << 6
    UNITES = 1 << 7
    HAS_CAPACITY = 1 << 11
    HAS_SPAN = 1 << 12
    GROWS = 1 << 14
    FORGETS = 1 << 15


_KINDS = _native.kinds()


def kinds_with(traits: Trait) -> dict[str, int]:
    """Their numbers, by name."""
    return {name: number for name, number, flags, _ in _KINDS if flags & traits == traits}


def number_of(name: str, names: Sequence[str], what: str) -> int:
    if name not in names:
        raise ArgumentError(f"{what} must be one of {', '.join(names)}, not {name!r}")
    return names.index(name) + 1


def whole_number(number: object, what: str, least: int = 0, bits: int = 64) -> int:
    """It may be spelled as a float, such as 1e9."""
    if not (isinstance(number, Real) and least <= float(number) and number % 1 == 0):
        raise ArgumentError(f"{what} must be a whole number from {least} up, not {number!r}")
    whole: int = int(number)  # type: ignore[call-overload]
    if whole >= 2**bits:
        raise ArgumentError(f"{what} must fit {bits} bits, and {number} does not")
    return whole


class ParamChoices(TypedDict, total=False):
    like: "Params"
    kind: Kind
    key_rule: KeyRule | None
    ignore_case: bool
    capacity: int | None
    fpr: float | None
    seed: int
    span: range | None
    window: timedelta | None


@dataclass(frozen=True, kw_only=True)
class Params:
    """What a set is. The same parameters and keys give the same file, unless it has stages."""

    kind: Kind = "bloom"
    key_rule: KeyRule | None = None
    """By default int for a bitmap or tally, and otherwise text."""
    ignore_case: bool = False
    capacity: int | None = None
    """Without one, a build sizes a filter itself. In a filter that grows, the first stage's.
    A static filter takes none."""
    fpr: float | None = None
    """By default 0.001. For a new filter, below 0.5. A static filter's real rate is this rounded
    down to a power of two, and at least 2**-32."""
    seed: int = 0
    span: range | None = None
    """The values that a bitmap or tally can hold; by default range(2**32)."""
    window: timedelta | None = None
    """A window filter keeps a key for at least this long, and at most a quarter longer."""

    @property
    def is_exact(self) -> bool:
        return self.kind in kinds_with(Trait.EXACT)


def choose_params(**choices: Unpack[ParamChoices]) -> Params:
    rest: dict[str, object] = dict(choices)
    if choices.get("key_rule") == "domain":
        default = Params(kind="exact")
    elif choices.get("window") is not None:
        default = Params(kind="window")
    else:
        default = Params()
    like = rest.pop("like", default)
    if not isinstance(like, Params):
        raise TypeError(f"like must be a set's params, not {like!r}")
    return replace(like, **rest)  # type: ignore[arg-type]


def key_rule_of(params: Params) -> KeyRule | None:
    """With the kind's default filled in."""
    defaults = {name: key_rule for name, _, _, key_rule in _KINDS}
    return params.key_rule or defaults.get(params.kind)


def key_rule_to_native(key_rule: KeyRule | None) -> int:
    return number_of(key_rule, get_args(KeyRule), "key_rule") if key_rule else 0


def _window_to_native(window: timedelta | None) -> int:
    """Rounded up, so that no key is forgotten early."""
    if window is None:
        return 0
    if not (isinstance(window, timedelta) and window > timedelta(0)):
        raise ArgumentError(f"window must be a timedelta of a second or more, not {window!r}")
    return -(window // -_MILLISECOND)


def params_to_native(params: Params) -> "_Params":
    """To the library zero means the default, so a zero that was asked for is refused here."""
    span = params.span
    if params.fpr is not None and not (isinstance(params.fpr, Real) and params.fpr):
        raise ArgumentError(f"fpr must be above 0 and below 0.5, not {params.fpr!r}")
    if span is not None and not (
        isinstance(span, range) and span.step == 1 and -(2**63) <= span.start < span.stop <= 2**63
    ):
        raise ArgumentError(f"span must be a range of consecutive 64-bit integers, not {span!r}")
    native = kinds_with(Trait.NATIVE)
    if params.kind not in native:
        raise ArgumentError(f"kind must be one of {', '.join(native)}, not {params.kind!r}")
    return (
        native[params.kind],
        key_rule_to_native(key_rule_of(params)),
        params.ignore_case,
        0 if params.capacity is None else whole_number(params.capacity, "capacity", 1),
        params.fpr or 0.0,
        whole_number(params.seed, "seed"),
        span.start if span else 0,
        whole_number(span.stop - span.start, "the size of span") if span else 0,
        _window_to_native(params.window),
    )


def choices_to_native(choices: ParamChoices) -> "_Params":
    """A kind or key rule that was not chosen is left to the library, or to an existing file."""
    params = choose_params(**choices)
    native = params_to_native(params)
    kind = native[0] if choices.keys() & {"kind", "like"} else 0
    return (kind, key_rule_to_native(params.key_rule), *native[2:])


def params_from_native(native: "_Params") -> Params:
    kind, key_rule, ignore_case, capacity, fpr, seed, base, span, window = native
    return Params(
        kind=next(name for name, number, *_ in _KINDS if number == kind),
        key_rule=get_args(KeyRule)[key_rule - 1],
        ignore_case=ignore_case,
        capacity=capacity or None,
        fpr=fpr or None,
        seed=seed,
        span=range(base, base + span) if span else None,
        window=window * _MILLISECOND or None,
    )


def wait_to_native(seconds: float | None) -> int:
    if seconds is None:
        return 0
    if not isinstance(seconds, Real) or math.isnan(seconds):
        raise ArgumentError(f"timeout must be a number of seconds, not {seconds!r}")
    if seconds <= 0:
        return _NEVER_WAIT
    return math.ceil(min(seconds * 1000, _WAIT_FOREVER))


def options_to_native(
    force: bool = False,
    memory: int | None = None,
    temp_dir: Path | None = None,
    threads: int | None = None,
    timeout: float | None = None,
    max_change: float | None = None,
) -> "_BuildOptions":
    if max_change is not None and not (isinstance(max_change, Real) and max_change >= 1):
        raise ArgumentError(f"max_change must be a number of at least 1, not {max_change!r}")
    return (
        force,
        whole_number(memory or 0, "memory"),
        lasting_path(temp_dir or ""),
        whole_number(threads or 0, "threads"),
        wait_to_native(timeout),
        float(max_change or 0),
    )


def names_to_native(names: Iterable[str], what: str) -> tuple[bytes, ...]:
    """A str would pass for a list of its letters."""
    if isinstance(names, str | bytes):
        raise TypeError(f"{what} takes many names; put a single one in a list")
    listed = tuple(names)
    for name in listed:
        if not isinstance(name, str):
            raise TypeError(f"a name in {what} is a str, not {name!r}")
    return tuple(name.encode() for name in listed)


def lasting_path(path: Path) -> bytes:
    """One that names the same file after a change of folder. abspath would mistake "link/.."."""
    name = os.fsencode(path)
    return name if not name or os.path.isabs(name) else os.path.join(os.getcwdb(), name)
