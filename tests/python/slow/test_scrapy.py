"""Real crawls, each a process of its own, of a site that the test serves on loopback."""

import os
import re
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import mmbits
import pytest

HERE = Path(__file__).parent
SETTINGS = {
    "DUPEFILTER_CLASS": "mmbits.scrapy.DupeFilter",
    "TELNETCONSOLE_ENABLED": "0",
    "HTTPPROXY_ENABLED": "0",
    "LOG_LEVEL": "INFO",
}


class Page(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.requests.append(self.path)
        body = " ".join(self.server.links(self.path)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/plain")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class Site(ThreadingHTTPServer):
    """A binary tree of pages below "/", in which each also links to its parent."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Page)
        self.size = 20
        self.requests = []

    def links(self, path):
        if not path[1:].isdigit():
            return ["/1"]
        page = int(path[1:])
        return [f"/{n}" for n in (page // 2, 2 * page, 2 * page + 1) if 1 <= n <= self.size]

    def every_page_once(self):
        return Counter(f"/{page}" for page in range(1, self.size + 1))

    def take_fetches(self):
        """Since the last call, and without the front page, which is never filtered."""
        requests, self.requests = self.requests, []
        return Counter(path for path in requests if path != "/")

    def crawl(self, environment=os.environ, **settings):
        """Gives the log."""
        options = [f"--set={name}={value}" for name, value in (SETTINGS | settings).items()]
        front_page = f"front_page=http://127.0.0.1:{self.server_port}/"
        spider = ["runspider", HERE / "site_spider.py", "-a", front_page]
        crawl = subprocess.run(
            [sys.executable, "-m", "scrapy", *spider, *options],
            env={
                **environment,
                "TMPDIR": os.getcwd(),
                "PYTHONPATH": f"{environment['PYTHONPATH']}:{HERE}",
            },
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        assert crawl.returncode == 0, crawl.stderr
        return crawl.stderr


@pytest.fixture
def site():
    with Site() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_one_line_of_settings_crawls_a_site_whole_and_leaves_nothing(site):
    site.size = 3000
    log = site.crawl()
    assert site.take_fetches() == site.every_page_once()
    assert "'dupefilter/filtered': 2999," in log
    assert "error rate: 1e-09), until this crawl ends; set MMBITS_PATH" in log
    assert "WARNING" not in log and "ERROR" not in log
    assert not os.listdir()


def test_two_crawls_at_once_fetch_no_page_twice(site):
    site.size = 1000
    # Each gets both halves of the site, in its own order, once the other has come.
    both_started = threading.Barrier(2, timeout=120)
    tree = site.links
    pages = list(site.every_page_once())

    def links(path):
        if path != "/":
            return tree(path)
        return pages if both_started.wait() else pages[::-1]

    site.links = links
    with ThreadPoolExecutor() as pool:
        logs = list(pool.map(lambda _: site.crawl(MMBITS_PATH="state/seen.mmb"), range(2)))
    assert site.take_fetches() == site.every_page_once()
    assert all("'finish_reason': 'finished'" in log for log in logs)
    assert mmbits.open("state/seen.mmb").verify() == "sealed"


def test_pages_are_fetched_again_once_the_window_has_passed(site, clock):
    def crawl_after(hours):
        clock.set(timedelta(hours=hours))
        return site.crawl(clock.environment, MMBITS_PATH="seen.mmb", MMBITS_WINDOW="24h")

    assert "WARNING" not in crawl_after(0)
    assert site.take_fetches() == site.every_page_once()
    assert "WARNING: No request was new: seen.mmb had them all" in crawl_after(24)
    assert not site.take_fetches()
    crawl_after(30)
    assert site.take_fetches() == site.every_page_once()


def test_a_job_resumes_where_it_stopped(site):
    site.size = 200
    log = site.crawl(JOBDIR="job", CLOSESPIDER_PAGECOUNT=20)
    first = site.take_fetches()
    assert 0 < len(first) < site.size and "WARNING" not in log
    assert mmbits.info("job/requests.mmb").state == "sealed"
    site.crawl(JOBDIR="job")
    assert first + site.take_fetches() == site.every_page_once()


def test_a_crawl_that_loses_its_queue_says_so(site):
    site.size = 200
    log = site.crawl(MMBITS_PATH="seen.mmb", CLOSESPIDER_PAGECOUNT=20)
    assert "WARNING: Requests that were still queued count as seen in seen.mmb" in log


@pytest.mark.parametrize(("debug", "lines"), [("False", 1), ("True", 2)])
def test_the_crawlers_fingerprinter_and_debug_setting_apply(site, debug, lines):
    site.links = lambda path: ["/1?a", "/1?b", "/1?c"] if path == "/" else []
    log = site.crawl(
        REQUEST_FINGERPRINTER_CLASS="site_spider.PathFingerprinter",
        DUPEFILTER_DEBUG=debug,
        LOG_LEVEL="DEBUG",
    )
    assert site.take_fetches().total() == 1
    assert log.count("Filtered duplicate request") == lines
    assert "'dupefilter/filtered': 2," in log


@pytest.mark.parametrize(
    "reactor", ["asyncioreactor.AsyncioSelectorReactor", "epollreactor.EPollReactor"]
)
@pytest.mark.parametrize("at_the_start", [False, True])
def test_a_filter_that_fails_stops_the_crawl_and_the_job_loses_no_page(site, reactor, at_the_start):
    site.size = 200
    with mmbits.create("seen.mmb", capacity=1000, fpr=1e-9) as seen, suppress(mmbits.FullError):
        seen.update(map(str, range(2000 if at_the_start else 1000)))
    settings = {
        "MMBITS_PATH": "seen.mmb",
        "JOBDIR": "job",
        "FILTER_FRONT_PAGE": at_the_start,
        "TWISTED_REACTOR": f"twisted.internet.{reactor}",
    }
    log = site.crawl(**settings)
    assert log.count("ERROR: ") == log.count("ERROR: Stopping the crawl: ") == 1
    assert "'finish_reason': 'dupefilter_error'" in log
    first = site.take_fetches()
    assert len(first) < site.size

    mmbits.create_from("seen.mmb", "seen.mmb").close()
    site.crawl(**settings)
    assert set(first + site.take_fetches()) == set(site.every_page_once())


def test_settings_that_disagree_with_the_file_fetch_nothing_and_leave_the_job_alone(site):
    def job_files():
        return {path: path.read_bytes() for path in Path("job").rglob("*") if path.is_file()}

    site.crawl(JOBDIR="job", CLOSESPIDER_PAGECOUNT=2)
    site.take_fetches()
    before = job_files()
    log = site.crawl(JOBDIR="job", MMBITS_WINDOW="1h")
    assert not site.requests and job_files() == before
    assert re.search("ERROR: Cannot start the crawl: .*requests.mmb: .* has no window", log)
