"""What a row is, and what it works with."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .process import Command, Run, run
from .report import Report


class WrongAnswer(Exception):
    """A program's answer is wrong, so its speed means nothing."""


class CannotRun(Exception):
    """The machine lacks something that a row needs."""


def require(condition: bool, complaint: str) -> None:
    if not condition:
        raise WrongAnswer(complaint)


def info(path: Path) -> Any:
    return json.loads(run(["mmbits", "info", "--json", path]).output)


def emptied(output: Path) -> Path:
    """No program should be timed while it frees its last answer."""
    output.unlink(missing_ok=True)
    return output


def count_matches(path: Path, keys: Path | Command) -> int:
    return int(run(["mmbits", "filter", "-c", path], stdin=keys, statuses=(0, 1)).output)


@dataclass(frozen=True)
class Bench:
    build_dir: Path
    folder: Path  # Empty at the start of each row, and removed after it.
    tiny: bool
    seed: int
    runs: int
    text_gigabytes: float
    data: Path
    report: Report

    def size(self, full: int, tiny: int) -> int:
        return tiny if self.tiny else full

    def keys(self, shape: str, count: int, first: int = 0) -> Command:
        """A command that prints distinct keys. Two such commands share the keys that overlap."""
        return self.key_ranges(shape, range(first, first + count))

    def key_ranges(self, shape: str, *ranges: range) -> Command:
        """A command that prints the keys with these numbers, one range after another."""
        bounds = [bound for each in ranges for bound in (each.start, len(each))]
        return ["bench_generate", shape, self.seed, *bounds]

    def key_file(self, shape: str, count: int, first: int = 0) -> Path:
        return self.save(f"{shape}-{first}-{count}", self.keys(shape, count, first))

    def real_file(self, name: str) -> Path | None:
        """One of the public lists, which the project does not include."""
        path = self.data / name
        if path.exists():
            return path
        print(f"  -- skipped: {name} is not in {self.data}; --data chooses another folder")
        return None

    def save(self, name: str, generator: Command) -> Path:
        path = self.folder / name
        run(generator, stdout=path)
        return path

    def shuffled(self, name: str, generator: Command, lines: int) -> Path:
        path = self.folder / name
        run(["shuf", "--random-source", self.key_file("u64le", lines)], generator, path)
        return path

    def interleave(self, *contenders: Callable[[], Run]) -> list[list[Run]]:
        """Gives each contender's runs, taken in turns after one round that warms the caches."""
        results: list[list[Run]] = [[] for _ in contenders]
        for _ in range(1 + self.runs):
            for contender, runs in zip(contenders, results, strict=True):
                # Otherwise one program's sync would pay for another's unwritten pages.
                if not self.tiny:
                    os.sync()
                runs.append(contender())
        return [runs[1:] for runs in results]


Measure = Callable[[Bench], None]


@dataclass(frozen=True)
class Row:
    summary: str
    default: bool
    huge: bool  # Left out of --tiny and of 'all' too, unless it is named.
    measure: Measure


ROWS: dict[str, Row] = {}


def row(
    name: str, summary: str, default: bool = True, huge: bool = False
) -> Callable[[Measure], Measure]:
    """Adds the function that it decorates to the benchmark."""

    def register(measure: Measure) -> Measure:
        ROWS[name] = Row(summary, default and not huge, huge, measure)
        return measure

    return register
