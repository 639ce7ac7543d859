"""A Redis server of the benchmark's own, on loopback, that saves nothing."""

import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .bench import CannotRun
from .process import Command, run, words

HOST = "127.0.0.1"


@dataclass(frozen=True)
class Redis:
    port: int

    def client(self, *arguments: str) -> Command:
        return ["redis-cli", "-h", HOST, "-p", self.port, *arguments]

    def key_count(self) -> int:
        return int(run(self.client("dbsize")).output)

    def resident_bytes(self) -> int:
        lines = run(self.client("info", "memory")).output.splitlines()
        return int(dict(line.split(":", 1) for line in lines[1:])["used_memory_rss"])


@contextmanager
def start_redis(folder: Path) -> Iterator[Redis]:
    with socket.create_server((HOST, 0)) as unused:
        port = unused.getsockname()[1]
    command = ["redis-server", "--bind", HOST, "--port", port, "--save", "", "--dir", folder]
    with subprocess.Popen(words(command), stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            if not any("Ready to accept connections" in line for line in server.stdout):
                raise CannotRun("redis-server did not start")
            yield Redis(port)
        finally:
            server.kill()


def write_set_commands(keys: Path, seconds: int, path: Path) -> Path:
    """SET KEY 1 NX EX SECONDS for each line, as Redis's protocol spells it."""
    expiry = b"%d" % seconds
    ending = b"$1\r\n1\r\n$2\r\nNX\r\n$2\r\nEX\r\n$%d\r\n%s\r\n" % (len(expiry), expiry)
    with keys.open("rb") as lines, path.open("wb") as commands:
        commands.writelines(
            b"*6\r\n$3\r\nSET\r\n$%d\r\n%s\r\n%s" % (len(line) - 1, line[:-1], ending)
            for line in lines
        )
    return path
