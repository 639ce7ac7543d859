"""pip installs the package, with no index and without the build folder."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from conftest import ROOT

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-index", "--no-build-isolation", "--no-cache-dir"]


def run(*command, **environment):
    environment = {**os.environ, "PYTHONPATH": "", **environment}
    return subprocess.check_output(command, env=environment, text=True)


def commit_working_tree():
    for name in run("git", "-C", ROOT, "ls-files", "-co", "--exclude-standard", "-z").split("\0"):
        if (ROOT / name).is_file():
            Path("source", name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, Path("source", name))
    git = ["git", "-C", "source", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Snapshot"]):
        run(*git, *step)
    return Path("source").resolve()


def check_installed(python, folder):
    script = (
        "import mmbits; mmbits.build('f', ['a']); print('a' in mmbits.open('f'), mmbits.__file__)"
    )
    folder = Path(folder).resolve()
    assert (
        run(python, "-c", script, PYTHONPATH=str(folder)) == f"True {folder}/mmbits/__init__.py\n"
    )


def test_from_a_wheel_into_any_python():
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", "wheels", ROOT)
    (wheel,) = Path("wheels").iterdir()
    assert "-cp311-abi3-" in wheel.name
    names = zipfile.ZipFile(wheel).namelist()
    assert {"mmbits/py.typed", "mmbits/_native.pyi", "mmbits/_native.abi3.so"} <= set(names)
    assert all(name.startswith("mmbits") for name in names)

    run(*PIP, "install", *OFFLINE, "--target", "site", wheel)
    check_installed(sys.executable, "site")
    check_installed("/usr/bin/python3", "site")


def test_from_a_git_url():
    run(*PIP, "install", *OFFLINE, "--target", "site", f"git+file://{commit_working_tree()}")
    check_installed(sys.executable, "site")
