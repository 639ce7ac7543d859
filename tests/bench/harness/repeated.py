"""Large inputs made of one stretch of text, since Python generates only a few MB a second."""

from pathlib import Path

from .bench import require


def write_repeated(path: Path, stretch: str, times: int, header: str = "") -> Path:
    data = stretch.encode()
    with path.open("wb") as file:
        file.write(header.encode())
        file.writelines(data for _ in range(times))
    return path


def check_repeated(path: Path, stretch: str, times: int) -> None:
    data = stretch.encode()
    with path.open("rb") as file:
        is_same = all(file.read(len(data)) == data for _ in range(times)) and not file.read(1)
    require(is_same, f"{path.name} does not have the expected lines")
