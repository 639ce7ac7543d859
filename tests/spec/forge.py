"""Changes the bytes of a set and makes its checks valid again, to reach the rules behind them."""

import struct

import reader


def put_word(data, offset, word):
    struct.pack_into("<Q", data, offset, word)


def add_to_word(data, offset, amount):
    (word,) = struct.unpack_from("<Q", data, offset)
    put_word(data, offset, (word + amount) % reader.U64)


def fix_header(data):
    put_word(data, reader.CHECKSUM, reader.xxh3(bytes(data[: reader.CHECKSUM])))


def fix_word(data, offset, n, chunk_sum=0):
    (seed,) = struct.unpack_from("<Q", data, reader.CHECKSUM)
    (word,) = struct.unpack_from("<Q", data, offset)
    put_word(data, offset, reader.checked_word(seed, offset, n, word % (1 << n), chunk_sum))


def fix_directory(data):
    fix_word(data, reader.EPOCH, 40)
    for offset in reader.RECORDS:
        body = bytes(data[offset + 8 : offset + reader.RECORDS.step])
        fix_word(data, offset, 8, 0 if data[offset] == reader.CHANGING else reader.xxh3(body))


def fix_all(data, original):
    """`original` is the reader.Set that the bytes came from, and gives the layout."""
    fix_header(data)
    fix_word(data, reader.STATE, 32)
    fix_word(data, reader.COUNT, 44)
    if original.has_directory:
        fix_directory(data)
    for index in range(original.in_use):
        offset, start = original.entry_offset(index), original.length(index)
        chunk = bytes(data[start : start + reader.CHUNK_SIZE])
        fix_word(data, offset, 22, reader.xxh3(chunk) if data[offset] % 4 == reader.CLEAN else 0)
