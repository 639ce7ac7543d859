"""Usage: algebra.py FOLDER COUNT SPAN SEED ROUNDS

Times set algebra on three open exact sets, each of COUNT IDs drawn from SPAN, against pyroaring on
bitmaps in memory. Past 2^32 the IDs are drawn from a common pool, so that the sets overlap. Each
line of output is a contender, a measure and its seconds for one of the COUNT.
"""

import sys
from array import array
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mmbits
import numpy as np
from binding import timed
from pyroaring import BitMap, BitMap64


def draw(chance: np.random.Generator, count: int, span: int) -> list[Any]:
    pool = chance.integers(0, span, 3 * count) if span > 2**32 else span
    return [np.sort(chance.choice(pool, count, replace=False)) for _ in range(3)]


def members(result: Any) -> Any:
    if isinstance(result, mmbits.Set):
        return result.to_numpy()
    return np.asarray(result.to_array() if isinstance(result, BitMap | BitMap64) else result)


def main() -> None:
    folder, (count, span, seed, rounds) = Path(sys.argv[1]), map(int, sys.argv[2:])
    ids = draw(np.random.default_rng(seed), count, span)
    paths = [folder / f"{span}-{name}.mmb" for name in "abc"]
    for path, values in zip(paths, ids, strict=True):
        mmbits.build(path, values, kind="exact", key_rule="int")
    a, b, c = map(mmbits.open, paths)

    bitmap: Any = BitMap64 if span > 2**32 else BitMap
    code = "Q" if span > 2**32 else "I"
    x, y, z = (bitmap(array(code, values.astype(code).tobytes())) for values in ids)

    # Roaring's own array is half as wide below 2^32, and IDs that meet a column need the widening.
    measures: dict[str, tuple[Callable[[], Any], Callable[[], Any]]] = {
        "(a & b) - c": (lambda: (a & b) - c, lambda: (x & y) - z),
        "a | b": (lambda: a | b, lambda: x | y),
        "count of a & b": (lambda: a.intersection_count(b), lambda: x.intersection_cardinality(y)),
        "to_numpy": (
            a.to_numpy,
            lambda: np.asarray(x.to_array(), np.int64 if code == "I" else None),
        ),
        "to_numpy against any width": (a.to_numpy, x.to_array),
    }
    for measure, (ours, theirs) in measures.items():
        assert np.array_equal(members(ours()), members(theirs()))
        for _ in range(rounds):
            timed("mmbits", measure, count, ours)
            timed("pyroaring", measure, count, theirs)


if __name__ == "__main__":
    main()
