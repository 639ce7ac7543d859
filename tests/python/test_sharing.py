import contextlib
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import mmbits
import numpy as np
import pytest

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

KEYS = [str(n) for n in range(20_000)]


def claim(seen, ring, results):
    os.chdir("/")
    with seen:
        results.put(
            (seen.test_and_add_many(KEYS).tolist().count(False), ring.locate_many(KEYS[:50]))
        )


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_children_use_their_parents_handles(method):
    context = multiprocessing.get_context(method)
    results = context.Queue()
    mmbits.ring.create("ring", ["a", "b"])
    ring = mmbits.open_ring("ring")
    mmbits.ring.add("ring", ["c"])

    with mmbits.create("seen", kind="bitmap") as seen:
        children = [context.Process(target=claim, args=(seen, ring, results)) for _ in range(3)]
        for child in children:
            child.start()
        claimed, owners = zip(*(results.get(timeout=60) for _ in children), strict=True)
        for child in children:
            child.join()
        assert sum(claimed) == len(seen) == len(KEYS)
        assert all(each == ring.locate_many(KEYS[:50]) for each in owners)
        seen.add(10**6)
    assert mmbits.open("seen").verify() == "sealed"


def test_a_forked_child_leaves_its_parents_build_alone():
    with mmbits.Builder("f") as builder:
        builder.update(["parent"])
        if (child := os.fork()) == 0:
            message = ""
            try:
                builder.update(["child"])
            except ValueError as error:
                message = str(error)
            del builder
            os._exit("another process" not in message)
        assert os.waitpid(child, 0)[1] == 0
    assert mmbits.open("f").has_many(["parent", "child"]).tolist() == [True, False]


def test_every_use_after_close_raises():
    closed = mmbits.create("b", kind="bitmap")
    closed.update(range(3000))
    members = iter(closed)
    next(members)
    closed.close()
    closed.close()
    calls = [closed.sync, closed.info, closed.verify, closed.__len__, closed.__iter__]
    calls += [lambda: 1 in closed, lambda: closed.add(1), lambda: closed.discard(1)]
    calls += [lambda: closed.has_many([1]), lambda: list(members), lambda: pickle.dumps(closed)]
    for call in calls:
        with pytest.raises(ValueError, match="closed"):
            call()

    with mmbits.Builder("f") as builder:
        pass
    with pytest.raises(ValueError, match="closed"):
        builder.update(["late"])


def test_a_close_that_fails_as_python_exits_names_its_cause():
    script = "import mmbits, os; f = mmbits.create('f', capacity=9); f.add('a'); os.remove('f')"
    ended = subprocess.run([sys.executable, "-c", script], stderr=subprocess.PIPE, check=True)
    assert b"ReplacedError" in ended.stderr


def test_a_close_during_another_threads_call_raises():
    entered, tried = threading.Event(), threading.Event()

    class SlowKey:
        def __index__(self):
            entered.set()
            tried.wait(60)
            return 1

    with mmbits.create("b", kind="bitmap") as bitmap, ThreadPoolExecutor() as pool:
        call = pool.submit(bitmap.update, [SlowKey()])
        entered.wait(60)
        with pytest.raises(RuntimeError, match="another thread"):
            bitmap.close()
        tried.set()
        call.result()
        assert 1 in bitmap


def test_closes_that_race_with_batches_never_crash():
    values = np.arange(100_000)
    mmbits.build("b", values, kind="bitmap")

    def ask(bitmap):
        with contextlib.suppress(ValueError):
            for _ in range(5):
                assert np.asarray(bitmap.has_many(values)).all()

    with ThreadPoolExecutor(2) as pool:
        for _ in range(50):
            bitmap = mmbits.open("b")
            calls = [pool.submit(ask, bitmap) for _ in range(2)]
            while not bitmap.closed:
                with contextlib.suppress(RuntimeError):
                    bitmap.close()
            for call in calls:
                call.result()


def test_threads_feed_one_builder():
    with mmbits.Builder("b", kind="bitmap") as builder, ThreadPoolExecutor(4) as pool:
        list(pool.map(builder.update, np.array_split(np.arange(10**6), 16)))
    assert mmbits.info("b").count == 10**6


def test_a_wait_releases_the_gil_and_ends_on_a_timeout_or_a_signal():
    with mmbits.create("f", capacity=100):
        with pytest.raises(TimeoutError, match="live writers"):
            mmbits.build("f", ["a"], timeout=0)
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            mmbits.build("f", ["a"], timeout=float("inf"))


def test_a_batch_that_ctrl_c_ends_says_how_far_it_got():
    def keys():
        yield from range(70_000)
        signal.raise_signal(signal.SIGINT)

    with mmbits.create("b", kind="bitmap") as bitmap:
        with pytest.raises(KeyboardInterrupt) as caught:
            bitmap.test_and_add_many(keys())
        assert caught.value.index == len(caught.value.answers) == len(bitmap) > 0
