#!/usr/bin/python3
"""A reader of mmbits rings, written from ring.md. It shares no code with the library.

Usage: ring_reader.py verify DUMP                          print sound, foreign, newer or damaged
       ring_reader.py locate DUMP VERSION REPLICAS KEY...  print the nodes, a tab and the key

DUMP is a file of the text that `mdb_dump -n RING` prints.
"""

import bisect
import hashlib
import os
import re
import struct
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from conventions import Foreign, Newer, Refused, require, xxh3
from key_rules import BYTES, HOST, TEXT, canonical
from reader import IGNORE_CASE

HEAD_KEY = b"mmbits-ring"
HEAD = struct.Struct("<6IQ")
RECORD = struct.Struct("<QqQIII")
BALANCED, KETAMA, TWEMPROXY = 1, 2, 3
CREATE, ADD, SET, REMOVE, ZONE, REVERT, REBALANCE = range(1, 8)
EXTENDED = 2
HAS_ZONES = 1 << 16
ARCS = 65536
ARC_SEED = 0x676E697273746962
MAX_NODES = 10_000


def read_dump(path: str | Path) -> dict[bytes, bytes]:
    """A dump has a header, and then keys and values in turn: each a space and hexadecimal."""
    lines = Path(path).read_text().splitlines()
    if "format=bytevalue" not in lines:
        raise Foreign("not the output of mdb_dump")
    items = [bytes.fromhex(line) for line in lines if line.startswith(" ")]
    return dict(zip(items[::2], items[1::2], strict=True))


def version_key(version: int) -> bytes:
    return b"v" + version.to_bytes(8, "big")


def checked(value: bytes, least_size: int, seed: int) -> bytes:
    """A value without its checksum."""
    body, checksum = value[:-8], value[-8:]
    require(len(body) >= least_size and checksum == struct.pack("<Q", xxh3(body, seed)), "checksum")
    return body


class Head(NamedTuple):
    format_version: int
    flags: int
    scheme: int
    rule: int
    vnodes: int
    padding: int
    latest: int


def read_head(value: bytes) -> Head:
    body = checked(value, 4, 0)
    if int.from_bytes(body[:4], "little") > 1:
        raise Newer("format version")
    require(len(body) == HEAD.size, "head size")
    h = Head(*HEAD.unpack(body))
    if h.flags & ~(IGNORE_CASE | EXTENDED) or h.scheme > TWEMPROXY or h.rule > HOST:
        raise Newer("required flag, scheme or key rule")

    require(min(h.format_version, h.scheme, h.rule, h.latest) > 0 and h.padding == 0, "head")
    require(h.rule == TEXT or not h.flags & IGNORE_CASE, "ignore-case flag")
    if h.scheme == BALANCED:
        require(h.vnodes == 0, "vnodes")
    else:
        require(1 <= h.vnodes <= 10_000 and h.rule == BYTES, "vnodes or key rule")
    return h


class Member(NamedTuple):
    weight: int
    rank: int
    zone: bytes  # Empty for none.


Nodes = dict[bytes, Member]


def is_name(name: bytes) -> bool:
    # Bytes that are not UTF-8 become surrogates.
    text = name.decode(errors="surrogateescape")
    forbidden = re.search(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff/,=]|^ | $|^\.\.?$", text)
    return 1 <= len(name) <= 255 and not forbidden


def read_text(data: bytes, at: int) -> tuple[bytes, int]:
    end = data.find(0, at)
    require(end >= 0, "members")
    return data[at:end], end + 1


def read_members(data: bytes, count: int, weights: bool, zones: bool) -> tuple[Nodes, bytes]:
    """The members at the front of `data`, and what follows them."""
    members: Nodes = {}
    at, previous = 0, b""
    for _ in range(count):
        name, end = read_text(data, at + 8)
        zone, end = read_text(data, end) if zones else (b"", end)
        weight, rank = struct.unpack_from("<II", data, at)
        require(is_name(name) and name > previous and (not zone or is_name(zone)), "name")
        require(1 <= weight <= 1_000_000 if weights else weight == 0, "weight")
        members[name] = Member(weight, rank, zone)
        at, previous = end, name
    return members, data[at:]


