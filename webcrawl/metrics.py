"""Figures for Prometheus. Search times are this process's own, and the rest are the same in every server."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from crawls.changes import consumers
from crawls.database import chunks
from crawls.models import Consumer, Crawl, Page, Worker
from crawls.web.outcomes import Outcome
from search.backends import configured
from watches.models import Report
from webcrawl.middleware import View
from webcrawl.models import Token

_TIMED_PATHS = ("/", "/api/search")

_registry = CollectorRegistry()
_search_seconds = Histogram("webcrawl_search_seconds", "The time to answer a search.", registry=_registry)


def timed_searches(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        began = time.monotonic()
        response = get_response(request)
        if request.path_info in _TIMED_PATHS and request.GET.get("q") and not response.streaming:
            _search_seconds.observe(time.monotonic() - began)
        return response

    return middleware


class _OfTheInstallation(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield _gauge("pages", "Stored pages.", Page.objects.count())
        yield _gauges("visits", "Visits of each site's last whole crawl.", "outcome", _outcomes())
        open_crawls = Crawl.objects.filter(state__in=Crawl.OPEN)
        states = dict.fromkeys(Crawl.OPEN, 0) | dict(open_crawls.values_list("state").annotate(Count("pk")))
        yield _gauges("open_crawls", "Crawls that have not ended.", "state", states)
        yield _gauge("queued_urls", "URLs that open crawls have yet to fetch.", sum(c.queued for c in open_crawls))
        yield _gauge("workers", "Workers that are alive.", Worker.objects.alive().count())
        names = [consumers.INDEX, *Consumer.objects.values_list("name", flat=True)]
        backlogs = {name: consumers.backlog(name) for name in names}
        lags = {name: backlog.seconds for name, backlog in backlogs.items()}
        yield _gauges("consumer_lag_seconds", "How long the oldest change has waited.", "consumer", lags)
        waiting = {name: backlog.changes for name, backlog in backlogs.items()}
        yield _gauges("consumer_changes", "Changes that wait.", "consumer", waiting)
        yield _gauge("index_reachable", "0 while OpenSearch does not answer.", configured.backend().is_reachable())
        failing = Report.objects.filter(due_at__isnull=False).exclude(failures=[])
        yield _gauge("failed_deliveries", "Messages of watches whose last try failed.", failing.count())


def _outcomes() -> Counter[str]:
    whole = Crawl.objects.filter(is_partial=False, deleting=False).exclude(state__in=Crawl.OPEN)
    last_ids = [last for _site, last in whole.values_list("site").annotate(Max("pk"))]
    counts: Counter[str] = Counter(dict.fromkeys(Outcome, 0))
    for ids in chunks(last_ids):
        for of_one in Crawl.objects.filter(pk__in=ids).values_list("counts", flat=True):
            counts.update({outcome: count for outcome, count in of_one.items() if outcome})
    return counts


def _gauge(name: str, about: str, value: float) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"webcrawl_{name}", about, value)


def _gauges(name: str, about: str, label: str, values: Mapping[Any, float]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"webcrawl_{name}", about, labels=[label])
    for key, value in values.items():
        family.add_metric([str(key)], value)
    return family


_registry.register(_OfTheInstallation())


def metrics(request: HttpRequest) -> HttpResponse:
    """For staff, since its totals include sites that the caller may not search."""
    owner = Token.sender_of(request)
    if owner is None or not owner.is_staff:
        said = "Send a staff member's API token, as Authorization: Bearer TOKEN.\n"
        return HttpResponse(said, "text/plain", 403 if owner else 401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest(_registry), CONTENT_TYPE_PLAIN_0_0_4)
