"""Making and changing a consistent-hash ring. For lookups, see mmbits.open_ring().

Each change makes one version, which is on the disk when it returns. `dry_run` gives the outcome and
stores nothing. `timeout` bounds the wait for others who are changing the ring, in seconds.
"""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple, TypeAlias, get_args

from . import _native
from ._errors import ArgumentError
from ._params import (
    Action,
    KeyRule,
    Path,
    Scheme,
    key_rule_to_native,
    names_to_native,
    number_of,
    wait_to_native,
    whole_number,
)

__all__ = [
    "Event",
    "Nodes",
    "Outcome",
    "add",
    "create",
    "history",
    "rebalance",
    "remove",
    "revert",
    "set_weights",
    "set_zones",
]

Nodes: TypeAlias = Mapping[str, int] | Iterable[str]
"""Names with their weights, or names alone, which have the weight 1."""


class Outcome(NamedTuple):
    version: int
    moved: float
    """The share of all keys whose owner changes, from 0 to 1."""


@dataclass(frozen=True, kw_only=True)
class Event:
    """How a version came about."""

    version: int
    action: Action
    time: datetime
    moved: float
    nodes: dict[str, int | None]
    """Those that the change named, each with the weight that it gave, if any."""
    zones: dict[str, str]
    """Of those of them that have one."""
    node_count: int
    """After the change."""
    reverted_to: int | None


def _nodes_to_native(nodes: Nodes) -> "_native._Nodes":
    names = names_to_native(nodes, "nodes")
    if not isinstance(nodes, Mapping):
        return tuple((name, 1) for name in names)
    weights = (whole_number(nodes[name], f"the weight of {name}", 1, bits=32) for name in nodes)
    return tuple(zip(names, weights, strict=True))


def _change(
    path: Path,
    action: Action,
    nodes: Nodes,
    zones: Mapping[str, str | None] | None,
    dry_run: bool,
    timeout: float | None,
) -> Outcome:
    weighted = _nodes_to_native(nodes)
    each_zone: list[str] = []
    if zones is not None:
        if not isinstance(zones, Mapping):
            raise TypeError(f"zones must map the names of nodes to zones, not {zones!r}")
        names = [name.decode() for name, _ in weighted]
        if unknown := zones.keys() - names:
            raise ArgumentError(f"zones names {unknown.pop()!r}, which is not among the new nodes")
        each_zone = ["" if (zone := zones.get(name)) is None else zone for name in names]
    outcome = _native.ring_change(
        os.fsencode(path),
        number_of(action, get_args(Action), "action"),
        weighted,
        names_to_native(each_zone, "zones"),
        (dry_run, wait_to_native(timeout)),
    )
    return Outcome(*outcome)


def create(
    path: Path,
    nodes: Nodes,
    *,
    scheme: Scheme = "balanced",
    vnodes: int | None = None,
    key_rule: KeyRule | None = None,
    ignore_case: bool = False,
) -> None:
    """Makes version 1. It never replaces a file.

    `key_rule` and `ignore_case` are for the balanced scheme, and `vnodes` for the others.
    """
    _native.ring_create(
        os.fsencode(path),
        _nodes_to_native(nodes),
        number_of(scheme, get_args(Scheme), "scheme"),
        0 if vnodes is None else whole_number(vnodes, "vnodes", 1, bits=32),
        key_rule_to_native(key_rule),
        ignore_case,
    )


def add(
    path: Path,
    nodes: Nodes,
    *,
    zones: Mapping[str, str | None] | None = None,
    dry_run: bool = False,
    timeout: float | None = None,
) -> Outcome:
    """In a balanced ring, a node that returns gets its keys back, and without `zones` its zone."""
    return _change(path, "add", nodes, zones, dry_run, timeout)


def remove(
    path: Path, nodes: Iterable[str], *, dry_run: bool = False, timeout: float | None = None
) -> Outcome:
    """In a balanced ring, each key of these nodes goes to its first replica that remains."""
    return _change(path, "remove", nodes, None, dry_run, timeout)


def set_weights(
    path: Path, weights: Mapping[str, int], *, dry_run: bool = False, timeout: float | None = None
) -> Outcome:
    if not isinstance(weights, Mapping):
        raise TypeError(f"weights must map the names of nodes to weights, not {weights!r}")
    return _change(path, "set", weights, None, dry_run, timeout)


def set_zones(
    path: Path,
    zones: Mapping[str, str | None],
    *,
    dry_run: bool = False,
    timeout: float | None = None,
) -> Outcome:
    """Spreads each key's replicas over zones, and changes no owner. None takes a zone away."""
    return _change(path, "zone", list(zones), zones, dry_run, timeout)


def revert(
    path: Path, version: int, *, dry_run: bool = False, timeout: float | None = None
) -> Outcome:
    """Makes the next version, with the nodes, zones and owners of an earlier one."""
    earlier = whole_number(version, "version", 1)
    options = (dry_run, wait_to_native(timeout))
    return Outcome(*_native.ring_revert(os.fsencode(path), earlier, options))


def rebalance(path: Path, *, dry_run: bool = False, timeout: float | None = None) -> Outcome:
    """Makes a balanced ring's shares as even as a new ring's. The fewest keys move."""
    return Outcome(*_native.ring_rebalance(os.fsencode(path), (dry_run, wait_to_native(timeout))))


def history(path: Path) -> list[Event]:
    """Every version, oldest first. It checks them all, and raises DamagedError."""
    events = _native.ring_history(os.fsencode(path))
    return [
        Event(
            version=version,
            action=get_args(Action)[action - 1],
            time=datetime.fromtimestamp(time, UTC),
            moved=moved,
            nodes={name: weight or None for name, weight, _ in changed},
            zones={name: zone for name, _, zone in changed if zone},
            node_count=node_count,
            reverted_to=reverted_to or None,
        )
        for version, action, time, moved, changed, node_count, reverted_to in events
    ]
