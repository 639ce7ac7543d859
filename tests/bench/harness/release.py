"""Release 0.1.0, as a peer."""

from pathlib import Path

from .process import run

ROOT = Path(__file__).resolve().parents[3]


def build_release() -> Path:
    """Gives the folder that has its bin and lib. The tests use the same one."""
    folder = ROOT / "build/release-0.1.0"
    run([ROOT / "tests/released/build-release", folder], keep_messages=True)
    return folder
