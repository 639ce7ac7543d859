"""Usage: anti_join.py FOLDER COUNT STORED SEED ROUNDS

Times finding which of COUNT random 64-bit IDs, half of them new, are not among STORED others. Each
contender opens its own file of those, and goes from one table to another, of polars or of PyArrow.
Each line of output is a contender, a measure and its seconds for one ID.
"""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import mmbits
import numpy as np
import polars as pl
import pyarrow as pa
from binding import timed


def with_mmbits(path: Path, today: Any) -> Any:
    with mmbits.open(path, bulk=True) as known:
        return today.filter(~known.has_many(today["id"]))


def with_duckdb(path: Path, today: Any) -> Any:
    with duckdb.connect(path, read_only=True) as database:
        database.register("today", today)
        new = database.sql("SELECT id FROM today ANTI JOIN known USING (id)")
        return new.pl() if isinstance(today, pl.DataFrame) else new.to_arrow_table()


def main() -> None:
    folder, (count, stored, seed, rounds) = Path(sys.argv[1]), map(int, sys.argv[2:])
    chance = np.random.default_rng(seed)
    known = chance.integers(0, 2**63, stored)
    new = chance.integers(0, 2**63, count - count // 2)
    ids = chance.permutation(np.concatenate([chance.choice(known, count // 2, replace=False), new]))

    ours, theirs = folder / f"known-{stored}.mmb", folder / f"known-{stored}.duckdb"
    mmbits.build(ours, known, kind="exact", key_rule="int")
    with duckdb.connect(theirs) as database:
        database.register("given", pa.table({"id": known}))
        database.sql("CREATE TABLE known AS FROM given ORDER BY id")

    for library, today in ("polars", pl.DataFrame({"id": ids})), ("PyArrow", pa.table({"id": ids})):
        for _ in range(rounds):
            for name, join in (
                ("mmbits", partial(with_mmbits, ours, today)),
                ("DuckDB", partial(with_duckdb, theirs, today)),
            ):
                found = timed(name, library, count, join)["id"].to_numpy()
                assert np.array_equal(np.sort(found), np.sort(new))


if __name__ == "__main__":
    main()
