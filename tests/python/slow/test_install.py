"""pip installs the package, with no index and without the build folder."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from conftest import ROOT

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-index", "--no-build-isolation", "--no-cache-dir"]


def run(*command, **environment):
    environment = {**os.environ, "PYTHONPATH": "", "LD_LIBRARY_PATH": "", **environment}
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


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, ROOT)
    (wheel,) = folder.iterdir()
    return wheel


def test_the_wheel_holds_only_the_typed_package(wheel):
    assert "-cp311-abi3-" in wheel.name
    names = zipfile.ZipFile(wheel).namelist()
    assert {"mmbits/py.typed", "mmbits/_native.pyi", "mmbits/_native.abi3.so"} <= set(names)
    assert all(name.startswith("mmbits") for name in names)


def test_the_wheel_needs_only_the_documented_libraries(wheel):
    module = zipfile.ZipFile(wheel).extract("mmbits/_native.abi3.so")
    headers = run("objdump", "--private-headers", module)
    needed = set(re.findall(r"NEEDED +(lib\S+)", headers)) - {"libc.so.6", "libm.so.6"}
    section = (ROOT / "docs/installing.md").read_text().split("## As a Python wheel")[1]
    assert needed == set(re.findall(r"`(lib\w+\.so\.\d+)`", section.split("\n## ")[0]))
    assert not re.search("RPATH|RUNPATH", headers)


@pytest.mark.parametrize("base", [sys.executable, "/usr/bin/python3"], ids=["builder", "system"])
def test_the_wheel_runs_the_readme_in_a_new_environment(wheel, base, command):
    environment = Path("environment").resolve()
    python = environment / "bin/python"
    run(base, "-m", "venv", "--without-pip", environment)
    run(*PIP, "--python", python, "install", *OFFLINE, wheel)
    location = run(python, "-c", "import mmbits; print(mmbits.__file__)")
    assert Path(location).is_relative_to(environment)

    # This page is the wheel's readme, and its first example needs no other package.
    readme = (ROOT / "docs/python.md").read_text()
    code, output = re.findall(r"```python\n([^`]*)```\n\n```output\n([^`]*)```", readme)[0]
    Path("example.py").write_text(code)
    assert run(python, "example.py") == output
    assert command("has", "spam.mmb", "b.example") == "maybe\tb.example\n"


def test_from_a_git_url():
    site = Path("site").resolve()
    run(*PIP, "install", *OFFLINE, "--target", site, f"git+file://{commit_working_tree()}")
    script = (
        "import mmbits; mmbits.build('f', ['a']); print('a' in mmbits.open('f'), mmbits.__file__)"
    )
    printed = run(sys.executable, "-c", script, PYTHONPATH=str(site))
    assert printed == f"True {site}/mmbits/__init__.py\n"
