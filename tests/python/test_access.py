"""Who may read a file that was made from a private one."""

import gzip
import io
import os
from pathlib import Path

import mmbits
import pytest


@pytest.fixture(autouse=True)
def lists():
    earlier = os.umask(0o022)
    Path("public").write_text("a\n")
    Path("private").write_text("b\n")
    Path("private.gz").write_bytes(gzip.compress(b"b\n"))
    os.chmod("private", 0o600)
    os.chmod("private.gz", 0o600)
    yield
    os.umask(earlier)


def mode(path):
    return os.stat(path).st_mode & 0o777


@pytest.mark.parametrize(
    ("opener", "name", "expected"),
    [(open, "public", 0o644), (open, "private", 0o600), (gzip.open, "private.gz", 0o600)],
)
def test_a_set_is_as_private_as_the_open_file_that_it_came_from(opener, name, expected):
    with opener(name, "rt") as lines:
        mmbits.build("f", lines)
    assert mode("f") == expected
    mmbits.merge("copy", ["f"])
    assert mode("copy") == expected


def test_a_builder_heeds_a_private_file_that_comes_late():
    with mmbits.Builder("f") as builder:
        for name in ("public", "private", "public"):
            with open(name) as lines:
                builder.update(lines)
    assert mode("f") == 0o600


def test_a_pipe_or_a_file_in_memory_narrows_nothing():
    reader, writer = os.pipe()
    os.write(writer, b"a\n")
    os.close(writer)
    with mmbits.Builder("f") as builder, open(reader) as pipe:
        builder.update(pipe)
        builder.update(io.StringIO("b\n"))
    assert mode("f") == 0o644 and all(mmbits.open("f").has_many(["a", "b"]))


def test_sources_name_the_files_of_other_keys():
    mmbits.build("f", ["a", "b"], sources=["public", Path("private")])
    assert mode("f") == 0o600
    with pytest.raises(TypeError, match="list of paths"):
        mmbits.build("g", ["b"], sources="private")
    with pytest.raises(FileNotFoundError, match="missing"):
        mmbits.build("g", ["b"], sources=["missing"])
    assert not os.path.exists("g")
