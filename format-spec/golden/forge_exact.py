"""Writes, in the current folder, the golden exact sets that mmbits never would. `make` runs it."""

from pathlib import Path

from conventions import xxh3
from exact_reader import BITS, RANGES, VALUES, Exact, pack_words
from exact_writer import Block, encode, file_of, header_of, seal
from key_rules import TEXT, UINT
from reader import CHECKSUM, OPEN, STATE, checked_word

BLOCKS = [Block(VALUES, [(3, 3), (7, 7), (500, 500)])]
STRINGS = [b"7", b"7777777"]


def forge(name: str, part: str, offset: int, new: bytes) -> None:
    """Changes a part of one of those two sets, and then makes every checksum right."""
    rule = TEXT if part in ("offsets", "blocks of strings", "filter") else UINT
    fields, payload = encode(rule, [], STRINGS) if rule == TEXT else encode(rule, BLOCKS, [])
    parts = Exact(header_of(rule, fields), rule).parts
    offset += next(each.offset for each in parts if each.name == part)
    payload = payload[:offset] + new + payload[offset + len(new) :]
    header = header_of(rule, fields._replace(digest=xxh3(payload)))
    Path(f"{name}.mmb").write_bytes(seal(header, payload))


def main() -> None:
    other_blocks = [
        Block(RANGES, [(3, 3), (7, 7)]),
        Block(VALUES, [(65530, 65535)]),
        Block(BITS, [(65536, 65537), (65700, 65700)]),
        Block(BITS, [(131072 + 70, 131072 + 70)]),
        Block(VALUES, [(2**64 - 1, 2**64 - 1)]),
    ]
    Path("exact-other-blocks.mmb").write_bytes(file_of(UINT, other_blocks, []))

    forge("damaged-exact-start", "descriptors", 0, b"\xff" * 5)
    forge("damaged-exact-form", "descriptors", 5, b"\0")
    forge("damaged-exact-offset", "offsets", 8, b"\xff" * 5)
    forge("damaged-exact-rest", "blocks of strings", 0, b"\x0f\xff\xff\xff\x07")
    forge("invalid-exact-order", "blocks of numbers", 2, b"\xff\xff\0")
    forge("invalid-exact-index", "index of numbers", 8, bytes(8))
    forge("invalid-exact-filter", "filter", 0, bytes(64))

    fields, payload = encode(UINT, [Block(RANGES, [(0, 2**33)])], [])
    header = header_of(UINT, fields._replace(numbers=1))
    Path("invalid-exact-count.mmb").write_bytes(seal(header, payload))

    data = bytearray(file_of(UINT, BLOCKS, []))
    seed = xxh3(bytes(data[:CHECKSUM]))
    data[STATE : STATE + 8] = pack_words([checked_word(seed, STATE, 32, 1 << 2 | OPEN)])
    Path("damaged-exact-open.mmb").write_bytes(data)


if __name__ == "__main__":
    main()
