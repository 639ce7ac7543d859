"""Release 0.1.0, as a peer."""

from pathlib import Path

from .bench import Bench
from .process import run

BUILD_RELEASE = Path(__file__).resolve().parents[2] / "released/build-release"


def build_release(bench: Bench) -> Path:
    """Gives the folder that has its bin and lib."""
    folder = bench.build_dir / "release-0.1.0"
    run([BUILD_RELEASE, folder], keep_messages=True)
    return folder
