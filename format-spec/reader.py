#!/usr/bin/python3
"""A reader of mmbits files, written from the pages beside it. It shares no code with the library.

Usage: reader.py verify FILE         print sealed, open, foreign, newer or damaged
       reader.py has FILE KEY...     print yes, maybe, no or malformed, a tab and the key
       reader.py has --at MS FILE KEY...
                                     the same, that many milliseconds after 1970 UTC
       reader.py count FILE          print the number of nonzero cells, or the count of an exact set
                                     or a static filter
       reader.py list FILE           print the values in a bitmap or tally, or the ranges or keys in
                                     an exact set
       reader.py size CAPACITY FPR   print a filter's probes, positions and set_limit

It takes no locks and repeats no check, so it is for files that are not changing as it reads. A
writer may have the file open.
"""

import fcntl
import math
import mmap
import os
import re
import struct
import sys
import time
from collections.abc import Iterator
from enum import Enum, IntEnum, auto
from pathlib import Path
from typing import BinaryIO, NamedTuple

from conventions import GOLDEN_RATIO, U64, Foreign, Newer, Refused, ceil_div, require, xxh3
from exact_reader import Exact
from key_rules import DOMAIN, INT, IP, TEXT, UINT, canonical
from probes import probe
from staged_reader import GROWING, WINDOW, Staged
from static_reader import STATIC, Static

MAGIC = b"\x89MMB\r\n\x1a\n"
FRAME = struct.Struct("<8sIIIBB")
CHECKSUM, STATE, COUNT, TABLE = 504, 512, 576, 1024
SESSION, EXTENT, LAST_JOIN, LIMIT, STALE, ORIGIN = 520, 528, 536, 544, 584, 592
STRIPES = range(640, 1024, 64)
STRIPE = struct.Struct("<I4xQQQ")
TRAILER = struct.Struct("<" + "Q56x" * len(STRIPES))
FALLING_MARK, CLEARING_MARK = 8, 16
CHUNK_SIZE, PAGE_SIZE = 65536, 4096
EPOCH, RECORDS = 1024, range(1088, 4096, 64)
VACANT, CHANGING = 0, 255
GROUP_CHUNKS = 512
GROUP_SIZE = PAGE_SIZE + GROUP_CHUNKS * CHUNK_SIZE
IGNORE_CASE = 1
SEALED, OPEN_0_1, OPEN = 1, 2, 3
FALLING = 1 << 31
EMPTY, CLEAN, DIRTY = 1, 2, 3
CELLS_MISSING, DISCARDED = 2**20 - 1, 2**20 - 2
WRITER_BYTE, REGION_SIZE = 1, 2**23
GOLDEN_RATIO_INVERSE = 0xF1DE83E19937733D


# container.md


def checked_word(seed: int, offset: int, n: int, fields: int, chunk_sum: int = 0) -> int:
    return xxh3(struct.pack("<3Q", offset, fields, chunk_sum), seed) >> n << n | fields


def grouped_entry_offset(index: int) -> int:
    group, within = divmod(index, GROUP_CHUNKS)
    return PAGE_SIZE + GROUP_SIZE * group + 8 * within


def grouped_chunk_offset(index: int) -> int:
    return 2 * PAGE_SIZE + index // GROUP_CHUNKS * PAGE_SIZE + index * CHUNK_SIZE


