"""Whether the parts are alive: as JSON for a monitor, and as a page for staff."""

from typing import Any

from django.contrib.admin.views.decorators import staff_member_required
from django.db import Error
from django.db.models import Max
from django.db.models.functions import Now
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils import timezone

from crawls.changes import consumers
from crawls.models import Crawl, Worker
from search.backends import configured
from search.models import IndexState
from webcrawl.celery import app

MOST_LAG_SECONDS = 300


def report() -> dict[str, dict[str, Any]]:
    """Anyone may see it, so it holds no names, addresses or error texts."""
    try:
        return {"database": {"ok": True}, "broker": _broker(), "workers": _workers(), "index": _index()}
    except Error:
        return {"database": {"ok": False}, "broker": _broker(), "workers": {"ok": False}, "index": {"ok": False}}


def _broker() -> dict[str, Any]:
    try:
        with app.connection_for_write(connect_timeout=2) as connection:
            channel = connection.ensure_connection(max_retries=0).default_channel
            waiting = sum(queue(channel).queue_declare().message_count for queue in app.conf.task_queues)
    except Exception:  # Each transport has errors of its own.
        return {"ok": False}
    return {"ok": True, "messages_waiting": waiting}


def _workers() -> dict[str, Any]:
    alive = list(Worker.objects.alive())
    times = Worker.objects.aggregate(last=Max("seen_at"), now=Max(Now()))
    can_crawl = any(worker.crawls for worker in alive)
    can_index = any(worker.indexes and not worker.trouble for worker in alive)
    ago = round((times["now"] - times["last"]).total_seconds(), 1) if times["last"] else None
    return {"ok": can_crawl and can_index, "alive": len(alive), "last_seen_seconds": ago}


def _index() -> dict[str, Any]:
    backlog = consumers.backlog(consumers.INDEX)
    lag = round(backlog.seconds, 1)
    state = IndexState.read()
    is_reachable = configured.backend().is_reachable()
    return {
        "ok": is_reachable and lag < MOST_LAG_SECONDS and not state.is_damaged,
        "reachable": is_reachable,
        "lag_seconds": lag,
        "pages_waiting": backlog.changes,
        "rebuilding": bool(state.building),
        "damaged": state.is_damaged,
        # A small index is rebuilt before a monitor looks again.
        "last_damage_seconds": state.damaged_at and round((timezone.now() - state.damaged_at).total_seconds(), 1),
    }


def healthz(request: HttpRequest) -> HttpResponse:
    parts = report()
    ok = all(part["ok"] for part in parts.values())
    return JsonResponse({"ok": ok, **parts}, status=200 if ok else 503)


@staff_member_required
def status(request: HttpRequest) -> HttpResponse:
    queue = Crawl.objects.visible_to(request.user).filter(state__in=Crawl.OPEN).select_related("site").order_by("pk")
    return render(request, "status.html", {**report(), "running": Worker.objects.alive(), "queue": queue[:200]})
