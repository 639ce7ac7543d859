"""Rules for the text that several programs write around their addresses."""

from base64 import b64encode
from collections.abc import Callable
from random import Random

from .grammar import Rules


def number(low: int, high: int, spec: str = "d") -> Callable[[Random], str]:
    return lambda chance: format(low + int(chance.random() * (high + 1 - low)), spec)


def hexadecimal(digits: int, case: str = "x") -> Callable[[Random], str]:
    return lambda chance: format(chance.getrandbits(4 * digits), f"0{digits}{case}")


def token(length: int) -> Callable[[Random], str]:
    return lambda chance: b64encode(chance.randbytes(length), b"xQ").decode()[:length]


def clock(chance: Random) -> str:
    second = chance.randrange(86400)
    return f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}"


RULES: Rules = {
    "digit": number(1, 9),
    "small": number(1, 99),
    "size": number(40, 65000),
    "pid": number(300, 999_999),
    "port": number(1024, 65535),
    "service_port": ["22", "25", "53", "80", "123", "443", "445", "3389", "8080"],
    "day": number(10, 28),
    "clock": clock,
    "millis": number(0, 999, "03"),
    "micros": number(0, 999_999, "06"),
    "epoch": number(1_710_000_000, 1_719_999_999),
    "hex8": hexadecimal(8),
    "hex32": hexadecimal(32),
    "token": token(17),
    "sha256": token(43),
    "syslog": ["Mar $day $clock $machine", "2024-03-${day}T$clock.$micros+01:00 $machine"],
    "machine": ["gate", "web$digit", "db", "ip-10-0-$digit-$small"],
    "user": ["root", "admin", "deploy", "git", "ada", "test$digit", "oracle"],
    "domain": ["example.com", "example.net", "example.org", "site$small.example", "cafe.test"],
    "host": ["www.$domain", "mail.$domain", "a$small.cdn.$domain", "ns$digit.$domain"],
}
