"""Usage: server_scenarios.py SERVER SCENARIO

Runs the server of docs/c-api.md in the current folder, and plays its clients.
"""

import itertools
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

PATIENCE_SECONDS = 45  # Less than the server gives an idle client, so that cannot pass for a stop.
SET, SOCKET, LOG = Path("set.mmb"), Path("socket"), Path("log")
NUMBERS = range(1 << 12)


def address(number):
    return f"10.{number >> 8}.{number & 255}.1"


def holds(version, number):
    """Each version has the numbers with one bit set, so any two agree on half of them."""
    return bool(number >> version & 1)


def build(version, path=SET):
    keys = "".join(f"{address(number)}\n" for number in NUMBERS if holds(version, number))
    command = ["mmbits", "build", "--exact", "--keys", "ip", "-o", path]
    subprocess.run(command, input=keys, text=True, check=True)


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


class Client:
    def __init__(self):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(PATIENCE_SECONDS)
        self.socket.connect(str(SOCKET))
        self.replies = self.socket.makefile()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.replies.close()
        self.socket.close()

    def ask(self, *keys):
        self.socket.sendall("".join(f"{key}\n" for key in keys).encode())
        return [self.replies.readline().removesuffix("\n") for _ in keys]


@contextmanager
def serving(program, stop_signal=signal.SIGTERM):
    """Serves version 0. A sanitizer's finding shows in the exit status."""

    def is_listening():
        assert server.poll() is None
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(SOCKET)) == 0

    build(0)
    with LOG.open("w") as log:
        server = subprocess.Popen([program, SET, SOCKET], stderr=log)
    try:
        eventually(is_listening)
        yield
        server.send_signal(stop_signal)
        assert server.wait(PATIENCE_SECONDS) == 0
        assert not SOCKET.exists()
    finally:
        server.kill()
        server.wait()
        print(LOG.read_text(), end="")


class Checker:
    """Asks without a pause. The answers must be those of published versions, taken in order."""

    def __init__(self, published):
        self.published = published
        self.version = 0  # The oldest that can have given the last answer.
        self.rounds = 0

    def run(self, done):
        with Client() as client:
            for start in itertools.cycle(NUMBERS[::64]):
                numbers = NUMBERS[start : start + 64]
                for number, reply in zip(numbers, client.ask(*map(address, numbers)), strict=True):
                    self.check(number, reply)
                self.rounds += 1
                if done.is_set():
                    return

    def check(self, number, reply):
        assert reply in ("yes", "no"), reply
        possible = [
            version
            for version in self.published
            if version >= self.version and holds(version, number) == (reply == "yes")
        ]
        assert possible, f"{reply} to {address(number)}, after version {self.version}"
        self.version = possible[0]


def replace_with_damaged(version):
    """The header is intact, so only a check of the whole file finds the damage."""
    damaged = Path("damaged.mmb")
    build(version, damaged)
    content = bytearray(damaged.read_bytes())
    content[-1] ^= 1
    damaged.write_bytes(content)
    damaged.replace(SET)


def reloading(program):
    published = [0]
    checkers = [Checker(published) for _ in range(6)]
    done = threading.Event()

    def wait_until(condition):
        eventually(lambda: condition() or any(run.done() for run in runs))
        for run in runs:
            if run.done():
                run.result()

    def all_answer_from(version):
        # The first of two more rounds may have begun already.
        goals = {checker: checker.rounds + 2 for checker in checkers}
        wait_until(lambda: all(c.rounds >= goals[c] and c.version == version for c in checkers))

    def publish(version):
        published.append(version)
        build(version)
        all_answer_from(version)

    with serving(program), ThreadPoolExecutor(len(checkers)) as pool:
        runs = [pool.submit(checker.run, done) for checker in checkers]
        try:
            all_answer_from(0)
            publish(1)
            assert LOG.read_text() == ""
            replace_with_damaged(2)
            wait_until(LOG.read_text)
            all_answer_from(1)
            publish(3)
        finally:
            done.set()
        for run in runs:
            run.result()

    (line,) = LOG.read_text().splitlines()
    assert line.startswith(f"keeping the old set: MMB_ERR_DAMAGED: {SET}: "), line


def errors(program):
    member, non_member = address(1), address(2)
    with serving(program), Client() as client:
        # The key rule trims spaces, so only its length is wrong with a padded member.
        assert client.ask(member.rjust(4096), f"{member}\r") == ["yes", "yes"]
        for bad in ("no address", "", f"{member}\0", member.ljust(4097), member.rjust(1 << 20)):
            assert client.ask(bad, member, non_member) == ["error MMB_ERR_KEY", "yes", "no"]
        assert LOG.read_text() == ""

        whole = SET.read_bytes()
        os.truncate(SET, 0)
        assert client.ask(member, non_member) == ["error MMB_ERR_REPLACED"] * 2
        assert LOG.read_text().startswith(f"cannot answer: MMB_ERR_REPLACED: {SET}: ")
        SET.write_bytes(whole)
        eventually(lambda: client.ask(member, non_member) == ["yes", "no"])


def hanging_up(program):
    line = f"{address(1)}\n".encode()
    with serving(program):
        # More of each than the server has threads, so it cannot lose a thread to each.
        for sent in (b"", line[:4], line * 1000, b"x" * 10_000):
            for _ in range(20):
                with Client() as client:
                    client.socket.sendall(sent)
        with Client() as client:
            client.socket.sendall(line + line.strip())
            client.socket.shutdown(socket.SHUT_WR)
            assert client.replies.read() == "yes\n"
    assert LOG.read_text() == ""


def stopping(program):
    for stop_signal in (signal.SIGTERM, signal.SIGINT):
        with serving(program, stop_signal):
            idle, not_reading = Client(), Client()
            assert idle.ask(address(1)) == not_reading.ask(address(1)) == ["yes"]
            not_reading.socket.settimeout(0.2)
            with suppress(TimeoutError):
                while True:
                    not_reading.socket.sendall(f"{address(1)}\n".encode() * 1000)
        with idle, not_reading:
            assert idle.replies.read() == ""


if __name__ == "__main__":
    scenarios = {run.__name__: run for run in (reloading, errors, hanging_up, stopping)}
    scenarios[sys.argv[2]](sys.argv[1])
