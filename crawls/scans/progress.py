"""How far a site's scans have been recognised."""

from typing import NamedTuple

from django.db.models import Sum

from crawls.models import Scan
from crawls.web import urls
from crawls.web.reasons import joined

_MOST_PROBLEMS = 5


class Progress(NamedTuple):
    # In pages and pictures.
    total: int
    left: int
    # The first few, each with its URL.
    problems: list[str]

    @property
    def done(self) -> int:
        return self.total - self.left


def of(site_id: int) -> Progress:
    scans = Scan.objects.filter(site=site_id)
    sums = scans.aggregate(total=Sum("pages", default=0), left=Sum("pages_left", default=0))
    failed = scans.exclude(problem="").only("url", "problem", "problem_code").order_by("-pk")[:_MOST_PROBLEMS]
    problems: list[str] = [joined(urls.readable(scan.url), "—", scan.problem) for scan in failed]
    return Progress(sums["total"], sums["left"], problems)
