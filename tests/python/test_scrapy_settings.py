"""The duplicate filter by itself. slow/test_scrapy.py has the crawls."""

import os
import subprocess
import sys
import tempfile
from datetime import timedelta
from pathlib import Path
from types import SimpleNamespace

import mmbits
import pytest
from mmbits.scrapy import DupeFilter
from scrapy import Request
from scrapy.settings import Settings
from scrapy.utils.request import RequestFingerprinter

REQUEST = Request("http://127.0.0.1/?a=1&b=2")


@pytest.fixture(autouse=True)
def temporary_files_here(empty_folder, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", os.getcwd())


def seen_in_a_crawl(request, **settings):
    crawler = SimpleNamespace(
        settings=Settings(settings), request_fingerprinter=RequestFingerprinter()
    )
    dupefilter = DupeFilter.from_crawler(crawler)
    seen = dupefilter.request_seen(request)
    dupefilter.close("finished")
    return seen


def test_the_package_does_not_import_scrapy():
    script = "import mmbits, sys; print('scrapy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


@pytest.mark.parametrize(
    ("settings", "files"),
    [
        ({}, []),
        ({"MMBITS_PATH": "", "MMBITS_WINDOW": "", "MMBITS_FPR": ""}, []),
        ({"JOBDIR": "job"}, ["job/requests.mmb"]),
        ({"MMBITS_PATH": Path("a/b/seen.mmb")}, ["a/b/seen.mmb"]),
        ({"MMBITS_PATH": "seen.mmb", "JOBDIR": "job"}, ["seen.mmb"]),
    ],
    ids=str,
)
def test_only_a_path_or_a_job_carries_over_to_the_next_crawl(settings, files):
    assert not seen_in_a_crawl(REQUEST, **settings)
    same = REQUEST.replace(url="http://127.0.0.1/?b=2&a=1#top")
    assert seen_in_a_crawl(same, **settings) == bool(files)
    assert not seen_in_a_crawl(REQUEST.replace(method="POST"), **settings)
    assert [str(path) for path in Path().rglob("*") if path.is_file()] == files


@pytest.mark.parametrize(
    "window", ["1.5d", "36h", "2160m", "129600s", "129600", 129600, 129600.0, timedelta(hours=36)]
)
def test_spellings_of_a_window(window):
    seen_in_a_crawl(REQUEST, MMBITS_PATH="f", MMBITS_WINDOW=window)
    assert mmbits.info("f").params.window == timedelta(hours=36)


@pytest.mark.parametrize(
    ("name", "value", "pattern"),
    [
        *(("MMBITS_WINDOW", bad, "MMBITS_WINDOW") for bad in ("1w", "h", -1, True, "9" * 30)),
        *(("MMBITS_WINDOW", bad, "a second") for bad in (0, "0", "0.5s")),
        ("MMBITS_FPR", "1%", "MMBITS_FPR"),
        *(("MMBITS_FPR", bad, "below 0.5") for bad in (0, "0", "0.5")),
    ],
)
def test_a_bad_setting_is_refused(name, value, pattern):
    with pytest.raises(mmbits.ArgumentError, match=pattern):
        seen_in_a_crawl(REQUEST, **{name: value})
    assert not os.listdir()


def test_a_file_keeps_its_window_and_rate_and_refuses_others():
    seen_in_a_crawl(REQUEST, MMBITS_PATH="f", MMBITS_WINDOW="1d", MMBITS_FPR="1e-6")
    assert mmbits.info("f").params.fpr == 1e-6
    assert seen_in_a_crawl(REQUEST, MMBITS_PATH="f")
    for other in {"MMBITS_WINDOW": "2d"}, {"MMBITS_FPR": 1e-9}:
        with pytest.raises(mmbits.MismatchError):
            seen_in_a_crawl(REQUEST, MMBITS_PATH="f", **other)


def test_a_set_of_other_keys_is_refused():
    mmbits.create("f", key_rule="ip").close()
    with pytest.raises(mmbits.MismatchError, match="key rule"):
        seen_in_a_crawl(REQUEST, MMBITS_PATH="f")