class Record(NamedTuple):
    base: int
    moved: int
    action: int
    reverted_to: int  # 0 unless this is a revert.
    changes: Nodes
    nodes: Nodes  # Empty unless this is a full copy.
    arcs: bytes

    def needs_arcs(self) -> bool:
        members = [*self.changes.values(), *self.nodes.values()]
        return self.action in (ZONE, REBALANCE) or any(member.zone for member in members)


def read_record(value: bytes, version: int) -> Record:
    body = checked(value, RECORD.size, version)
    base, _time, moved, action, change_count, node_count = RECORD.unpack_from(body)
    action, zones = action & ~HAS_ZONES, bool(action & HAS_ZONES)
    require(1 <= base <= version and moved <= 2**32, "base or moved")
    require(action == CREATE if version == 1 else ADD <= action <= REBALANCE, "action")
    require(1 <= change_count <= MAX_NODES if action <= ZONE else change_count == 0, "change_count")
    require(1 <= node_count <= MAX_NODES if base == version else node_count == 0, "node_count")

    rest, target = body[RECORD.size :], 0
    if action == REVERT:
        rest, target = rest[8:], int.from_bytes(rest[:8], "little")
        require(base == version and 1 <= target < version, "revert")
    changes, rest = read_members(rest, change_count, action <= SET, zones)
    return Record(
        base, moved, action, target, changes, *read_members(rest, node_count, True, zones)
    )


def nodes_after(record: Record, before: Nodes) -> Nodes:
    if record.action == REVERT:
        return record.nodes
    nodes = dict(before)
    for name, member in record.changes.items():
        require((name in nodes) == (record.action >= SET), "changes")
        if record.action == REMOVE:
            del nodes[name]
        elif record.action == SET:
            nodes[name] = nodes[name]._replace(weight=member.weight)
        elif record.action == ZONE:
            nodes[name] = nodes[name]._replace(zone=member.zone)
        else:
            nodes[name] = member
    require(1 <= len(nodes) <= MAX_NODES, "number of nodes")
    return nodes


def owners_after(record: Record, before: list[bytes], nodes: Nodes) -> list[bytes]:
    """The name of each arc's owner. Names, unlike numbers, carry over between versions."""
    names = sorted(nodes)
    named = dict(enumerate(names)).get
    if record.nodes:
        require(len(record.arcs) == 2 * ARCS, "arcs")
        owners = [named(number, b"") for number in struct.unpack(f"<{ARCS}H", record.arcs)]
    else:
        require(len(record.arcs) % 4 == 0, "moves")
        owners = before.copy()
        for arc, number in struct.iter_unpack("<HH", record.arcs):
            owners[arc] = named(number, b"")
    require(set(owners) <= set(names), "an arc's owner")
    return owners


def single(value: float) -> float:
    """A double is wide enough that rounding its result again gives the result in singles."""
    return float(struct.unpack("f", struct.pack("f", value))[0])


def point_count(weight: int, total: int, n: int, vnodes: int) -> int:
    if vnodes != 160:
        return weight * n * vnodes // total
    share = single(single(weight) / single(total))
    return 4 * int(single(single(single(share * 160) / 4) * n))


def md5_word(data: bytes, index: int) -> int:
    digest = hashlib.md5(data, usedforsecurity=False).digest()
    return int.from_bytes(digest[4 * index : 4 * index + 4], "little")


