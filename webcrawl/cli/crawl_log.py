"""The `crawl` command's log file. It is read from the visits, so it is whole whichever worker fetched them.

Programs read it, so it is in English whatever the locale.
"""

import time
from contextlib import suppress
from datetime import datetime

from django.core.management import CommandError
from django.utils.translation import gettext as _

from crawls.command import spoken
from crawls.models import Crawl
from crawls.terminal import plain
from crawls.web.outcomes import FAILURES
from crawls.wording import details, labels

LEVELS = ("simple", "normal", "all")
PROGRESS_SECONDS = 2
_VISITS_AT_ONCE = 5000


class CrawlLog:
    def __init__(self, path: str, level: str) -> None:
        self.began = time.monotonic()
        self._level = level
        self._unwritten = bytearray()
        # Visits are numbered as they end. This is the last one that has been logged.
        self._seq: int | None = None
        self._progress_at = float("-inf")
        self._scans_done: int | None = None
        try:
            self._file = open(path, "ab", buffering=0)  # noqa: SIM115 - closed by __exit__
        except OSError as error:
            facts = {"path": path, "why": details.worded("detail", error.strerror)}
            raise CommandError(spoken(_("--log: %(path)s cannot be written: %(why)s.") % facts)) from None

    def __enter__(self) -> "CrawlLog":
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.write("INFO", f"Time taken: {time.monotonic() - self.began:.2f} s")
        self._flush()
        self._file.close()

    def write(self, level: str, text: str) -> None:
        line = f"{datetime.now():%Y-%m-%d %H:%M:%S} {level:5} {plain(text)}\n"
        self._unwritten += line.encode(errors="replace")

    def _flush(self) -> None:
        # On a full disk the lines wait, as the crawl does.
        with suppress(OSError):
            bytes_written = self._file.write(self._unwritten)
            del self._unwritten[:bytes_written]

    def progress(self, text: str) -> None:
        if self._level != "simple":
            self.write("INFO", text)

    def follow(self, crawl: Crawl) -> None:
        """Log what has happened since the last call."""
        if self._seq is None:
            self._seq = crawl.last_seq if crawl.started_at else 0
            self.progress(f"Crawl {crawl.pk} of {crawl.site}")
        labelled = {outcome: labels.in_english(outcome) for outcome in labels.OUTCOMES}
        while self._seq < crawl.last_seq:
            start = self._seq
            self._seq = min(start + _VISITS_AT_ONCE, crawl.last_seq)
            visits = crawl.visits.filter(seq__gt=start, seq__lte=self._seq).order_by("seq")
            for outcome, depth, url, reason in visits.values_list("outcome", "depth", "url", "reason"):
                if outcome in FAILURES or self._level == "all":
                    line = f"{labelled[outcome]}, depth {depth}: {url} {reason}".rstrip()
                    self.write("ERROR" if outcome in FAILURES else "URL", line)
        if (crawl.is_open or self._scans_done is None) and time.monotonic() - self._progress_at > PROGRESS_SECONDS:
            self._progress_at = time.monotonic()
            self.progress(f"Progress: {crawl.stored:,} stored, {crawl.queued:,} queued, {crawl.failed:,} failed")
        self._flush()

    def follow_scans(self, done: int, total: int) -> None:
        if total and done != self._scans_done:
            self._scans_done = done
            self.progress(f"Progress: {done:,} of {total:,} scanned pages recognised")
