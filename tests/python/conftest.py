"""Each test starts in an empty folder. tests/run puts the package and the command on the paths."""

import os
import signal
import subprocess
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

# A job that a script puts in the background inherits SIGINT as ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def empty_folder(monkeypatch):
    # A disk that discards can take a minute to delete one sparse bitmap.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        monkeypatch.chdir(folder)
        yield
        os.chdir(ROOT)


@pytest.fixture
def data():
    folder = ROOT.parent / "shared/data"
    if not folder.is_dir():
        assert not os.environ.get("CI"), f"the real data is missing from {folder}"
        pytest.skip("the real data is missing from ../shared/data")
    return folder


@pytest.fixture
def command():
    def run(*arguments, input=None):
        words = ["mmbits", *map(str, arguments)]
        return subprocess.run(
            words, input=input, text=True, stdout=subprocess.PIPE, check=True
        ).stdout

    return run


class Clock:
    """The real-time clock of a program that is run in `environment`. It moves only when set."""

    START = datetime(2026, 1, 1, tzinfo=UTC)

    def __init__(self, library):
        self.file = Path("clock").resolve()
        self.environment = {**os.environ, "LD_PRELOAD": str(library), "CLOCK_FILE": str(self.file)}
        self.set(timedelta(0))

    def set(self, since_start):
        new = self.file.with_suffix(".new")
        new.write_text(str(round((self.START + since_start).timestamp() * 1000)))
        new.replace(self.file)


@pytest.fixture(scope="session")
def clock_library(tmp_path_factory):
    library = tmp_path_factory.mktemp("clock") / "clock.so"
    source = ROOT / "tests/cli/clock.c"
    subprocess.run(["gcc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, source], check=True)
    return library


@pytest.fixture
def clock(clock_library):
    return Clock(clock_library)


def pytest_terminal_summary(terminalreporter):
    """The lines that tests/run counts."""
    for outcome, line in (
        ("passed", "ok - {}"),
        ("skipped", "ok - {} # SKIP"),
        ("failed", "not ok - {}"),
        ("error", "not ok - {}"),
    ):
        for report in terminalreporter.stats.get(outcome, []):
            terminalreporter.write_line(line.format(report.nodeid))
