"""One worker at a time holds a host. Every time here is by the database's clock."""

import os
import secrets
import socket
import time
from collections.abc import Sequence
from functools import partial

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from crawls.database import after
from crawls.engine.pacing import Pace
from crawls.engine.turns import Turn
from crawls.models import Crawl, Host, Lane
from crawls.web.net.robots import Robots

_MACHINE = socket.gethostname()[:100]


class LeaseLost(Exception):
    """Another worker has taken a host of this slice."""


def ready_lanes() -> QuerySet[Lane]:
    """The lanes that could be fetched from now, if their hosts were free."""
    return Lane.objects.filter(crawl__state__in=Crawl.ACTIVE, ready_at__lte=Now(), host__next_request_at__lte=after(1))


FREE = Q(host__lease_until__lte=Now())


class Leases:
    """The hosts that one slice holds."""

    def __init__(self, crawl_id: int) -> None:
        self._crawl_id = crawl_id
        self._holder = f"{_MACHINE} {os.getpid()} {secrets.token_hex(8)}"

    def acquire(self, most: int, held: Sequence[Turn]) -> list[Turn]:
        mine = ready_lanes().filter(crawl=self._crawl_id).exclude(pk__in=[turn.lane.pk for turn in held])
        turns = []
        for lane_id, host_id in mine.filter(FREE).order_by("ready_at").values_list("pk", "host")[:most]:
            free = Host.objects.filter(pk=host_id, lease_until__lte=Now())
            if free.update(holder=self._holder, lease_until=after(settings.WEBCRAWL_LEASE_SECONDS)):
                # Read only now: the last holder may have changed or ended the lane.
                lane = Lane.objects.select_related("host").annotate(now=Now()).filter(pk=lane_id).first()
                if lane:
                    turns.append(_turn(lane, (lane.host.next_request_at - lane.now).total_seconds()))
                else:
                    self._let_go([host_id])
        if not turns and not held:
            Lane.objects.filter(pk__in=list(mine.values_list("pk", flat=True)[:100])).update(asked_at=Now())
        return turns

    def renew(self, turns: Sequence[Turn]) -> None:
        """Call this in a transaction before it writes: its row locks keep the leases until it ends."""
        for turn in sorted(turns, key=lambda turn: turn.lane.host_id):
            changes = {
                "lease_until": after(settings.WEBCRAWL_LEASE_SECONDS),
                "next_request_at": after(max(0, turn.pace.next_at - time.monotonic())),
                "slowdown": turn.pace.slowdown,
            }
            if turn.robots and turn.robots_at != turn.lane.host.robots_at:
                changes |= {"robots_txt": turn.robots.text, "robots_at": turn.robots_at}
                transaction.on_commit(partial(setattr, turn.lane.host, "robots_at", changes["robots_at"]))
            if not Host.objects.filter(pk=turn.lane.host_id, holder=self._holder).update(**changes):
                raise LeaseLost

    def release(self, turns: Sequence[Turn]) -> None:
        self._let_go([turn.lane.host_id for turn in turns])

    def release_all(self) -> None:
        self._let_go(list(Host.objects.filter(holder=self._holder).values_list("pk", flat=True)))

    def _let_go(self, host_ids: list[int]) -> None:
        Host.objects.filter(pk__in=host_ids, holder=self._holder).update(holder="", lease_until=Now())


def _turn(lane: Lane, wait: float) -> Turn:
    """`wait` is the seconds until the host may be asked, and negative if that time has passed."""
    host = lane.host
    robots = Robots(host.robots_txt) if host.robots_at else None
    # A slowdown is forgotten once the host has been left alone for a while.
    slowdown = host.slowdown if wait > -60 else 0
    return Turn(lane, Pace(wait, slowdown), robots, host.robots_at)


def free_the_dead() -> None:
    """End the leases of this machine's dead processes, rather than wait for them to run out."""
    for holder in set(Host.objects.filter(holder__startswith=f"{_MACHINE} ").values_list("holder", flat=True)):
        _machine, process_id, _token = holder.rsplit(" ", 2)
        try:
            # Signal 0 only asks whether the process is there.
            os.kill(int(process_id), 0)
        except ProcessLookupError:
            Host.objects.filter(holder=holder).update(holder="", lease_until=Now())
        except PermissionError:
            pass
