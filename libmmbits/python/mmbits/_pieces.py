"""Files and keys as rows of a DataFrame, which is how they travel where no file system is shared.

A row holds a few MiB, so a file can be of any size. Zeros are left out. The library checks every
chunk of a file that it merges, so a lost or mixed-up piece is an error and never a lost key.
"""

import errno
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

PIECE_SIZE = 4 << 20

# The counts are on a file's first piece. As data, unlike accumulators, a retry cannot repeat them.
SCHEMA = "source int, size long, offset long, keys long, nulls long, data binary"
_ARROW_SCHEMA = pa.schema(
    [("source", pa.int32())]
    + [(name, pa.int64()) for name in ("size", "offset", "keys", "nulls")]
    + [("data", pa.binary())]
)
_CODEC = "lz4"


@dataclass(frozen=True)
class Counts:
    keys: int = 0
    """The rows that had a key, repeats included."""
    nulls: int = 0
    """The rows that were skipped."""

    def plus(self, keys: int, nulls: int) -> "Counts":
        return Counts(self.keys + keys, self.nulls + nulls)


def _offsets_with_data(descriptor: int) -> Iterator[int]:
    offset = 0
    try:
        while True:
            offset = os.lseek(descriptor, offset, os.SEEK_DATA) // PIECE_SIZE * PIECE_SIZE
            yield offset
            offset += PIECE_SIZE
    except OSError as error:
        if error.errno != errno.ENXIO:
            raise


def cut(path: Path, source: int, counts: Counts) -> Iterator[pa.RecordBatch]:
    size = path.stat().st_size
    with path.open("rb", buffering=0) as file:
        for offset in _offsets_with_data(file.fileno()):
            data = pa.compress(os.pread(file.fileno(), PIECE_SIZE, offset), _CODEC, asbytes=True)
            row = [source, size, offset, counts.keys, counts.nulls, data]
            yield pa.record_batch([[value] for value in row], schema=_ARROW_SCHEMA)
            counts = Counts()


def pack_keys(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Many keys to a row, so that the driver makes no Python object for each."""
    options = pa.ipc.IpcWriteOptions(compression=_CODEC, use_threads=False)
    for batch in batches:
        rows = max(1, batch.num_rows * PIECE_SIZE // max(1, batch.nbytes))
        for first in range(0, batch.num_rows, rows):
            data = pa.BufferOutputStream()
            with pa.ipc.new_stream(data, batch.schema, options=options) as stream:
                stream.write_batch(batch.slice(first, rows))
            yield pa.record_batch({"data": [data.getvalue().to_pybytes()]})


def unpack_keys(data: bytes) -> pa.RecordBatch:
    return pa.ipc.open_stream(data).read_next_batch()


@dataclass
class Assembly:
    """Puts files together again in a folder, from their pieces in any order."""

    folder: Path
    paths: dict[int, Path] = field(default_factory=dict)
    counts: Counts = Counts()

    def add(self, source: int, size: int, offset: int, keys: int, nulls: int, data: bytes) -> None:
        self.counts = self.counts.plus(keys, nulls)
        path = self.paths.setdefault(source, self.folder / f"part-{source}.mmb")
        path.touch()
        with path.open("r+b") as file:
            file.truncate(size)
            file.seek(offset)
            file.write(pa.decompress(data, min(PIECE_SIZE, size - offset), _CODEC))
