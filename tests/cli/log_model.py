"""Usage: log_model.py write FOLDER
       log_model.py explain FOLDER

`write` fills FOLDER/FORMAT with a generated log, two lists, and the answers that the model gives.
`explain` reads what grepcidr printed for each list there, and counts its differences by reason.
MMBITS_LOG_SEED and MMBITS_LOG_LINES choose other logs.
"""

import os
import sys
from collections import Counter
from ipaddress import ip_address
from pathlib import Path
from random import Random

from logs.formats import FORMATS, generate, text_of
from logs.grepcidr import differences

SEED = int(os.environ.get("MMBITS_LOG_SEED", "1"))
LINES = int(os.environ.get("MMBITS_LOG_LINES", "2000"))


def choose_list(lines):
    """A quarter of the addresses, and every value that a look-alike could be taken for."""
    chance = Random(SEED)
    addresses = dict.fromkeys(address for line in lines for address in line.addresses())
    lookalikes = {value for line in lines for value in line.lookalikes()}
    return {address for address in addresses if chance.random() < 0.25} | lookalikes


def write_answers(stem, lines, listed):
    selected, others = [], []
    for line in lines:
        (others if listed.isdisjoint(line.addresses()) else selected).append(line)
    stem.with_suffix(".list").write_text("".join(f"{address}\n" for address in listed))
    stem.with_suffix(".selected").write_text(text_of(selected))
    stem.with_suffix(".others").write_text(text_of(others))


def write(folder, lines):
    folder.mkdir()
    (folder / "log").write_text(text_of(lines))
    listed = choose_list(lines)
    write_answers(folder / "both", lines, listed)
    write_answers(folder / "ipv4", lines, {address for address in listed if address.version == 4})

    counts = Counter(address for line in lines for address in line.addresses())
    ranked = sorted(counts, key=lambda address: (-counts[address], address.version, int(address)))
    (folder / "counts").write_text("".join(f"{counts[each]}\t{each}\n" for each in ranked))


def explain(folder, lines):
    for name in ("ipv4", "both"):
        listed = set(map(ip_address, (folder / f"{name}.list").read_text().split()))
        printed = (folder / f"{name}.grepcidr").read_text()
        reasons = differences(lines, listed.__contains__, name == "both", printed)
        for reason, count in sorted(reasons.items()):
            print(f"{folder.name}\t{name}\t{count}\t{reason}")


if __name__ == "__main__":
    action = {"write": write, "explain": explain}[sys.argv[1]]
    for name in FORMATS:
        action(Path(sys.argv[2], name), generate(name, SEED, LINES))
