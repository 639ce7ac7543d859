"""A file that is overwritten in place while Python has it open."""

import signal
import subprocess
import sys
from pathlib import Path

import mmbits
import pytest

OLD_KEYS = [f"key-{n}" for n in range(20_000)]
NEW_KEYS = [f"key-{n}" for n in range(21_000)]

TRUNCATING = ["cp new set", "cat new >set"]
IN_PLACE = [*TRUNCATING, "rsync --inplace --ignore-times new set"]


def shell(line):
    subprocess.run(line, shell=True, check=True)


def assert_every_read_fails(reader):
    calls = [lambda: OLD_KEYS[0] in reader, lambda: reader.has_many(OLD_KEYS)]
    for call in [*calls, reader.info, reader.verify, *calls]:
        with pytest.raises(mmbits.ReplacedError, match="overwritten"):
            call()


@pytest.mark.parametrize("warm", [False, True])
@pytest.mark.parametrize(
    ("overwrite", "sizing"),
    [(line, {}) for line in IN_PLACE] + [(line, {"capacity": 30_000}) for line in TRUNCATING],
)
def test_a_reader_raises_until_it_is_opened_again(overwrite, sizing, warm):
    mmbits.build("set", OLD_KEYS, **sizing)
    mmbits.build("new", NEW_KEYS, **sizing)
    with mmbits.open("set") as reader:
        if warm:
            assert all(reader.has_many(OLD_KEYS))
        shell(overwrite)
        assert_every_read_fails(reader)
    with mmbits.open("set") as reader:
        assert all(reader.has_many(NEW_KEYS))


def test_rsync_of_a_file_with_the_same_header_gives_the_new_answers():
    mmbits.build("set", OLD_KEYS, capacity=30_000)
    mmbits.build("new", NEW_KEYS, capacity=30_000)
    with mmbits.open("set") as reader:
        assert all(reader.has_many(OLD_KEYS))
        shell(IN_PLACE[-1])
        assert all(reader.has_many(NEW_KEYS))


def test_an_iterator_raises_rather_than_mix_two_files():
    mmbits.build("set", range(5000), kind="bitmap")
    mmbits.build("new", range(5000, 9000), kind="bitmap")
    with mmbits.open("set") as reader:
        members = iter(reader)
        assert next(members) == 0
        shell("cp new set")
        with pytest.raises(mmbits.ReplacedError):
            list(members)


EMPTIED = """
import subprocess, sys, mmbits
mmbits.build("set", range(0, 2_000_000, 100), kind=sys.argv[1], key_rule="int")
opened = mmbits.open("set")
assert all(opened.has_many(range(0, 2_000_000, 100)))
subprocess.run(sys.argv[2], shell=True, check=True)
try:
    eval(sys.argv[3])
except mmbits.Error as error:
    print(type(error).__name__)
opened.close()
"""


# In an interpreter of its own, since the failure is its death. faulthandler takes SIGBUS too.
@pytest.mark.parametrize("options", [[], ["-X", "faulthandler"]])
@pytest.mark.parametrize(
    ("kind", "cut", "call"),
    [
        ("bloom", ": >set", "100 in opened"),
        ("bloom", ": >set", "opened.has_many(range(5000))"),
        ("bloom", ": >set", "opened.info()"),
        ("bloom", "truncate --size=8K set", "opened.has_many(range(5000))"),
        ("bitmap", ": >set", "list(opened)"),
        ("bitmap", ": >set", "len(opened)"),
        ("bitmap", "truncate --size=100K set", "1_999_900 in opened"),
    ],
)
def test_a_file_cut_short_raises_and_the_interpreter_lives(kind, cut, call, options):
    words = [sys.executable, *options, "-c", EMPTIED, kind, cut, call]
    assert subprocess.check_output(words, text=True) == "ReplacedError\n"


def test_a_bus_error_in_another_mapping_still_ends_the_interpreter():
    script = """
import mmap, mmbits, resource
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
with open("other", "w+b") as file:
    file.truncate(4096)
    mapping = mmap.mmap(file.fileno(), 4096)
    file.truncate(0)
    mapping[0]
"""
    ended = subprocess.run([sys.executable, "-c", script], timeout=60, check=False)
    assert ended.returncode == -signal.SIGBUS


@pytest.mark.parametrize("overwrite", [*IN_PLACE, ": >set"])
def test_a_writer_raises_and_leaves_a_restored_copy_alone(overwrite):
    mmbits.build("set", OLD_KEYS, capacity=30_000)
    shell("cp set new")
    writer = mmbits.open("set", write=True)
    writer.update(NEW_KEYS)
    shell(overwrite)
    restored = Path("set").read_bytes()
    for call in [lambda: writer.add("later"), writer.sync, writer.close]:
        with pytest.raises(mmbits.ReplacedError, match="overwritten"):
            call()
    assert Path("set").read_bytes() == restored