class Set:
    """A file being read. Each chunk is checked when it is first used.

    A window filter answers as of `now`, in milliseconds since 1970 UTC, or else by the clock.
    """

    def __init__(self, path: str | Path, now: int | None = None) -> None:
        self.now = time.time_ns() // 10**6 if now is None else now
        with open(path, "rb") as file:
            self.read_header(file.read(512))
            self.data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            self.read_layout()
            self.read_state()
            if isinstance(self.kind, Staged):
                self.kind.read_stages(self.read_directory())
            self.session = None if self.sealed else Session(self, file)
        self.torn = self.session is not None and self.session.torn
        self.checked: dict[int, bytes] = {}

    def read_header(self, data: bytes) -> None:
        if not data.startswith(MAGIC[:4]):
            raise Foreign("not an mmbits file")
        require(len(data) >= 512 and data.startswith(MAGIC), "magic")
        require(data[CHECKSUM:] == struct.pack("<Q", xxh3(data[:CHECKSUM])), "header checksum")
        _, version, required_flags, _, kind_id, self.rule = FRAME.unpack_from(data)
        if version != 1 or required_flags & ~IGNORE_CASE:
            raise Newer("format version or required flag")
        if kind_id not in KINDS or not TEXT <= self.rule <= DOMAIN:
            raise Newer("kind or key rule")
        # The kind may find the file newer, which comes before damage.
        read_kind, self.cell_bits = KINDS[kind_id]
        self.kind = read_kind(data, self.rule)
        self.positions: int = self.kind.positions
        self.ignore_case = bool(required_flags & IGNORE_CASE)
        require(self.rule == TEXT or not self.ignore_case, "ignore-case flag")
        require(self.rule != DOMAIN or isinstance(self.kind, Exact), "key rule")

    def read_layout(self) -> None:
        self.payload_size = ceil_div(self.positions, 512) * 64 * self.cell_bits
        self.chunks = ceil_div(self.payload_size, CHUNK_SIZE)
        self.has_directory = isinstance(self.kind, Staged)
        table_end = 2 * PAGE_SIZE if self.has_directory else TABLE + 8 * self.chunks
        self.payload_offset = ceil_div(table_end, PAGE_SIZE) * PAGE_SIZE
        self.chunk_cells = CHUNK_SIZE * 8 // self.cell_bits

    def read_state(self) -> None:
        require(len(self.data) >= self.payload_offset, "length")
        state = self.fields(STATE, 32)
        self.in_use, self.tag = divmod(state % FALLING, 4)
        require(self.tag == OPEN or (self.tag != 0 and not state & FALLING), "state")
        self.sealed = self.tag == SEALED
        require(self.sealed or not isinstance(self.kind, Exact | Static), "state")
        self.falling = self.tag == OPEN_0_1 or bool(state & FALLING)
        fewest = self.chunks if self.kind.all_in_use else 0
        require(fewest <= self.in_use <= self.chunks, "chunks_in_use")
        length = self.length(self.in_use)
        require(len(self.data) == length if self.sealed else len(self.data) >= length, "length")

    def read_directory(self) -> Iterator[tuple[int, bytes]]:
        """The tag and the other bytes of each record that is not vacant."""
        require(self.passes_check(EPOCH, 40), "epoch")
        require(not any(self.data[EPOCH + 8 : RECORDS.start]), "the directory's padding")
        for offset in RECORDS:
            tag, body = self.data[offset], self.data[offset + 8 : offset + RECORDS.step]
            body_sum = 0 if tag == CHANGING else xxh3(body)
            require(self.passes_check(offset, 8, body_sum), f"the record at {offset}")
            if tag not in (VACANT, CHANGING):
                yield tag, body

    def length(self, chunks: int) -> int:
        """That of a file with so many chunks, which is also where the next would start."""
        if self.has_directory:
            return grouped_chunk_offset(chunks)
        return self.payload_offset + min(chunks * CHUNK_SIZE, self.payload_size)

    def entry_offset(self, index: int) -> int:
        return grouped_entry_offset(index) if self.has_directory else TABLE + 8 * index

    def word(self, offset: int) -> int:
        return int.from_bytes(self.data[offset : offset + 8], "little")

    def passes_check(self, offset: int, n: int, chunk_sum: int = 0) -> bool:
        word = self.word(offset)
        return word == checked_word(self.word(CHECKSUM), offset, n, word % (1 << n), chunk_sum)

    def fields(self, offset: int, n: int, chunk_sum: int = 0) -> int:
        require(self.passes_check(offset, n, chunk_sum), f"the word at {offset}")
        return self.word(offset) % (1 << n)

    def stored_chunk(self, index: int) -> bytes:
        start = self.length(index)
        return self.data[start : start + min(CHUNK_SIZE, self.payload_size - index * CHUNK_SIZE)]

    def entry(self, index: int) -> tuple[int, int]:
        """A chunk's count and tag, unchecked."""
        return divmod(self.word(self.entry_offset(index)) % 2**22, 4)

    def chunk(self, index: int) -> bytes:
        """A chunk's bytes, or none if its cells are all zero."""
        if index < self.in_use and index not in self.checked:
            self.checked[index] = self.check_chunk(index)
        return self.checked.get(index, b"")

    def payload(self, offset: int, size: int) -> bytes:
        """Bytes from chunks that have been checked."""
        for index in range(offset // CHUNK_SIZE, ceil_div(offset + size, CHUNK_SIZE)):
            self.chunk(index)
        return self.data[self.payload_offset + offset : self.payload_offset + offset + size]

    def check_chunk(self, index: int) -> bytes:
        count, tag = self.entry(index)
        offset = self.entry_offset(index)
        if tag == EMPTY:
            require(self.fields(offset, 22) == EMPTY, f"entry {index}")
            return b""
        if tag == DIRTY:
            require(not self.sealed and self.passes_check(offset, 22), f"entry {index}")
            require(count != CELLS_MISSING, f"a writer found cells missing from chunk {index}")
            self.check_floor(index, 0 if count == DISCARDED else count)
        else:
            require(tag == CLEAN, f"entry {index}")
            if not self.matches_entry(index):
                require(self.torn, f"chunk {index}")
                self.check_floor(index, count + 1 if self.cell_bits == 1 else count)
        return self.stored_chunk(index)

    def matches_entry(self, index: int) -> bool:
        """For a chunk whose entry is clean or empty."""
        if self.entry(index)[1] == EMPTY:
            return not self.stored_chunk(index).strip(b"\0")
        return self.passes_check(self.entry_offset(index), 22, xxh3(self.stored_chunk(index)))

    def trailer_offset(self) -> int | None:
        """None if the extent is 0 or invalid."""
        extent = self.word(EXTENT) % 2**32
        valid = self.passes_check(EXTENT, 32) and self.in_use <= extent <= self.chunks
        return self.length(extent) if valid else None

    def whole_trailers(self) -> list[int]:
        """Where the extent puts the trailer, and where the file ends; none if that is sooner."""
        trailer, last = self.trailer_offset(), len(self.data) - TRAILER.size
        return [] if trailer is None or trailer > last else [trailer, last]

    def is_marked_cleared(self) -> bool:
        """Whether chunks were cleared after the state sector was read."""
        sequence = Stripe(*STRIPE.unpack_from(self.data, STRIPES[0])).sequence
        trailers = self.whole_trailers() if self.has_directory else []
        return any(self.word(trailer + CLEARING_MARK) > sequence for trailer in trailers)

    def is_marked_falling(self) -> bool:
        marks = [self.word(trailer + FALLING_MARK) for trailer in self.whole_trailers()[:1]]
        return self.is_marked_cleared() or any(mark == self.word(SESSION) != 0 for mark in marks)

    def check_floor(self, index: int, floor: int) -> None:
        falling = self.falling or (self.torn and self.is_marked_falling())
        require(falling or self.cells_in(index) >= floor, f"chunk {index} is below its floor")

    def cells_in(self, index: int) -> int:
        """The number of nonzero cells in a chunk's bytes, whatever its entry says."""
        chunk = self.stored_chunk(index)
        bits = folded = int.from_bytes(chunk, "little")
        for shift in range(1, self.cell_bits):
            folded |= bits >> shift
        lowest_bits = bytes([0xFF // (2**self.cell_bits - 1)]) * len(chunk)
        return (folded & int.from_bytes(lowest_bits, "little")).bit_count()

    def cell(self, position: int) -> int:
        index, within = divmod(position, self.chunk_cells)
        byte, shift = divmod(within * self.cell_bits, 8)
        chunk = self.chunk(index)
        return (chunk[byte] >> shift) % (1 << self.cell_bits) if chunk else 0

    def nonzero_in(self, index: int) -> Iterator[int]:
        """The positions of a chunk's nonzero cells."""
        per_byte = 8 // self.cell_bits
        for byte in re.finditer(rb"[^\0]", self.chunk(index)):
            first = index * self.chunk_cells + byte.start() * per_byte
            yield from filter(self.cell, range(first, first + per_byte))

    def count_word(self) -> int:
        count = self.fields(COUNT, 44)
        require(count <= self.positions, "count")
        return count

    def count(self) -> int:
        """The number of nonzero cells."""
        if self.session is None:
            return self.count_word()
        if self.session.trust == Trust.EXACT:
            return min(max(self.session.running_count(), 0), self.positions)
        total = 0
        for index in range(self.in_use):
            count, tag = self.entry(index)
            if tag == CLEAN and not self.torn:
                total += count
            elif self.chunk(index):
                total += self.cells_in(index)
        return total

    def has(self, key: bytes) -> bool:
        return self.kind.has(self, canonical(key, self.rule, self.ignore_case))

    def padding(self) -> Iterator[bytes]:
        """What must be zero in the table."""
        if not self.has_directory:
            entries = self.in_use if self.sealed else self.chunks
            yield self.data[TABLE + 8 * entries : self.payload_offset]
        elif self.sealed:
            last_page_end = self.length(self.in_use - self.in_use % GROUP_CHUNKS)
            yield self.data[self.entry_offset(self.in_use) : last_page_end]

    def verify(self) -> None:
        rest = bytearray(self.data[:TABLE])
        for offset, size in [(STATE, 8), (COUNT, 8), *([] if self.sealed else SESSION_FIELDS)]:
            rest[offset : offset + size] = bytes(size)
        require(not any(rest[STATE:]), "state sector")
        require(not any(b"".join(self.padding())), "padding")
        count = self.count_word()
        cells = sum(self.verify_chunk(index) for index in range(self.in_use))
        if self.session is None:
            require(count == cells, "count")
        else:
            self.session.check_count(cells)
        if isinstance(self.kind, Exact | Static):
            self.kind.verify(self)

    def verify_chunk(self, index: int) -> int:
        """Returns its part of the count: a dirty chunk's cells, or else the entry's count."""
        self.chunk(index)
        bits = int.from_bytes(self.stored_chunk(index), "little")
        positions = self.positions - index * self.chunk_cells
        require(bits.bit_length() <= positions * self.cell_bits, "cells past the last position")
        cells = self.cells_in(index)
        count, tag = self.entry(index)
        if tag != DIRTY and self.matches_entry(index):
            require(count == cells, f"the count of chunk {index}")
        elif tag == EMPTY:
            # With any nonzero cell, it has reached its floor.
            require(self.torn, f"chunk {index}")
        return cells if tag == DIRTY else count


def verdict(path: str | Path) -> str:
    try:
        opened = Set(path)
        opened.verify()
    except Refused as refusal:
        return type(refusal).__name__.lower()
    return "sealed" if opened.sealed else "open"


# sharing.md

SESSION_FIELDS = [
    *((offset, 8) for offset in (SESSION, EXTENT, LAST_JOIN, LIMIT, STALE, ORIGIN)),
    *((stripe, 4) for stripe in STRIPES),
    *((stripe + 8, 24) for stripe in STRIPES),
]


class Stripe(NamedTuple):
    lock: int
    sequence: int
    delta: int
    room: int


class Trust(IntEnum):
    """What the running count says about the number of nonzero cells, from least to most."""

    UNKNOWN = auto()
    LOWER_BOUND = auto()
    EXACT = auto()


class Trailer(Enum):
    MATCHES = auto()
    WIPED = auto()
    DIFFERS = auto()


def is_locked(file: BinaryIO, byte: int) -> bool:
    flock = struct.Struct("hhqqi4x")
    wanted = flock.pack(fcntl.F_WRLCK, os.SEEK_SET, byte, 1, 0)
    return bool(flock.unpack(fcntl.fcntl(file, fcntl.F_OFD_GETLK, wanted))[0] != fcntl.F_UNLCK)


def this_place(file: BinaryIO, tag: int) -> int:
    """The origin that a writer would give this file, here and now, on a local file system."""
    boot = Path("/proc/sys/kernel/random/boot_id").read_bytes()[:36]
    if tag == OPEN_0_1:
        return xxh3(boot) | 1
    status = os.fstat(file.fileno())
    return xxh3(boot + struct.pack("<2Q", status.st_dev, status.st_ino)) | 1


class Session:
    """What writers have left in an open file, and how far it can be believed."""

    def __init__(self, opened: Set, file: BinaryIO) -> None:
        self.opened = opened
        self.stale = opened.word(STALE)
        self.stripes = [Stripe(*STRIPE.unpack_from(opened.data, at)) for at in STRIPES]
        self.has_writer = is_locked(file, WRITER_BYTE)
        self.torn, trust = self.classify(file)
        slots = [stripe.lock % 2**31 for stripe in self.stripes if stripe.lock]
        if not all(is_locked(file, slot * REGION_SIZE) for slot in slots):
            trust = min(trust, Trust.LOWER_BOUND)
        by_stale = {0: Trust.EXACT, 2: Trust.LOWER_BOUND}.get(self.stale, Trust.UNKNOWN)
        self.trust = min(trust, by_stale)
        if opened.word(ORIGIN) != 0 and opened.is_marked_cleared():
            self.trust = Trust.UNKNOWN

    def classify(self, file: BinaryIO) -> tuple[bool, Trust]:
        """The table of torn files, less its row for a file that changes as it is read."""
        origin = self.opened.word(ORIGIN)
        if origin == 0:
            return False, Trust.EXACT
        is_open_elsewhere = origin % 2 == 0
        if is_open_elsewhere or (
            not self.has_writer and origin != this_place(file, self.opened.tag)
        ):
            return True, Trust.UNKNOWN
        trailer = self.read_trailer()
        if trailer == Trailer.MATCHES or (self.has_writer and trailer == Trailer.WIPED):
            return False, Trust.EXACT
        if not (self.opened.falling or self.opened.is_marked_falling()):
            return True, Trust.LOWER_BOUND
        return (False, Trust.LOWER_BOUND) if trailer == Trailer.WIPED else (True, Trust.UNKNOWN)

    def read_trailer(self) -> Trailer:
        opened = self.opened
        if opened.word(EXTENT) == 0:
            return Trailer.MATCHES
        offset = opened.trailer_offset()
        if offset is None:
            return Trailer.WIPED
        excess = len(opened.data) - offset - TRAILER.size
        if excess < 0:
            return Trailer.DIFFERS
        echoes = TRAILER.unpack_from(opened.data, offset)
        matches, wiped = True, False
        for echo, stripe in zip(echoes, self.stripes, strict=True):
            busy = bool(stripe.lock or self.stale)
            matches &= echo == stripe.sequence or (busy and echo == stripe.sequence + 1)
            wiped |= echo == 0 and (self.has_writer or excess == 0)
        if matches:
            return Trailer.MATCHES
        return Trailer.WIPED if wiped else Trailer.DIFFERS

    def running_count(self) -> int:
        product = sum(stripe.delta for stripe in self.stripes) * GOLDEN_RATIO_INVERSE
        cells = (product + 2**63) % U64 - 2**63
        require(abs(cells) <= 2**44, "a delta")
        return self.opened.count_word() + cells

    def check_count(self, cells: int) -> None:
        running, trust = self.running_count(), self.trust
        if self.has_writer:
            trust = min(trust, Trust.UNKNOWN if self.opened.falling else Trust.LOWER_BOUND)
        if trust == Trust.EXACT:
            require(cells == running, "the cells differ from the running count")
        elif trust == Trust.LOWER_BOUND:
            require(cells >= running, "the cells are fewer than the running count")


# bloom.md


class Bloom:
    FIELDS = struct.Struct("<BBQqQdQQ")
    all_in_use, present = True, "maybe"

    def __init__(self, header: bytes, _rule: int) -> None:
        fields = self.FIELDS.unpack_from(header, 22)
        hash_id, hash_count, self.positions, base, capacity, fpr, set_limit, self.key_seed = fields
        if hash_id > 1:
            raise Newer("hash id")
        require(hash_id == 1 and hash_count in range(8, 129, 8), "hash id or count")
        require(self.positions % 512 == 0 and 2**15 <= self.positions <= 2**43, "positions")
        require(capacity >= 1 and 0 < fpr < 1, "capacity or fpr")
        require(set_limit <= self.positions and base == 0, "set_limit or base")
        self.probe_seeds = struct.unpack_from(f"<{hash_count // 8}Q", header, 72)

    def has(self, opened: Set, key: bytes) -> bool:
        key_hash = xxh3(key, self.key_seed)
        probes = (probe(key_hash, seed, self.positions // 512) for seed in self.probe_seeds)
        return all(opened.cell(position) for p in probes for position in p.positions)

    def members(self, _opened: Set) -> Iterator[int]:
        raise ValueError("a filter cannot list its keys")


# sizing.md


def odds(load: float) -> tuple[float, float]:
    weight, clear, weights, fill, passing = 1.0, 1.0, 0.0, 0.0, 0.0
    for i in range(2 * int(load) + 64):
        f = 1 - clear
        f2 = f * f
        f4 = f2 * f2
        weights += weight
        fill += weight * f
        passing += weight * (f4 * f4)
        weight = weight * load / (i + 1)
        clear *= 0.984375
    return fill / weights, passing / weights


def highest_load(rate: float, probes: int) -> float:
    low, high = 0.0, 512.0
    for _ in range(48):
        middle = (low + high) / 2
        if math.prod([odds(middle)[1]] * probes) <= rate:
            low = middle
        else:
            high = middle
    return low


def size(capacity: int, fpr: float) -> tuple[int, int, int]:
    """A filter's probes, positions and set_limit."""
    if capacity < 1 or not 0 < fpr < 0.5 or capacity / U64 > fpr / 10:
        raise ValueError("no filter has this capacity and error rate")
    probes, keys_per_bucket = 1, highest_load(fpr, 1)
    while probes < 16:
        with_one_more = highest_load(fpr, probes + 1) / (probes + 1)
        if with_one_more <= keys_per_bucket * 1.02:
            break
        probes, keys_per_bucket = probes + 1, with_one_more
    positions = 512 * max(int((capacity + 3 * math.isqrt(capacity)) / keys_per_bucket) + 1, 64)
    if positions > 2**43:
        raise ValueError("the filter would be too large")
    fill = odds(highest_load(2 * fpr, probes))[0]
    return probes, positions, int(fill * positions)


def split_mix(state: int) -> int:
    z = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % U64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % U64
    return z ^ z >> 31


def probe_seeds(key_seed: int, probes: int) -> list[int]:
    return [split_mix((key_seed + (j + 1) * GOLDEN_RATIO) % U64) for j in range(probes)]


def filter_header(kind: int, rule: int, flags: int, capacity: int, fpr: float, seed: int) -> bytes:
    """The 512 bytes that every writer makes from these parameters."""
    probes, positions, set_limit = size(capacity, fpr)
    seeds = probe_seeds(seed, probes)
    body = FRAME.pack(MAGIC, 1, flags, 0, kind, rule)
    body += Bloom.FIELDS.pack(1, 8 * probes, positions, 0, capacity, fpr, set_limit, seed)
    body = (body + struct.pack(f"<{probes}Q", *seeds)).ljust(CHECKSUM, b"\0")
    return body + struct.pack("<Q", xxh3(body))


# dense.md

SPANS = {INT: (-(2**63), 2**63), UINT: (0, 2**63), IP: (0, 2**32)}
VALUE_FORMATS = {INT: "<q", UINT: "<Q", IP: ">I"}


class Dense:
    all_in_use, present = False, "yes"

    def __init__(self, header: bytes, rule: int) -> None:
        hash_id, hash_count, self.positions, self.base = struct.unpack_from("<BBQq", header, 22)
        if hash_id > 1:
            raise Newer("hash id")
        require(hash_id == hash_count == 0 and not any(header[40:200]), "unused fields")
        require(rule in SPANS, "key rule")
        low, high = SPANS[rule]
        require(1 <= self.positions <= 2**40 and low <= self.base <= high - self.positions, "span")

    def has(self, opened: Set, key: bytes) -> bool:
        if len(key) == 16:
            return False
        (value,) = struct.unpack(VALUE_FORMATS[opened.rule], key)
        return 0 <= value - self.base < self.positions and opened.cell(value - self.base) != 0

    def members(self, opened: Set) -> Iterator[int]:
        return (self.base + p for index in range(opened.in_use) for p in opened.nonzero_in(index))


# By id: the class, which checks its header fields and looks keys up, and cell_bits.
KINDS: dict[int, tuple[type[Bloom | Dense | Exact | Staged | Static], int]]
KINDS = {1: (Bloom, 1), 2: (Dense, 1), 3: (Bloom, 4), 4: (Dense, 2), 5: (Exact, 1)}
KINDS |= {GROWING: (Staged, 1), WINDOW: (Staged, 1), STATIC: (Static, 1)}


def answer(opened: Set, key: bytes) -> str:
    try:
        return opened.kind.present if opened.has(key) else "no"
    except ValueError:
        return "malformed"


def print_answers(opened: Set, keys: list[str]) -> None:
    for key in map(os.fsencode, keys):
        sys.stdout.buffer.write(b"%s\t%s\n" % (answer(opened, key).encode(), key))


def main(arguments: list[str]) -> None:
    match arguments:
        case ["verify", path]:
            print(verdict(path))
        case ["has", "--at", now, path, *keys]:
            print_answers(Set(path, int(now)), keys)
        case ["has", path, *keys]:
            print_answers(Set(path), keys)
        case ["count", path]:
            opened = Set(path)
            kind = opened.kind
            print(kind.count() if isinstance(kind, Exact | Static) else opened.count())
        case ["list", path]:
            opened = Set(path)
            if isinstance(opened.kind, Exact):
                sys.stdout.buffer.writelines(line + b"\n" for line in opened.kind.listing(opened))
            else:
                sys.stdout.writelines(f"{value}\n" for value in opened.kind.members(opened))
        case ["size", capacity, fpr]:
            print(*size(int(capacity), float(fpr)))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (Refused, OSError, ValueError) as error:
        sys.exit(f"reader.py: {type(error).__name__}: {error}")
