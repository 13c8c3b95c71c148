"""Noting searches and opened results in memory, from where a thread of the web server writes them.

A search gets a signed ticket, with which its page or box can say later that a result was opened.
"""

import logging
import secrets
import threading
import time
from collections import deque
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

from django.conf import settings
from django.core import signing
from django.core.cache.backends.locmem import LocMemCache
from django.db import InterfaceError, OperationalError, connection
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from crawls.database import atomically, chunks
from crawls.terminal import plain
from crawls.web import urls
from search.forms import SearchForm
from search.models import LoggedQuery, Opening, Portal
from search.query import syntax
from search.results import Results

log = logging.getLogger(__name__)

_SALT = "search.query_log"
_TICKET_LIFE = timedelta(days=1)
_LONGEST_QUERY = 200
_WRITE_SECONDS = 1
_PRUNE_SECONDS = 3600
_ROWS_AT_ONCE = 500
# That such a filter leaves nothing says nothing about the words.
_NARROWING = ("language", "type", "since", "until", "period")


class Search(NamedTuple):
    id: int
    text: str
    has_found: bool


# Each with the id of the page that was opened, if one was. While the database is down, the oldest are dropped.
_waiting: deque[tuple[Search, int | None]] = deque(maxlen=20_000)
_writing = threading.Lock()
# The ids of the last ten minutes' searches, by a hash of the browser and the words. This is never written anywhere.
_recent = LocMemCache(__name__, {"TIMEOUT": 600, "OPTIONS": {"MAX_ENTRIES": 50_000}})


def note_search(form: SearchForm, found: Results, request: HttpRequest) -> str:
    """Returns its ticket. A further page, or a query that is still being typed, is logged only through that."""
    asked = form.cleaned_data
    is_narrowed = any(asked[name] for name in _NARROWING)
    is_from_the_report = request.headers.get("Referer", "").partition("?")[0].endswith(reverse("queries"))
    if not asked["q"] or not settings.WEBCRAWL_QUERY_LOG_DAYS or is_from_the_report:
        return ""
    if (is_narrowed and not found.total) or (asked["collection"] and not form.chosen_tab()):
        return ""
    text = " ".join(plain(asked["q"]).encode(errors="replace").decode().split())[:_LONGEST_QUERY]
    search = Search(_id_of(text, request), text, bool(found.whole) or found.is_corrected)
    if not (asked["offset"] or asked["prefix"] or is_narrowed):
        _waiting.append((search, None))
    return signing.dumps([search, [item.id for item in found.items]], salt=_SALT, compress=True)


def _id_of(text: str, request: HttpRequest) -> int:
    """Another tab, page or order of the same words, or a reload, is the same search."""
    browser = [request.META.get(name) for name in ("REMOTE_ADDR", "HTTP_X_FORWARDED_FOR", "HTTP_USER_AGENT")]
    key = urls.digest(ascii([browser, syntax.plain_form(text)]))
    return int(_recent.get_or_set(str(key), partial(secrets.randbits, 62)) or 0)


def note_ticket(ticket: str, opened_page_id: int | None) -> None:
    """One that is forged or old is ignored, and so is a page that its search did not show."""
    try:
        search, shown = signing.loads(ticket, salt=_SALT, max_age=_TICKET_LIFE)
    except signing.BadSignature:
        return
    _waiting.append((Search(*search), opened_page_id if opened_page_id in shown else None))


def write_waiting() -> None:
    with _writing:
        while batch := [_waiting.popleft() for _ in range(min(len(_waiting), _ROWS_AT_ONCE))]:
            try:
                if Portal.read().keeps_log:
                    atomically(partial(_write, batch))
            except (OperationalError, InterfaceError):
                _waiting.extendleft(reversed(batch))
                raise


def _write(batch: list[tuple[Search, int | None]]) -> None:
    day = timezone.localdate(timezone=timezone.get_default_timezone())
    rows = [
        LoggedQuery(each.id, day, each.text, urls.digest(syntax.plain_form(each.text)), each.has_found)
        for each in {search for search, _page_id in batch}
    ]
    LoggedQuery.objects.bulk_create(rows, ignore_conflicts=True)
    successes = [search.id for search, _page_id in batch if search.has_found]
    LoggedQuery.objects.filter(pk__in=successes, has_found=False).update(has_found=True)
    opened = [Opening(query_id=search.id, page_id=page_id) for search, page_id in batch if page_id]
    Opening.objects.bulk_create(opened, ignore_conflicts=True)
    LoggedQuery.objects.filter(pk__in=[each.query_id for each in opened]).update(was_opened=True)


def prune(before: date | None = None) -> None:
    """Unless given, `before` follows from the setting."""
    before = before or timezone.localdate() - timedelta(days=settings.WEBCRAWL_QUERY_LOG_DAYS - 1)
    old = LoggedQuery.objects.filter(day__lt=before).values_list("pk", flat=True)
    while ids := list(old[: 20 * _ROWS_AT_ONCE]):
        for chunk in chunks(ids, _ROWS_AT_ONCE):
            LoggedQuery.objects.filter(pk__in=chunk).delete()


def start_writer() -> None:
    threading.Thread(target=_keep_writing, name="query log", daemon=True).start()


def _keep_writing() -> None:
    prune_at = 0.0
    while True:
        time.sleep(_WRITE_SECONDS)
        try:
            write_waiting()
            if time.monotonic() >= prune_at:
                prune_at = time.monotonic() + _PRUNE_SECONDS
                prune()
        except Exception as error:
            log.warning("The log of queries could not be written: %r", error)
        finally:
            connection.close()
