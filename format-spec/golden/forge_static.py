"""Writes, in the current folder, the golden static filters that mmbits never would.

`make` runs it.
"""

from pathlib import Path

from conventions import xxh3
from exact_reader import pack_words
from key_rules import UINT
from reader import CHECKSUM, OPEN, STATE, checked_word
from static_reader import ATTEMPTS, Fields
from static_writer import Parameters, Shard, encode, file_of, hashes_of, solve, split

PARAMETERS = Parameters(fpr=2**-8, rule=UINT)


def filter_of(count: int, choices: list[tuple[int, int]]) -> tuple[Fields, bytes]:
    """Holds 1 to `count`. Each choice is the attempt and the blocks of a shard."""
    hashes, _ = hashes_of((b"%d" % n for n in range(1, count + 1)), PARAMETERS)
    shards: list[Shard] = []
    for group, (attempt, blocks) in zip(split(sorted(hashes), len(choices)), choices, strict=True):
        shard = solve(group, 8, attempt, blocks)
        assert shard is not None
        shards.append(shard)
    return encode(PARAMETERS, shards, len(hashes))


def write(name: str, fields: Fields, payload: bytes) -> None:
    Path(f"{name}.mmb").write_bytes(file_of(PARAMETERS, fields, payload))


def main() -> None:
    write("static-other-shards", *filter_of(100, [(ATTEMPTS - 1, 8), (0, 30), (300, 9)]))

    fields, payload = filter_of(9, [(0, 9)])
    write("damaged-static-width", fields._replace(width=33, fpr=2**-33), payload + bytes(192))
    write("damaged-static-fpr", fields._replace(fpr=2**-7), payload)
    write("damaged-static-hashes", fields._replace(hashes=73), payload)
    write("damaged-static-digits", fields._replace(hex_digits=8), payload)
    write("damaged-static-shards", fields._replace(shards=2), payload)
    write("invalid-static-digest", fields._replace(digest=0), payload)

    for name, offset, word in [
        ("damaged-static-short", 0, 2 * ATTEMPTS),
        ("damaged-static-end", 8, 10 * ATTEMPTS),
        ("invalid-static-first", 0, ATTEMPTS),
        ("invalid-static-last", 8, 8 * ATTEMPTS),
        ("invalid-static-attempt", 8, 9 * ATTEMPTS + 1),
        ("invalid-static-padding", 64 + 9 * 8, 1),
    ]:
        changed = payload[:offset] + pack_words([word]) + payload[offset + 8 :]
        write(name, fields._replace(digest=xxh3(changed)), changed)

    data = bytearray(file_of(PARAMETERS, fields, payload))
    seed = xxh3(bytes(data[:CHECKSUM]))
    data[STATE : STATE + 8] = pack_words([checked_word(seed, STATE, 32, 1 << 2 | OPEN)])
    Path("damaged-static-open.mmb").write_bytes(data)


if __name__ == "__main__":
    main()
