"""Usage: binding.py LIBRARY URLS ROUNDS

Times the package against the C calls that it wraps, which ctypes makes in the same process, and
against Python's set. Each line of output is a contender, a measure and its seconds for one key.
"""

import ctypes
import sys
import time
from collections.abc import Callable, Container
from pathlib import Path
from typing import Any

import mmbits
import numpy as np
import pyarrow as pa

SMALL_SET = 1000


def timed(name: str, measure: str, count: int, work: Callable[[], Any]) -> Any:
    start = time.perf_counter()
    result = work()
    print(f"{name}\t{measure}\t{(time.perf_counter() - start) / count}")
    return result


def address(array: Any) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def compare_batch(
    library: Any, call: Any, path: Path, measure: str, batch: Any, for_c: Any, rounds: int
) -> None:
    handle = ctypes.c_void_p()
    assert library.mmb_open(bytes(path), None, ctypes.byref(handle), None) == 0
    answers = np.zeros(len(batch), bool)
    arguments = handle, address(for_c), ctypes.c_size_t(len(batch)), address(answers), None
    with mmbits.open(path) as found:
        found.has_many(batch, threads=1)
        call(*arguments)
        for _ in range(rounds):
            assert timed("C", measure, len(batch), lambda: call(*arguments)) == 0
            ours = timed("Python", measure, len(batch), lambda: found.has_many(batch, threads=1))
            assert np.array_equal(ours, answers) and answers[: len(batch) // 2].all()
    library.mmb_close(handle, None)


def as_c_keys(strings: pa.Array) -> Any:
    _, offsets, text = strings.buffers()
    ends = np.frombuffer(offsets, np.int32, len(strings) + 1).astype(np.int64)
    return np.column_stack([ends[:-1] + text.address, np.diff(ends)])


def count_members(members: Container[str], keys: list[str]) -> int:
    found = 0
    for key in keys:
        if key in members:
            found += 1
    return found


def compare_single(path: Path, keys: list[str], rounds: int) -> None:
    members = set(keys[:SMALL_SET])
    mmbits.build(path, members)
    asked = keys[: 2 * SMALL_SET] * max(len(keys) // SMALL_SET // 4, 1)
    with mmbits.open(path) as found:
        for _ in range(rounds):
            exact = timed("set", "in", len(asked), lambda: count_members(members, asked))
            ours = timed("Python", "in", len(asked), lambda: count_members(found, asked))
            assert exact <= ours < 1.02 * exact


def main() -> None:
    library, urls, rounds = ctypes.CDLL(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])
    keys = urls.read_text().split()

    strings, path = pa.array(keys), urls.with_name("strings.mmb")
    mmbits.build(path, strings[: len(keys) // 2])
    compare_batch(library, library.mmb_has_many, path, "Arrow", strings, as_c_keys(strings), rounds)

    values, path = np.arange(len(keys)) * 1_000_003, urls.with_name("values.mmb")
    mmbits.build(path, values[: len(keys) // 2], key_rule="int")
    compare_batch(library, library.mmb_has_ints, path, "NumPy", values, values, rounds)

    compare_single(urls.with_name("small.mmb"), keys, rounds)


if __name__ == "__main__":
    main()