def place_points(head: Head, nodes: Nodes) -> list[tuple[int, bytes]]:
    """Each point's position and node, in the order of the stops."""
    total = sum(member.weight for member in nodes.values())
    points = []
    for name, (weight, rank, _) in nodes.items():
        label = name.removesuffix(b":11211")
        tie = (rank if head.scheme == KETAMA else len(label), label)
        for i in range(point_count(weight, total, len(nodes), head.vnodes)):
            points.append((md5_word(b"%s-%d" % (label, i // 4), i % 4), tie, name))
    return [(position, name) for position, _, name in sorted(points)]


def twemproxy_hash(key: bytes) -> int:
    value = 0x84222325 if key else 0
    for byte in key:
        value = (value ^ (byte + 0xFFFFFF00 if byte >= 0x80 else byte)) * 0x1B3 % 2**32
    return value


class Version:
    """The stops of one version: each one's node, and the last position that leads to it."""

    def __init__(self, head: Head, nodes: Nodes, owners: list[bytes]) -> None:
        self.head = head
        self.zones = {name: member.zone for name, member in nodes.items() if member.zone}
        if head.scheme == BALANCED:
            self.ends, self.stops = list(range(0xFFFF, 2**32, 0x10000)), owners
            self.max_replicas = len(set(owners))
        else:
            points = place_points(head, nodes)
            self.ends, self.stops = [end for end, _ in points], [name for _, name in points]
            self.max_replicas = len(set(dict(reversed(points)).values()))

    def position(self, key: bytes) -> int:
        key = canonical(key, self.head.rule, bool(self.head.flags & IGNORE_CASE))
        if self.head.scheme == BALANCED:
            return xxh3(key, ARC_SEED) >> 32
        return md5_word(key, 0) if self.head.scheme == KETAMA else twemproxy_hash(key)

    def walk(self, position: int, replicas: int) -> list[bytes]:
        if not 1 <= replicas <= self.max_replicas:
            raise ValueError(f"a key has from 1 to {self.max_replicas} replicas")
        stop = bisect.bisect_left(self.ends, position)
        found: list[bytes] = []
        while len(found) < (self.max_replicas if self.zones else replicas):
            if (name := self.stops[stop % len(self.stops)]) not in found:
                found.append(name)
            stop += 1

        met: Counter[bytes] = Counter()
        rounds = dict.fromkeys(found, 0)
        for name in found:
            if zone := self.zones.get(name):
                rounds[name] = met[zone]
                met[zone] += 1
        return sorted(found, key=rounds.__getitem__)[:replicas]

    def locate(self, key: bytes, replicas: int = 1) -> list[bytes]:
        return self.walk(self.position(key), replicas)


class Ring:
    def __init__(self, values: dict[bytes, bytes]) -> None:
        if HEAD_KEY not in values:
            raise Foreign("not a ring")
        self.values = values
        self.head = read_head(values[HEAD_KEY])
        require(len(values) == self.head.latest + 1, "number of records")

    def record(self, version: int) -> Record:
        return read_record(self.values.get(version_key(version), b""), version)

    def replay(self, first: int, last: int) -> tuple[Nodes, list[bytes]]:
        nodes: Nodes = {}
        owners: list[bytes] = []
        base = 0
        for version in range(first, last + 1):
            record = self.record(version)
            require(record.base in (base, version), "base")
            base = record.base
            nodes = record.nodes if version == first > 1 else nodes_after(record, nodes)
            require(base != version or nodes == record.nodes, "full copy")
            if self.head.scheme == BALANCED:
                owners = owners_after(record, owners, nodes)
            else:
                require(not record.arcs and not record.needs_arcs(), "arcs, zones or action")
        return nodes, owners

    def at(self, version: int) -> Version:
        if not 1 <= version <= self.head.latest:
            raise ValueError(f"the versions are 1 to {self.head.latest}")
        return Version(self.head, *self.replay(self.record(version).base, version))


def verdict(path: str | Path) -> str:
    try:
        ring = Ring(read_dump(path))
        ring.replay(1, ring.head.latest)
    except Refused as refusal:
        return type(refusal).__name__.lower()
    return "sound"


def main(arguments: list[str]) -> None:
    match arguments:
        case ["verify", path]:
            print(verdict(path))
        case ["locate", path, number, replicas, *keys]:
            version = Ring(read_dump(path)).at(int(number))
            for key in map(os.fsencode, keys):
                nodes = b",".join(version.locate(key, int(replicas)))
                sys.stdout.buffer.write(b"%s\t%s\n" % (nodes, key))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (Refused, OSError, ValueError) as error:
        sys.exit(f"ring_reader.py: {type(error).__name__}: {error}")
