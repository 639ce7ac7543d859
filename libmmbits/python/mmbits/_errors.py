"""The library's statuses as exceptions. A failed system call is a plain OSError."""


class Error(Exception):
    """Its text is the library's message."""

    index: int = 0
    """How many rows of a batch were done before it stopped."""

    answers: bytes = b""
    """From test_and_add_many: for each of those, 1 if it was there already, or 0."""


class ArgumentError(Error, ValueError):
    """A bad parameter, or a call that this kind of set does not have."""


class InvalidKeyError(Error, ValueError):
    """A key that is not valid under the key rule."""


class NullKeyError(InvalidKeyError, TypeError):
    """A null, None or NaN in place of a key. In a batch, `index` is its row."""


class RangeError(Error, ValueError):
    """A valid key that the set cannot hold, such as one outside its span."""


class FullError(Error):
    """More keys would take a filter past twice its target error rate, or its limit of growth.

    `create_from` makes a growing filter that goes on from a full Bloom filter.
    """


class FormatError(Error):
    """Not a file of the expected format."""


class VersionError(Error):
    """An intact file that needs a newer mmbits."""


class DamagedError(Error):
    """A truncated or corrupt file."""


class ExistsError(Error, FileExistsError):
    """The call would replace a file that it may not."""


class BusyError(Error, TimeoutError):
    """The wait for another process ended first."""


class ReplacedError(Error):
    """The file was overwritten in place, or a writer's path names it no longer. Open it again."""


class MismatchError(Error):
    """A set's parameters are not those asked for, or those of a set to merge it with."""


class AbandonedError(Error):
    """The file must be repaired before it can be used for this."""


class AbsentKeyError(Error, LookupError):
    """A key to be removed from a counting filter is not in it."""


class SaturatedError(Error):
    """A tally has lost count of the value, and so cannot undo an add."""


_SYSTEM = 5
_MEMORY = 6
_BY_STATUS: dict[int, type[Error]] = {
    1: ArgumentError,
    2: InvalidKeyError,
    3: RangeError,
    4: FullError,
    7: FormatError,
    8: VersionError,
    9: DamagedError,
    10: ExistsError,
    11: BusyError,
    12: ReplacedError,
    13: MismatchError,
    14: AbandonedError,
    15: AbsentKeyError,
    16: SaturatedError,
}


def log_refusal(message: str) -> None:
    """Not a warning, which Python would show only once, or raise in the midst of a good query."""
    import logging

    logging.getLogger("mmbits").warning("%s; still answering from the old file", message)


def from_status(status: int, system_error: int, message: str) -> Exception:
    if status == _SYSTEM:
        return OSError(system_error, message)
    if status == _MEMORY:
        return MemoryError(message)
    return _BY_STATUS[status](message)
