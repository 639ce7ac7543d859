"""What goes on in a process while one of its calls is held up, at the gate of tests/cli/gate.c."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mmbits
import pytest
from conftest import ROOT

# Only a hang takes this long.
PATIENCE_SECONDS = 60


@pytest.fixture(scope="module")
def gated(tmp_path_factory):
    """Gives the environment in which a call waits for as long as there is a file `gate`."""
    library = tmp_path_factory.mktemp("gate") / "gate.so"
    source = ROOT / "tests/cli/gate.c"
    subprocess.check_call(
        ["gcc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, source, "-ldl"]
    )
    return lambda call: os.environ | {"LD_PRELOAD": str(library), "GATED_CALL": call}


def run_script(script, environment=None):
    words = [sys.executable, "-c", script]
    return subprocess.check_output(words, env=environment, text=True, timeout=PATIENCE_SECONDS)


ADD_DURING_SYNC = """
import mmbits, os, threading, time
with mmbits.create("set", capacity=200_000) as seen:
    seen.add("before")
    open("gate", "w").close()
    syncing = threading.Thread(target=seen.sync)
    syncing.start()
    while not os.path.exists("at-gate"):
        time.sleep(0.002)
    seen.add("during")
    seen.update(map(str, range(1000)))
    print(seen.test_and_add("also during"), syncing.is_alive())
    os.remove("gate")
    syncing.join()
"""


def test_one_thread_adds_while_anothers_sync_is_held_up(gated):
    assert run_script(ADD_DURING_SYNC, gated("fsync")) == "False True\n"
    with mmbits.open("set") as seen:
        assert seen.verify() == "sealed"
        assert all(seen.has_many(["before", "during", "also during", *map(str, range(1000))]))


# The handler can run at most once in add_key before the call starts, so its second run there is
# from inside the wait. Only then does it let the merge go on.
SYNC_IN_HANDLER = """
import mmbits, os, signal, subprocess, time

def add_key():
    seen.add("waited")

def on_alarm(number, frame):
    global runs_in_add
    runs_in_add += frame.f_code is add_key.__code__
    seen.sync()
    if runs_in_add < 2:
        signal.setitimer(signal.ITIMER_REAL, 0.05)
    else:
        os.remove("gate")

runs_in_add = 0
with mmbits.open("set", write=True) as seen:
    seen.add("before")
    open("opened", "w").close()
    while not os.path.exists("at-gate"):
        time.sleep(0.002)
    signal.signal(signal.SIGALRM, on_alarm)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    add_key()
print(runs_in_add)
"""


def test_a_signal_handler_may_sync_while_add_waits(gated):
    mmbits.create("set", capacity=100).close()
    gate = Path("gate")
    gate.touch()
    with ThreadPoolExecutor(1) as pool:
        adding = pool.submit(run_script, SYNC_IN_HANDLER)
        while not (Path("opened").exists() or adding.done()):
            time.sleep(0.002)
        merging = subprocess.Popen(["mmbits", "merge", "-o", "copy", "set"], env=gated("pwritev"))
        try:
            assert adding.result() == "2\n"
        finally:
            gate.unlink(missing_ok=True)
            merging.wait(PATIENCE_SECONDS)
    assert merging.returncode == 0
    with mmbits.open("set") as seen, mmbits.open("copy") as copy:
        assert seen.has_many(["before", "waited"]).tolist() == [True, True]
        assert copy.has_many(["before", "waited"]).tolist() == [True, False]
