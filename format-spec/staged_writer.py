"""Lays out a sealed growing or window filter with any stages and cells, to test a reader on."""

import struct
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

import reader
from conventions import xxh3
from key_rules import TEXT
from staged_reader import CHUNK_CELLS, FIELDS, GROWING, RECORD, WINDOW, Stage

# A record's tag, and its other bytes.
Record = tuple[int, bytes]
VACANT_RECORD = reader.VACANT, bytes(RECORD.size)


def header_of(window: int = 0, capacity: int = 1000, fpr: float = 0.25, seed: int = 0) -> bytes:
    body = reader.FRAME.pack(reader.MAGIC, 1, 0, 0, WINDOW if window else GROWING, TEXT)
    body += FIELDS.pack(1, b"", capacity, fpr, window, seed, *reader.probe_seeds(seed, 16))
    body = body.ljust(reader.CHECKSUM, b"\0")
    return body + struct.pack("<Q", xxh3(body))


def record_of(stage: Stage) -> Record:
    return stage.probes, RECORD.pack(*stage[1:])


def write(
    path: str | Path,
    header: bytes,
    records: Mapping[int, Record],
    positions: Iterable[int] = (),
    epoch: int = 0,
) -> None:
    """Sets the cells at `positions`. The last chunk in use is the last that has one."""
    chunks: dict[int, bytearray] = defaultdict(lambda: bytearray(reader.CHUNK_SIZE))
    for position in positions:
        chunks[position // CHUNK_CELLS][position % CHUNK_CELLS // 8] |= 1 << position % 8
    counts = {index: int.from_bytes(chunk, "little").bit_count() for index, chunk in chunks.items()}
    in_use = max(chunks, default=-1) + 1
    seed = xxh3(header[: reader.CHECKSUM])

    with open(path, "wb") as file:

        def put_checked(offset: int, n: int, fields: int, checked_sum: int = 0) -> None:
            file.seek(offset)
            file.write(struct.pack("<Q", reader.checked_word(seed, offset, n, fields, checked_sum)))

        file.write(header)
        file.truncate(reader.grouped_chunk_offset(in_use))
        put_checked(reader.STATE, 32, in_use << 2 | reader.SEALED)
        put_checked(reader.COUNT, 44, sum(counts.values()))
        put_checked(reader.EPOCH, 40, epoch)
        for index, offset in enumerate(reader.RECORDS):
            tag, body = records.get(index, VACANT_RECORD)
            put_checked(offset, 8, tag, 0 if tag == reader.CHANGING else xxh3(body))
            file.write(body)
        for index in range(in_use):
            offset = reader.grouped_entry_offset(index)
            if index in chunks:
                put_checked(
                    offset, 22, counts[index] << 2 | reader.CLEAN, xxh3(bytes(chunks[index]))
                )
                file.seek(reader.grouped_chunk_offset(index))
                file.write(chunks[index])
            else:
                put_checked(offset, 22, reader.EMPTY)
