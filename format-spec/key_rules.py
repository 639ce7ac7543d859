"""From a key to its canonical bytes, as keys.md says."""

import ipaddress
import re
import struct

from conventions import U64

TEXT, BYTES, INT, IP, HEX, UINT, HOST, DOMAIN = range(1, 9)
BLANKS = b"\t\n\v\f\r "


def address_bytes(key: bytes) -> bytes:
    text, slash, suffix = key.partition(b"/")
    if slash and not re.fullmatch(rb"0*128" if b":" in text else rb"0*32|255(\.255){3}", suffix):
        raise ValueError("not one address")
    text = text.rstrip(BLANKS)
    if re.fullmatch(rb"[0-9]{1,3}(\.[0-9]{1,3}){3}", text):
        return bytes(int(part) for part in text.split(b"."))
    if b"%" in text:
        raise ValueError("a zone")
    address = ipaddress.IPv6Address(text.decode("ascii"))
    return (address.ipv4_mapped or address).packed


def canonical(key: bytes, rule: int, ignore_case: bool = False) -> bytes:
    """Raises ValueError for a malformed key."""
    if len(key) > 2**24:
        raise ValueError("too long")
    if rule == BYTES:
        return key
    key = key.strip(BLANKS)
    if rule == TEXT:
        return key.lower() if ignore_case else key
    if rule == HEX and re.fullmatch(rb"([0-9a-fA-F]{2})+", key):
        return key.lower()
    if rule == HEX and re.fullmatch(rb"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", key):
        return key.lower().replace(b"-", b"")
    if rule in (HOST, DOMAIN) and re.fullmatch(rb"[\w-]{1,63}(\.[\w-]{1,63})*\.?", key):
        name = key.removesuffix(b".")
        if len(name) <= 253:
            return name.lower()
    if rule == UINT and (number := re.fullmatch(rb"\+?0*([0-9]{1,20})", key)):
        value = int(number[1])
        if value < U64:
            return struct.pack("<Q", value)
    if rule == INT and (number := re.fullmatch(rb"([+-]?)0*([0-9]{1,19})", key)):
        value = int(number[1] + number[2])
        if -(2**63) <= value < 2**63:
            return struct.pack("<q", value)
    if rule == IP:
        return address_bytes(key)
    raise ValueError("malformed")
