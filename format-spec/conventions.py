"""The arithmetic of README.md, and the verdicts that every reader here gives."""

import xxhash  # type: ignore[import-not-found, unused-ignore]

GOLDEN_RATIO = 0x9E3779B97F4A7C15
U64 = 2**64


class Refused(Exception):
    """The file cannot be read. The subclass is the verdict."""


class Foreign(Refused):
    pass


class Newer(Refused):
    pass


class Damaged(Refused):
    pass


def require(condition: bool, part: str) -> None:
    if not condition:
        raise Damaged(part)


def xxh3(data: bytes, seed: int = 0) -> int:
    return int(xxhash.xxh3_64_intdigest(data, seed))


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)
