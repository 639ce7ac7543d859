"""Sets of integers in several shapes, each as an exact set and as CRoaring's portable file."""

from dataclasses import dataclass
from pathlib import Path

from .bench import Bench, emptied
from .process import Command, run


@dataclass(frozen=True)
class Shape:
    """integers.c explains the layouts."""

    name: str
    bits: int
    layout: Command

    def generator(self, bench: Bench, count: int, sample: int = 0) -> Command:
        return ["bench_integers", bench.seed, sample, count, *self.layout]


def independent(share: float, spacing: float = 1e15, width: float = 1e15) -> Command:
    """Each value of a cluster is a member with this chance. By default there is one cluster."""
    return ["runs", spacing, width, 1 / (1 - share), 1 / share]


DENSE = [Shape(f"{share:.0%} of a range", 32, independent(share)) for share in (0.06, 0.5, 0.99)]
CLUSTERED = [
    Shape("narrow clusters", 32, independent(0.3, spacing=50_000, width=1000)),
    Shape("wide sparse clusters", 32, independent(0.02, spacing=1e6, width=200_000)),
    Shape("wide dense clusters", 32, independent(0.5, spacing=2e6, width=200_000)),
    Shape("nested clusters", 32, ["nested", 1 << 28]),
    Shape("short runs", 32, ["runs", 1e6, 200_000, 5, 50]),
    Shape("long runs", 32, ["runs", 1e6, 200_000, 200, 1000]),
    Shape("64-bit bursts", 64, independent(0.5, spacing=1e12, width=40)),
    Shape("64-bit clusters", 64, independent(0.1, spacing=1e13, width=100_000)),
    Shape("64-bit runs", 64, ["runs", 1e13, 200_000, 200, 1000]),
]


@dataclass(frozen=True)
class Twins:
    """Two files that should have the same members."""

    exact: Path
    roaring: Path
    bits: int
    keys: str = "uint"

    @classmethod
    def named(cls, bench: Bench, name: str, bits: int, keys: str = "uint") -> "Twins":
        exact, roaring = bench.folder / f"{name}.mmb", bench.folder / f"{name}.roaring"
        return cls(emptied(exact), emptied(roaring), bits, keys)

    @classmethod
    def build(cls, bench: Bench, name: str, bits: int, values: Path | Command) -> "Twins":
        """The values are u64le."""
        twins = cls.named(bench, name, bits)
        run(["mmbits", "build", "--exact", "--binary", "u64le", "-o", twins.exact], stdin=values)
        twins.write_roaring(values)
        return twins

    def write_roaring(self, values: Path | Command) -> None:
        run(["bench_roaring_file", "write", self.bits, self.roaring], stdin=values)

    def check(self) -> None:
        """Each program reads the other's members, so this checks import and export too."""
        imported = emptied(self.exact.with_name("imported.mmb"))
        run(["mmbits", "import", "--exact", "--keys", self.keys, "-o", imported, self.roaring])
        run(["cmp", imported, self.exact])

        exported = emptied(self.roaring.with_name("exported.roaring"))
        form = "roaring64" if self.bits == 64 else "roaring"
        run(["mmbits", "export", "--to", form, "-o", exported, self.exact])
        run(["bench_roaring_file", "compare", self.bits, exported, self.roaring])
