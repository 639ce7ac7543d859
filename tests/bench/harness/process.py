"""Runs a program, and measures its time and memory."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO

Command = Sequence[str | int | float | Path]


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int
    output: str
    messages: str


def run(
    command: Command,
    stdin: Path | Command | None = None,
    stdout: Path | None = None,
    statuses: Sequence[int] = (0,),
    pipes: Sequence[Command] = (),
    keep_messages: bool = False,
) -> Run:
    """Reads from a file, or through a pipe from a command. Keeps output that goes to no file.

    Each command of `pipes` feeds one more operand, as the shell's <(...) would.
    """
    with ExitStack() as stack:
        source: IO[bytes] | int | None = subprocess.DEVNULL
        if isinstance(stdin, Path):
            source = stack.enter_context(stdin.open("rb"))
        elif stdin:
            source = start_feeder(stack, stdin)
        fed = [start_feeder(stack, feeder).fileno() for feeder in pipes]
        command = [*command, *(f"/dev/fd/{descriptor}" for descriptor in fed)]
        sink = stack.enter_context(stdout.open("wb")) if stdout else subprocess.PIPE

        # A child's peak starts at its parent's size, so a small parent has to take the reading.
        peak = stack.enter_context(tempfile.NamedTemporaryFile("r"))
        measured = ["time", "--quiet", "--format=%M", f"--output={peak.name}", *command]
        start = time.perf_counter()
        done = subprocess.run(
            words(measured),
            stdin=source,
            stdout=sink,
            stderr=subprocess.PIPE if keep_messages else None,
            pass_fds=fed,
            text=True,
            check=False,
        )
        seconds = time.perf_counter() - start
        messages = done.stderr or ""
        if done.returncode not in statuses:
            sys.stderr.write(messages)
            raise subprocess.CalledProcessError(done.returncode, words(command))
        return Run(seconds, int(peak.read()) * 1024, (done.stdout or "").strip(), messages)


def start_feeder(stack: ExitStack, command: Command) -> IO[bytes]:
    feeder = stack.enter_context(subprocess.Popen(words(command), stdout=subprocess.PIPE))
    assert feeder.stdout
    return feeder.stdout


def words(command: Command) -> list[str]:
    return [str(word) for word in command]
