"""The frontier, and who is working on it."""

import struct
from collections.abc import Sequence
from datetime import timedelta

from django.db import models
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _

from crawls.models.keys import owner
from crawls.models.reason_codes import ReasonCodeField
from crawls.models.sites import Crawl
from crawls.web.outcomes import FAILURES
from crawls.wording import labels


class Host(models.Model):
    """A name and port. Its times are by the database's clock, which all machines share."""

    name = models.CharField(max_length=280, unique=True)
    holder = models.CharField(max_length=150, blank=True, db_index=True)
    lease_until = models.DateTimeField(db_default=Now())
    next_request_at = models.DateTimeField(db_default=Now())
    slowdown = models.FloatField(default=0)
    robots_txt = models.TextField(blank=True)
    robots_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name


class Lane(models.Model):
    """One crawl's open visits on one host. It exists while there are any, and a crawl ends with its last lane."""

    crawl = models.ForeignKey(Crawl, models.CASCADE, related_name="lanes")
    host = models.ForeignKey(Host, models.CASCADE, related_name="lanes")
    ready_at = models.DateTimeField(db_default=Now())
    # When this crawl last found the host held by another.
    asked_at = models.DateTimeField(null=True)
    failed_checks = models.PositiveSmallIntegerField(default=0)
    note = models.TextField(blank=True)
    note_code = ReasonCodeField(of="note")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["crawl", "host"], name="one_lane")]

    def __str__(self) -> str:
        return f"{self.crawl_id} on {self.host_id}"


class Visit(models.Model):
    crawl = owner("Crawl", "visits", verbose_name=_("crawl"))
    key = models.BigIntegerField(editable=False)
    # Set only while the visit is open.
    lane = owner("Lane", "visits", null=True, editable=False)
    depth = models.PositiveIntegerField(_("depth"))
    # Its rule's priority, negated so that one ascending index gives the frontier's order.
    rank = models.SmallIntegerField(default=0, editable=False)
    outcome = models.CharField(_("outcome"), max_length=20, choices=labels.OUTCOMES, blank=True)
    status = models.PositiveSmallIntegerField(_("HTTP status"), null=True)
    milliseconds = models.PositiveIntegerField(default=0, editable=False)
    attempts = models.PositiveSmallIntegerField(_("attempts"), default=0)
    retry_at = models.DateTimeField(null=True, editable=False)
    # The key of the URL that it redirected to, or of the page that it duplicates.
    target = models.BigIntegerField(null=True, editable=False)
    # The order in which a crawl's visits ended.
    seq = models.BigIntegerField(null=True, editable=False)
    url = models.TextField(_("URL"))
    referrer = models.TextField(_("referrer"), blank=True)
    reason = models.TextField(_("reason"), blank=True)
    reason_code = ReasonCodeField(of="reason")
    # What it inherits from the links that led to it. Read it with crawls.web.trail.Trail.load.
    trail = models.JSONField(null=True, editable=False)

    class Meta:
        verbose_name, verbose_name_plural = _("visit"), _("visits")
        constraints = [models.UniqueConstraint(fields=["crawl", "key"], name="one_visit")]
        indexes = [
            models.Index(fields=["lane", "rank", "depth"], name="frontier"),
            models.Index(fields=["crawl", "outcome", "depth"], name="visits_by_outcome"),
            models.Index(fields=["crawl", "seq"], name="visits_in_order"),
        ]

    def __str__(self) -> str:
        return self.url

    @property
    def is_failure(self) -> bool:
        return self.outcome in FAILURES


class Links(models.Model):
    """The keys that a visit led to, packed, so that a shorter path can lower depths without fetching again.

    Each column is a run of keys, as signed little-endian numbers of 8 bytes.
    """

    visit = models.OneToOneField(Visit, models.DO_NOTHING, primary_key=True, db_constraint=False, related_name="+")
    deeper = models.BinaryField()
    # Redirects and a sitemap's further sitemaps, which cost no depth.
    level = models.BinaryField()

    def __str__(self) -> str:
        return f"links of {self.visit_id}"

    @staticmethod
    def pack(keys: Sequence[int]) -> bytes:
        return struct.pack(f"<{len(keys)}q", *keys)

    @staticmethod
    def unpack(packed: bytes | memoryview) -> tuple[int, ...]:
        return struct.unpack(f"<{len(packed) // 8}q", packed)


class WorkerQuerySet(models.QuerySet["Worker"]):
    def alive(self) -> "WorkerQuerySet":
        return self.filter(seen_at__gt=Now() - timedelta(seconds=3 * Worker.BEAT_SECONDS))


class Worker(models.Model):
    """A process's last sign of life."""

    BEAT_SECONDS = 5

    name = models.CharField(max_length=150, unique=True)
    crawls = models.BooleanField()
    indexes = models.BooleanField()
    trouble = models.TextField(blank=True)
    seen_at = models.DateTimeField(db_default=Now())

    objects = WorkerQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name
