"""Names the reason for each line on which grepcidr 2.0 and the model differ."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from ipaddress import IPv4Address

from .grammar import Address, Line, Placed


class Unexplained(Exception):
    """grepcidr differs from the model for no known reason."""


def why_missed(line: Line, placed: Placed, lists_ipv6: bool) -> str | None:
    start, word = placed
    before, after = line.text[:start], line.text[start + len(word.text) :]
    is_ipv6 = word.value.version == 6
    follows_label = re.search(r"[0-9a-fA-F]:$", before)
    if after.startswith("."):
        return "misses an address before a full stop"
    if re.search(r"(%|\\x)[0-9A-F]{2}$", before):
        return "misses an address after an escape such as %20"
    if is_ipv6 and after.startswith(":"):
        return "misses IPv6 before a colon"
    if is_ipv6 and follows_label:
        return "misses IPv6 after a label such as IPv6:"
    if not is_ipv6 and "." not in word.text:
        return "misses mapped IPv4 written in hexadecimal"
    # Only a list with IPv6 in it makes grepcidr look for IPv6, which then swallows these.
    if lists_ipv6 and word.text.startswith("::ffff:"):
        return "misses IPv4 after ::ffff: if the list has IPv6"
    if lists_ipv6 and follows_label:
        return "misses IPv4 after a label such as ip4: if the list has IPv6"
    return None


def why_different(line: Line, is_listed: Callable[[Address], bool], lists_ipv6: bool) -> str | None:
    listed = [placed for placed in line.words if is_listed(placed.word.value)]
    addresses = [placed for placed in listed if not placed.word.really]
    if addresses:
        # Any one of them would have selected the line, so each needs a reason.
        reasons = [why_missed(line, placed, lists_ipv6) for placed in addresses]
        return reasons[0] if all(reasons) else None
    for start, word in listed:
        # grepcidr does look at what follows four numbers, though not at what precedes them.
        if not line.text.startswith(".", start + len(word.text)):
            return f"takes {word.really} for an address"
    for quad in re.findall(r"(?:%|\\x)([12]\d\d(?:\.\d+){3})", line.text):
        if int(quad[:3]) <= 255 and is_listed(IPv4Address(quad)):
            return "reads the digits of an escape into the address after it"
    return None


def differences(
    lines: Sequence[Line], is_listed: Callable[[Address], bool], lists_ipv6: bool, printed: str
) -> Counter[str]:
    """Counts the lines of each reason, given what grepcidr printed for them."""
    theirs = set(printed.splitlines())
    if strays := theirs - {line.text for line in lines}:
        raise Unexplained(f"grepcidr printed what is no line of the log: {strays.pop()}")
    reasons: Counter[str] = Counter()
    for line in lines:
        is_theirs = line.text in theirs
        if is_theirs != any(map(is_listed, line.addresses())):
            reason = why_different(line, is_listed, lists_ipv6)
            if not reason:
                raise Unexplained(f"grepcidr {'selects' if is_theirs else 'omits'}: {line.text}")
            reasons[reason] += 1
    return reasons
