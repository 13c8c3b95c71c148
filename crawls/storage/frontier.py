"""A crawl's visits and counters, as one transaction sees them.

The transaction must hold the locks on the site's row and then the crawl's. All writers of a crawl take those first,
which keeps them from deadlocking and lets them read, change and write without races.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import F, Max, Min, Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from crawls.database import chunks, write_rows
from crawls.models import Crawl, Host, Lane, Page, Visit
from crawls.models.reason_codes import reason_columns
from crawls.options import Options
from crawls.web import urls
from crawls.web.outcomes import PAGES, Outcome
from crawls.web.trail import Trail
from crawls.wording.labels import QUEUED

_CHANGING = [
    "lane",
    "rank",
    "depth",
    "outcome",
    "status",
    "milliseconds",
    "attempts",
    "retry_at",
    "target",
    "seq",
    "url",
    "referrer",
    "reason",
    "reason_code",
    "trail",
]


def due_visits(lane: Lane, without: Iterable[int]) -> QuerySet[Visit]:
    visits = Visit.objects.filter(Q(retry_at=None) | Q(retry_at__lte=timezone.now()), lane=lane)
    return visits.exclude(pk__in=without).order_by("rank", "depth", "pk")


class Frontier:
    def __init__(self, crawl: Crawl) -> None:
        self.crawl = crawl
        self.visits: dict[int, Visit] = {}
        self._new: dict[int, Visit] = {}
        self._changed: dict[int, Visit] = {}
        self._counts = Counter(crawl.counts)
        self._depths = Counter(crawl.depths)
        self._lanes: dict[str, int] = {}

    @property
    def stored(self) -> int:
        return sum(self._counts[outcome] for outcome in PAGES)

    @property
    def has_staged_pages(self) -> bool:
        return bool(self._counts[Outcome.CHANGED])

    def load(self, keys: Iterable[int]) -> None:
        """Make `visits` hold those of these keys that have a visit."""
        for chunk in chunks([key for key in set(keys) if key not in self.visits]):
            self.adopt(Visit.objects.filter(crawl=self.crawl, key__in=chunk))

    def adopt(self, visits: Iterable[Visit]) -> list[Visit]:
        """The same visits, with any changes that this transaction has made to them."""
        return [self.visits.setdefault(visit.key, visit) for visit in visits]

    def add(
        self,
        key: int,
        url: str,
        depth: int,
        referrer: str = "",
        trail: Any = None,
        outcome: str = QUEUED,
        reason: str = "",
    ) -> None:
        """`trail` is as `Trail.dump` gives it."""
        visit = Visit(crawl_id=self.crawl.pk, key=key, url=url, depth=depth, referrer=referrer)
        self.visits[key] = self._new[key] = visit
        self._count(visit, 1)
        self.change(visit, outcome=outcome, reason=reason, trail=trail or None)

    def change(self, visit: Visit, **values: Any) -> None:
        """Giving an `outcome` ends the visit or, if it is QUEUED, opens it."""
        self._count(visit, -1)
        for name, value in values.items():
            setattr(visit, name, value)
        if "trail" in values:
            visit.rank = -Trail.load(visit.trail).priority
        self._count(visit, 1)
        if values.get("outcome"):
            self.crawl.last_seq += 1
            visit.seq = self.crawl.last_seq
            visit.lane_id = visit.retry_at = None
        elif "outcome" in values:
            visit.seq = None
            visit.lane_id = self._lane_for(visit.url)
        if visit.key not in self._new:
            self._changed[visit.key] = visit

    def queue_again(self, visit: Visit, **values: Any) -> None:
        """Open an ended visit, and forget why it ended."""
        archive = self._archive_around(visit)
        if archive is None:
            self.change(visit, outcome=QUEUED, reason="", target=None, **values)
            return
        # The archive is downloaded once for all of its files, and ends their visits anew.
        self.change(visit, target=None)
        if archive.outcome:
            self.read_again(archive, **values)

    def read_again(self, visit: Visit, **values: Any) -> None:
        """As `queue_again`, and the server is not asked whether the page has changed."""
        Page.objects.filter(site=self.crawl.site_id, key=visit.key).update(reading_key=0)
        self.queue_again(visit, **values)

    def _archive_around(self, visit: Visit) -> Visit | None:
        if urls.IN_ARCHIVE not in visit.url:
            return None
        key = urls.request_key(urls.archive_of(visit.url), Options.load(self.crawl.saved_options).ignored_params)
        self.load([key])
        return self.visits.get(key)

    def _count(self, visit: Visit, step: int) -> None:
        self._counts[visit.outcome] += step
        if visit.outcome in PAGES:
            self._depths[str(visit.depth)] += step

    def _lane_for(self, url: str) -> int:
        name = urls.host_of(url)
        if name not in self._lanes:
            host_id = Host.objects.filter(name=name).values_list("pk", flat=True).first()
            host_id = host_id or Host.objects.get_or_create(name=name)[0].pk
            self._lanes[name] = Lane.objects.get_or_create(crawl=self.crawl, host_id=host_id)[0].pk
        return self._lanes[name]

    def end_all(self, lanes: Sequence[int], outcome: Outcome, reason: str) -> None:
        """End every open visit of these lanes, however many, without loading them."""
        self.flush()
        for lane in lanes:
            visits = Visit.objects.filter(lane=lane)
            ids = visits.aggregate(first=Min("pk"), last=Max("pk"))
            if ids["first"]:
                # Each gets its own place in the order, by its id. Gaps do no harm.
                seq = F("pk") + (self.crawl.last_seq + 1 - ids["first"])
                ended = visits.update(
                    outcome=outcome, lane=None, retry_at=None, seq=seq, **reason_columns("reason", reason)
                )
                self.crawl.last_seq += ids["last"] - ids["first"] + 1
                self._counts.update({QUEUED: -ended, outcome: ended})
            Lane.objects.filter(pk=lane).delete()
        self.visits.clear()

    def flush(self) -> None:
        write_rows(list(self._new.values()), ["crawl", "key", *_CHANGING])
        write_rows(list(self._changed.values()), ["id", "crawl", "key", *_CHANGING], _CHANGING)
        if self._lanes:
            # A lane that was waiting for a retry now has something to do.
            Lane.objects.filter(pk__in=self._lanes.values(), ready_at__gt=Now()).update(ready_at=Now())
        self._new, self._changed, self._lanes = {}, {}, {}

    def save(self) -> None:
        self.flush()
        # The plus drops the counts that have fallen to nothing.
        self.crawl.counts = dict(+self._counts)
        self.crawl.depths = dict(+self._depths)
        self.crawl.save()
