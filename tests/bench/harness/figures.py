"""The figures of a program that times mmbits and its peers within one process."""

from collections import defaultdict
from pathlib import Path
from statistics import median

from .bench import Bench
from .process import Command, run
from .report import Target, number


class Figures:
    """What a program printed: for each contender and measure, a value from every round."""

    def __init__(self, bench: Bench, command: Command, stdin: Path | None = None) -> None:
        self.report = bench.report
        self.values: dict[tuple[str, str], list[float]] = defaultdict(list)
        for line in run(command, stdin).output.splitlines():
            name, measure, value = line.split("\t")
            self.values[name, measure].append(float(value))

    def fastest_peer(self, measure: str, most_room: float = 1.25) -> str:
        """Of those that take at most this many times our bits, or else of all."""
        peers = [name for name, each in self.values if each == measure and name != "mmbits"]
        room = most_room * median(self.values["mmbits", "bits"])
        fitting = [name for name in peers if median(self.values[name, "bits"]) <= room]
        return min(fitting or peers, key=lambda name: median(self.values[name, measure]))

    def show(self, name: str, measure: str) -> None:
        label = f"{name}, {measure}"
        self.report.figure(label, self.values[name, measure], lambda t: f"{number(t * 1e9)} ns")
        if bits := self.values.get((name, "bits")):
            rates = self.values.get((name, "fpr"))
            rate = f", error rate {median(rates):.2}" if rates else ""
            print(f"    {number(median(bits))} bits a key{rate}")

    def compare(
        self, above: tuple[str, str], below: tuple[str, str], target: Target | None
    ) -> float:
        label = f"{above[0]} / {below[0]}, {below[1]}"
        return self.report.time_ratio(label, self.values[above], self.values[below], target)
