"""Writes, in the current folder, the golden files with stages that mmbits never would.

`make` runs it.
"""

import math
import struct
from pathlib import Path

import reader
from conventions import xxh3
from key_rules import TEXT
from reader import CHANGING, VACANT
from staged_reader import CHUNK_CELLS, Stage, Staged
from staged_writer import header_of, record_of, write

HEADER = header_of()
STAGE = Stage(
    probes=1, serial=1, first_chunk=0, buckets=1, set_limit=256, capacity=40, fpr=0.01, start=0
)


def write_unusual() -> None:
    oldest = STAGE._replace(probes=16, serial=0, first_chunk=1, buckets=700, start=2**62)
    middle = STAGE._replace(serial=7, start=-(2**62))
    not_in_use = STAGE._replace(probes=2, serial=2**40, first_chunk=2, buckets=1025)
    abandoned = STAGE._replace(serial=8, buckets=1000)
    records = {
        0: record_of(middle),
        1: (CHANGING, record_of(abandoned)[1]),
        2: (VACANT, record_of(abandoned)[1]),
        20: record_of(not_in_use),
        46: record_of(oldest),
    }
    keys = {b"apple": oldest, b"Banana": middle, b"cherry pie": abandoned}
    kind = Staged(HEADER, TEXT)
    positions = [p for key, stage in keys.items() for p in kind.positions_in(stage, key)]
    write("growing-unusual.mmb", HEADER, records, [*positions, CHUNK_CELLS - 1], epoch=2**40 - 1)


def write_discarded() -> None:
    """As a writer leaves it if it is killed between discarding chunk 0 and clearing it."""
    path, header = Path("window-discarded.mmb"), header_of(window=1000)
    write(path, header, {}, Staged(header, TEXT).positions_in(STAGE, b"apple"))
    data = bytearray(path.read_bytes())
    for offset, n, fields in [
        (reader.STATE, 32, 1 << 2 | reader.OPEN),
        (reader.grouped_entry_offset(0), 22, reader.DISCARDED << 2 | reader.DIRTY),
    ]:
        word = reader.checked_word(xxh3(header[: reader.CHECKSUM]), offset, n, fields)
        struct.pack_into("<Q", data, offset, word)
    path.write_bytes(data)


def main() -> None:
    write_unusual()
    write_discarded()
    faults = {
        "probes": [STAGE._replace(probes=17)],
        "buckets": [STAGE._replace(buckets=0, set_limit=0)],
        "end": [STAGE._replace(first_chunk=2**24 - 1, buckets=1025)],
        "limit": [STAGE._replace(set_limit=513)],
        "fpr": [STAGE._replace(fpr=math.nan)],
        "start": [STAGE._replace(start=2**62 + 1)],
        "serial": [STAGE, STAGE._replace(first_chunk=1)],
        "overlap": [STAGE._replace(buckets=1025), STAGE._replace(serial=2, first_chunk=1)],
    }
    for name, stages in faults.items():
        write(f"damaged-stage-{name}.mmb", HEADER, dict(enumerate(map(record_of, stages))))


if __name__ == "__main__":
    main()
