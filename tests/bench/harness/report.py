"""Prints figures, and judges them against their targets."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import median

from .picture import Bar
from .process import Run


@dataclass(frozen=True)
class Target:
    low: float = -math.inf
    high: float = math.inf


def duration(seconds: float) -> str:
    for unit, scale in (("s", 1), ("ms", 1e-3)):
        if seconds >= scale:
            return f"{number(seconds / scale)} {unit}"
    return f"{number(seconds * 1e6)} µs"


def megabytes(size: float) -> str:
    return f"{number(size / 1e6)} MB"


def times(ratio: float) -> str:
    return f"{number(ratio)}x"


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


@dataclass
class Report:
    judge_speed: bool
    met: int = 0
    missed: int = 0
    speeds: list[Bar] = field(default_factory=list)
    sizes: list[Bar] = field(default_factory=list)

    def figure(
        self,
        label: str,
        values: Sequence[float],
        show: Callable[[float], str] = number,
        target: Target | None = None,
    ) -> None:
        """Prints the median with its spread, and judges the median."""
        middle = median(values)
        line = f"  {label:44}{show(middle):>10}"
        if len(values) > 1:
            line += f"  ({show(min(values))} to {show(max(values))})"
        if target:
            is_met = target.low <= middle <= target.high
            self.met += is_met
            self.missed += not is_met
            bounds = (("at least", target.low), ("at most", target.high))
            wanted = [f"{word} {show(bound)}" for word, bound in bounds if math.isfinite(bound)]
            line = f"{line:82}{'met' if is_met else 'MISSED'}: {', '.join(wanted)}"
        print(line, flush=True)

    def cost(
        self,
        name: str,
        runs: Sequence[Run],
        seconds: Target | None = None,
        peak: Target | None = None,
    ) -> None:
        """Prints a program's time and peak memory."""
        self.figure(name, [run.seconds for run in runs], duration, self._speed(seconds))
        peaks = [run.peak_bytes for run in runs]
        self.figure("  peak memory", peaks, megabytes, self._speed(peak))

    def ratio(
        self, label: str, above: Sequence[Run], below: Sequence[Run], target: Target | None = None
    ) -> float:
        """Prints a ratio of times. Each is taken within one round, so that drift cancels."""
        seconds = [a.seconds for a in above], [b.seconds for b in below]
        return self.time_ratio(label, *seconds, target)

    def time_ratio(
        self, label: str, above: Sequence[float], below: Sequence[float], target: Target | None
    ) -> float:
        ratios = [a / b for a, b in zip(above, below, strict=True)]
        self.figure(label, ratios, times, self._speed(target))
        return median(ratios)

    def plot_speed(self, work: str, peer: str, ratio: float) -> None:
        """Puts the peer's time over ours in the picture."""
        self.speeds.append(Bar(work, peer, ratio))

    def plot_size(self, content: str, peer: str, ratio: float) -> None:
        """Puts the peer's size over ours in the picture."""
        self.sizes.append(Bar(content, peer, ratio))

    def _speed(self, target: Target | None) -> Target | None:
        return target if self.judge_speed else None
