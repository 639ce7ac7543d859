"""How fast a ring finds a key's node. bench_ring checks ketama's answers against libmemcached's."""

from ..bench import Bench, row
from ..process import run
from ..report import Target

BATCH = 1024
# In the order of bench_ring's columns, each with its least speed against libmemcached's.
CONTENDERS = (
    ("ketama in batches", 1),
    ("ketama singly", 1),
    ("balanced in batches", 20),
    ("balanced singly", 20),
    ("3 replicas in batches", 1),
    ("3 replicas in 3 zones", 1),
)


@row("ring", "lookups of 24-byte keys in a ring of 100 nodes, against libmemcached's ketama")
def ring_lookups(bench: Bench) -> None:
    batches = bench.size(1000, tiny=4)
    whole = run(["bench_ring", bench.folder, batches, 1 + bench.runs])
    rounds = [list(map(float, line.split())) for line in whole.output.splitlines()[1:]]

    def timing(label: str, column: int) -> list[float]:
        seconds = [figures[column] for figures in rounds]
        bench.report.figure(f"{label}, ns a key", [s / (batches * BATCH) * 1e9 for s in seconds])
        return seconds

    peer = timing("libmemcached", 0)
    for column, (label, least) in enumerate(CONTENDERS, start=1):
        ours = timing(label, column)
        bench.report.time_ratio("  speed / libmemcached's", peer, ours, Target(low=least))
