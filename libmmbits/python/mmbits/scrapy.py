"""A duplicate filter for Scrapy that is small, lasts, and can be shared by crawls that run at once.

DUPEFILTER_CLASS = "mmbits.scrapy.DupeFilter"
MMBITS_PATH = "seen.mmb"  # Without this it is the crawl's own, as Scrapy's filter is.
MMBITS_WINDOW = "24h"  # Without this it never forgets.
"""

import logging
import re
from contextlib import ExitStack, suppress
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.dupefilters import RFPDupeFilter
from scrapy.settings import BaseSettings
from scrapy.utils.asyncio import call_later
from scrapy.utils.defer import deferred_from_coro

from ._create import create
from ._errors import ArgumentError, Error, ExistsError
from ._set import Set

__all__ = ["DupeFilter"]

# A false positive is a page that is dropped without a trace. At this rate a crawl of ten million
# pages is whole 99 times in 100, and the filter can still grow to 1.8 billion.
_DEFAULT_FPR = 1e-9
_FILE_NAME = "requests.mmb"
_FAILURE_REASON = "dupefilter_error"
_SECONDS_IN = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}

_logger = logging.getLogger(__name__)


def _window_setting(settings: BaseSettings) -> timedelta | None:
    window = settings.get("MMBITS_WINDOW")
    if window in (None, ""):
        return None
    if isinstance(window, timedelta):
        return window
    if spelled := re.fullmatch(r"(\d+(?:\.\d+)?)([smhd]?)", str(window)):
        with suppress(OverflowError):
            return timedelta(seconds=float(spelled[1]) * _SECONDS_IN[spelled[2]])
    raise ArgumentError(
        f"MMBITS_WINDOW must be a timedelta, seconds, or a time such as 90s, 30m, 24h or 7d, "
        f"not {window!r}"
    )


def _fpr_setting(settings: BaseSettings) -> float | None:
    fpr = settings.get("MMBITS_FPR")
    if fpr in (None, ""):
        return None
    try:
        return float(fpr)
    except ValueError:
        raise ArgumentError(f"MMBITS_FPR must be a number such as 1e-6, not {fpr!r}") from None


def _open_filter(path: Path, window: timedelta | None, fpr: float | None) -> Set:
    """The default rate is only for a new file. An old one is held to just the given settings."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(ExistsError):
        return create(path, window=window, fpr=_DEFAULT_FPR if fpr is None else fpr)
    return create(path, window=window, fpr=fpr, key_rule="text", exist_ok=True)


class DupeFilter(RFPDupeFilter):
    """Keeps fingerprints in a growing or window filter. The log and the stats are Scrapy's own.

    The file is MMBITS_PATH, or else in JOBDIR, or else temporary. MMBITS_WINDOW is how long a
    request stays seen, and MMBITS_FPR the share of new requests that may be taken for seen ones.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(
            debug=crawler.settings.getbool("DUPEFILTER_DEBUG"),
            fingerprinter=crawler.request_fingerprinter,
        )
        self._crawler = crawler
        self._resources = ExitStack()
        self._has_passed_any = self._has_filtered_any = self._has_failed = False
        # Not in open(): after a failure there, Scrapy empties the spider's saved state in JOBDIR.
        try:
            self._open_file(crawler.settings)
        except (Error, OSError) as error:
            # Scrapy shows it only beneath an exception of its own.
            _logger.error("Cannot start the crawl: %s", error)
            self._resources.close()
            raise

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _open_file(self, settings: BaseSettings) -> None:
        window, fpr = _window_setting(settings), _fpr_setting(settings)
        path, job_folder = settings.get("MMBITS_PATH"), settings.get("JOBDIR")
        if path:
            self._path = Path(path)
        elif job_folder:
            self._path = Path(job_folder, _FILE_NAME)
        else:
            folder = self._resources.enter_context(TemporaryDirectory(prefix="mmbits-"))
            self._path = Path(folder, _FILE_NAME)
        self._outlasts_queue = bool(path) and not job_folder
        self._seen = self._resources.enter_context(_open_filter(self._path, window, fpr))

        params = self._seen.params
        _logger.info(
            "Seen requests are in %s (window: %s, error rate: %s)%s",
            self._path,
            params.window,
            params.fpr,
            "" if path or job_folder else ", until this crawl ends; set MMBITS_PATH to keep them",
        )

    def request_seen(self, request: Request) -> bool:
        fingerprint = self.request_fingerprint(request)
        try:
            seen = self._seen.test_and_add(fingerprint)
        except (Error, OSError) as error:
            self._stop_crawl(error)
            # The request joins the queue, which a JOBDIR saves.
            return False
        self._has_filtered_any |= seen
        self._has_passed_any |= not seen
        return seen

    def _stop_crawl(self, error: Exception) -> None:
        """After an exception, Scrapy would drop the request and later call the crawl finished."""
        if self._has_failed:
            return
        self._has_failed = True
        _logger.error("Stopping the crawl: %s", error)
        engine = self._crawler.engine
        assert engine
        # Closing at once would take the queue from under the request that is about to join it.
        call_later(0, lambda: deferred_from_coro(engine.close_spider_async(reason=_FAILURE_REASON)))

    def close(self, reason: str) -> None:
        if self._has_filtered_any and not self._has_passed_any:
            _logger.warning(
                "No request was new: %s had them all. Delete it to crawl afresh.", self._path
            )
        if self._outlasts_queue and self._has_passed_any and reason != "finished":
            _logger.warning(
                "Requests that were still queued count as seen in %s. Set JOBDIR, so that a crawl "
                "that stops early can be resumed.",
                self._path,
            )
        self._resources.close()
