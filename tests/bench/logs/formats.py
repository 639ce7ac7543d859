"""The formats by name, and logs of them."""

from collections.abc import Iterable
from random import Random

from . import addresses, bind, filler, iptables, nginx, postfix, sshd, web, zeek
from .grammar import Line, Rules, expand

FORMATS: dict[str, Rules] = {
    name: {**filler.RULES, **addresses.RULES, **web.RULES, **rules}
    for name, rules in {
        "sshd": sshd.RULES,
        "nginx": nginx.RULES,
        "postfix": postfix.RULES,
        "iptables": iptables.RULES,
        "bind": bind.RULES,
        "zeek-tsv": zeek.TSV_RULES,
        "zeek-json": zeek.JSON_RULES,
    }.items()
}


def generate(name: str, seed: int, count: int) -> list[Line]:
    chance = Random(f"{name} {seed}")
    return [expand(FORMATS[name], chance) for _ in range(count)]


def text_of(lines: Iterable[Line]) -> str:
    return "".join(f"{line.text}\n" for line in lines)
