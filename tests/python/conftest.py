"""Each test starts in an empty folder. tests/run puts the package and the command on the paths."""

import os
import signal
import subprocess
import tempfile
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
