"""Prints the fenced blocks of format-spec/example.md, worked out from the golden files."""

import struct
from pathlib import Path

import reader
from probes import probe

GOLDEN = Path(reader.__file__).parent / "golden"


def block(*rows):
    print("```", *(f"{name:16}{value}" for name, value in rows), "```", sep="\n")


def layout(opened):
    for name in ("payload_size", "chunks", "payload_offset"):
        yield name, getattr(opened, name)
    yield "length", len(opened.data)


def header_bytes(opened):
    for offset in [*range(0, 96, 16), 496]:
        if any(row := opened.data[offset : offset + 16]):
            yield f"offset {offset}", f"{row[:8].hex(' ')}  {row[8:].hex(' ')}"
    yield "header_checksum", f"{opened.word(reader.CHECKSUM):#018x}"


def cell(opened, position):
    assert opened.cell(position) == 1
    return (
        f"position {position}: bit {position % 8} of byte {opened.payload_offset + position // 8}"
    )


def probes(opened, key):
    key_hash = reader.xxh3(key, opened.kind.key_seed)
    yield "canonical bytes", key.hex(" ")
    yield "hash", f"{key_hash:#018x}"
    for j, seed in enumerate(opened.kind.probe_seeds):
        picked = probe(key_hash, seed, opened.positions // 512)
        yield f"probe_seed[{j}]", f"{seed:#018x}"
        yield "  word", f"{picked.word:#018x}"
        yield "  bucket", picked.bucket
        yield "  pattern", f"{picked.pattern:#018x}"
        yield "  positions", " ".join(map(str, picked.positions))
        yield "  lane 0", cell(opened, picked.positions[0])


def words(opened):
    chunk_sum = reader.xxh3(opened.chunk(0))
    yield "XXH3(chunk 0)", f"{chunk_sum:#018x}"
    yield "", f"{'offset':8}{'fields':8}{'check':20}word"
    for name, offset, n, added in [
        ("state", reader.STATE, 32, 0),
        ("count", reader.COUNT, 44, 0),
        ("entry 0", reader.TABLE, 22, chunk_sum),
    ]:
        fields = opened.fields(offset, n, added)
        check = reader.xxh3(struct.pack("<3Q", offset, fields, added), opened.word(reader.CHECKSUM))
        yield name, f"{offset:<8}{fields:<#8x}{check:#018x}  {opened.word(offset):#018x}"


bloom = reader.Set(GOLDEN / "bloom-text.mmb")
block(
    *(
        (f"with probes {p}", f"{reader.highest_load(1e-4, p) / p!r} keys a bucket")
        for p in (1, 2, 3)
    ),
    *zip(("probes", "positions", "set_limit"), reader.size(1000, 1e-4), strict=True),
    ("buckets", bloom.positions // 512),
    *layout(bloom),
)
block(*header_bytes(bloom))
block(*probes(bloom, b"apple"))
block(*words(bloom))

bitmap = reader.Set(GOLDEN / "bitmap-negative.mmb")
block(("base", bitmap.kind.base), ("positions", bitmap.positions), *layout(bitmap))
block(*header_bytes(bitmap))
block(*((f"value {v}", cell(bitmap, v - bitmap.kind.base)) for v in bitmap.kind.members(bitmap)))
block(*words(bitmap))
