"""Expands templates into lines, and notes where each address and look-alike went.

In a template, $name or ${name} stands for a rule. Any other dollar sign stands for itself.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from ipaddress import IPv4Address, IPv6Address
from random import Random
from typing import NamedTuple

Address = IPv4Address | IPv6Address


class Word(NamedTuple):
    """An address, or if `really` says what it is instead, text that can be taken for one."""

    text: str
    value: Address
    really: str = ""


class Placed(NamedTuple):
    start: int
    word: Word


@dataclass(frozen=True)
class Line:
    text: str
    words: Sequence[Placed]

    def addresses(self) -> list[Address]:
        return [word.value for _, word in self.words if not word.really]

    def lookalikes(self) -> list[Address]:
        return [word.value for _, word in self.words if word.really]


# Templates to choose among, or a function that makes a word or text with no address in it.
Rule = Sequence[str] | Callable[[Random], str | Word]
Rules = Mapping[str, Rule]


@cache
def pieces(template: str) -> list[tuple[str, str]]:
    """Pairs of literal text and the name of the rule after it, which is empty in the last."""
    parts = re.split(r"\$(?:([a-z]\w*)|\{(\w+)\})", template)
    names = [bare or braced for bare, braced in zip(parts[1::3], parts[2::3], strict=True)]
    return list(zip(parts[::3], [*names, ""], strict=True))


def expand(rules: Rules, chance: Random) -> Line:
    """Makes a line from the rule called `line`."""
    words: list[Placed] = []

    def extend(text: str, name: str) -> str:
        rule = rules[name]
        if not callable(rule):
            for literal, inner in pieces(chance.choice(rule)):
                text = extend(text + literal, inner) if inner else text + literal
            return text
        made = rule(chance)
        if isinstance(made, str):
            return text + made
        words.append(Placed(len(text), made))
        return text + made.text

    return Line(extend("", "line"), words)
