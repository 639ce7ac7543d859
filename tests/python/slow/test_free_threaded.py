"""pip installs the package into a free-threaded Python, which then runs it with the GIL on."""

import os
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

SCRIPT = """
import sys, sysconfig
from concurrent.futures import ThreadPoolExecutor
assert sysconfig.get_config_var("Py_GIL_DISABLED") and not sys._is_gil_enabled()
import mmbits

with mmbits.create("f", kind="bitmap") as seen, ThreadPoolExecutor(4) as pool:
    answers = pool.map(seen.test_and_add_many, [range(100_000)] * 4)
    print(sum(each.count(False) for each in answers), len(seen), sys._is_gil_enabled())
"""


@pytest.fixture
def python(tmp_path):
    """Kept in the build folder, if there is one, for the next run."""
    prefix = Path(os.environ.get("MMBITS_BUILD_DIR", tmp_path), "python-free-threaded")
    if not (prefix / "bin/pip").exists():
        create = ["micromamba", "create", "--quiet", "--yes", "--channel", "conda-forge"]
        packages = ["python=3.14", "python-freethreading", "pip", "scikit-build-core"]
        subprocess.run([*create, "--prefix", prefix, *packages], check=True)
    return prefix / "bin/python"


def test_a_wheel_of_its_own_works_and_insists_on_the_gil(python):
    def run(*arguments):
        environment = {**os.environ, "PYTHONPATH": "site"}
        return subprocess.run(
            [python, *arguments], env=environment, text=True, capture_output=True, check=False
        )

    offline = ["--no-index", "--no-build-isolation", "--no-cache-dir"]
    # Optimizing would take most of the test's time.
    unoptimized = "--config-settings=cmake.define.CMAKE_C_FLAGS_RELEASE=-O0"
    installed = run("-m", "pip", "install", *offline, unoptimized, "--target", "site", ROOT)
    assert installed.returncode == 0, installed.stderr
    (wheel,) = Path("site").glob("mmbits-*.dist-info/WHEEL")
    assert "cp314-cp314t-" in wheel.read_text()

    shared = run("-c", SCRIPT)
    assert shared.stdout == "100000 100000 True\n", shared.stderr
    assert "ImportError: mmbits needs the GIL" in run("-X", "gil=0", "-c", "import mmbits").stderr
