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
from django.db import DatabaseError, InterfaceError, connection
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


def note_search(form: SearchForm, found: Results) -> str:
    """Returns its ticket. A further page, or a query that is still being typed, is logged only through that."""
    asked = form.cleaned_data
    is_narrowed = any(asked[name] for name in _NARROWING)
    if not asked["q"] or not settings.WEBCRAWL_QUERY_LOG_DAYS or (is_narrowed and not found.total):
        return ""
    text = " ".join(plain(asked["q"]).encode(errors="replace").decode().split())[:_LONGEST_QUERY]
    search = Search(secrets.randbits(62), text, bool(found.whole) or found.is_corrected)
    if not (asked["offset"] or asked["prefix"] or is_narrowed):
        _waiting.append((search, None))
    return signing.dumps(search, salt=_SALT)


def note_ticket(ticket: str, opened_page_id: int | None) -> None:
    """One that is forged or old is ignored."""
    try:
        _waiting.append((Search(*signing.loads(ticket, salt=_SALT, max_age=_TICKET_LIFE)), opened_page_id))
    except signing.BadSignature:
        return


def write_waiting() -> None:
    with _writing:
        while batch := [_waiting.popleft() for _ in range(min(len(_waiting), _ROWS_AT_ONCE))]:
            if Portal.read().keeps_log:
                atomically(partial(_write, batch))


def _write(batch: list[tuple[Search, int | None]]) -> None:
    day = timezone.localdate(timezone=timezone.get_default_timezone())
    rows = [
        LoggedQuery(each.id, day, each.text, urls.digest(syntax.plain_form(each.text)), each.has_found)
        for each in {search for search, _page_id in batch}
    ]
    LoggedQuery.objects.bulk_create(rows, ignore_conflicts=True)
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
        except (DatabaseError, InterfaceError) as error:
            log.warning("Some queries could not be logged: %s", error)
        finally:
            connection.close()
