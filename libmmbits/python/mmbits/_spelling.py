"""Addresses, ranges and UUIDs, which reach the library as the text that its key rules read."""

import operator
from ipaddress import IPv4Address, IPv4Interface, IPv6Interface
from typing import Any
from uuid import UUID

from ._errors import InvalidKeyError, NullKeyError
from ._nulls import is_null
from ._ranges import RULES_WITH_VALUES, Address, AddressRange, Network, is_one_range


def _spell_value(value: int, key_rule: str) -> str:
    return str(IPv4Address(value) if key_rule == "ip" and 0 <= value < 2**32 else value)


def spell(key: object, key_rule: str | None) -> str:
    """The native module calls this for a key that is no str, bytes or int."""
    if isinstance(key, UUID):
        # Under any other rule, its spellings and its 16 bytes are all different keys.
        if key_rule != "hex":
            raise TypeError(
                'a UUID is a key only under key_rule="hex"; for another rule, pass the text or '
                "the bytes that you mean"
            )
        return key.hex
    if isinstance(key, IPv4Interface | IPv6Interface):
        raise TypeError(f"{key!r} is both an address and a network; pass its .ip or .network")
    if isinstance(key, Address | Network | AddressRange):
        if key_rule != "ip":
            raise TypeError(f'{key!r} is a key only under key_rule="ip"')
        return str(key)
    if not isinstance(key, range):
        if is_null(key):
            raise NullKeyError(f"{key!r} is null, and a null is not a key")
        raise TypeError(f"a key is a str, bytes or int, not {type(key)!r}")
    if key_rule not in RULES_WITH_VALUES:
        raise TypeError(f"{key!r} needs the key rule int, uint or ip")
    if not is_one_range(key):
        raise InvalidKeyError(f"{key!r} is empty or has gaps, so it cannot be one item of a batch")
    return "-".join(_spell_value(end, key_rule) for end in sorted((key[0], key[-1])))


def spell_all(keys: tuple[Any, ...], key_rule: str | None) -> tuple[object, ...]:
    """For a batch with such a key. It cannot mix text with integers, so those are spelled too."""

    def spelled(key: Any) -> object:
        if isinstance(key, str | bytes):
            return key
        if isinstance(key, UUID | Address | Network):
            return spell(key, key_rule)
        if is_null(key):
            return None
        if hasattr(key, "__index__") and not isinstance(key, bool):
            value = operator.index(key)
            return _spell_value(value, key_rule) if key_rule in RULES_WITH_VALUES else value
        return spell(key, key_rule)

    return tuple(map(spelled, keys))
