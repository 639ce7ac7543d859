"""Usage: columns.py FOLDER COUNT SEED ROUNDS

Times pandas and polars columns against the NumPy or Arrow array of the same keys. Each line of
output is a contender, a measure and its seconds for one key.
"""

import filecmp
import sys
from functools import partial
from pathlib import Path
from typing import Any

import mmbits
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from binding import timed


def varied_strings(chance: np.random.Generator, count: int) -> pa.Array:
    """Of 4 to 40 letters in no order, so that no branch on a length can be predicted."""
    offsets = np.concatenate([[0], np.cumsum(chance.integers(4, 41, count))]).astype(np.int32)
    letters = chance.integers(ord("a"), ord("z") + 1, offsets[-1], np.uint8)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(letters)]
    return pa.Array.from_buffers(pa.string(), count, buffers)


def compare(folder: Path, what: str, array: Any, columns: dict[str, Any], rounds: int) -> None:
    count = len(array)
    build = partial(mmbits.build, key_rule="int" if what == "integers" else "text")
    half, whole, built = (folder / f"{what}-{name}.mmb" for name in ("half", "whole", "built"))
    build(half, array[: count // 2])
    build(whole, array)
    contenders = {"array": array, **columns}
    with mmbits.open(half) as found:
        expected = found.has_many(array)
        assert expected[: count // 2].all() and not expected.all()
        for _ in range(rounds):
            for name, keys in contenders.items():
                answers = timed(name, f"has_many of {what}", count, partial(found.has_many, keys))
                assert np.array_equal(answers, expected)
    for _ in range(rounds):
        for name, keys in contenders.items():
            timed(name, f"build of {what}", count, partial(build, built, keys))
            assert filecmp.cmp(built, whole, shallow=False)
            built.unlink()


def main() -> None:
    folder, (count, seed, rounds) = Path(sys.argv[1]), map(int, sys.argv[2:])
    chance = np.random.default_rng(seed)

    values = chance.integers(0, 2**63, count)
    columns = {
        "pandas": pd.Series(values),
        "pandas Int64": pd.Series(values, dtype="Int64"),
        "polars": pl.Series(values),
    }
    compare(folder, "integers", values, columns, rounds)

    strings = varied_strings(chance, count)
    columns = {"pandas": pd.Series(strings, dtype="str"), "polars": pl.Series(strings)}
    compare(folder, "strings", strings, columns, rounds)


if __name__ == "__main__":
    main()
