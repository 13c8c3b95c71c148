"""What people watch, what has happened, and what each is told of it."""

import secrets
from datetime import datetime
from hashlib import sha256
from typing import Any

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from crawls.models import Site, SiteQuerySet, vault
from crawls.options import schedules
from crawls.web import urls


class Watch(models.Model):
    """It watches a page if it has a `page_key`, records if it has a `record_kind`, and else articles."""

    class Frequency(models.TextChoices):
        CRAWL = "crawl", _("When a crawl ends")
        DAILY = "daily", _("Daily, at 08:00")
        WEEKLY = "weekly", _("Weekly, on Monday at 08:00")

    class Condition(models.TextChoices):
        ANY = "any", _("A record is new, changed or removed")
        NEW = "new", _("A record is new")
        CHANGED = "changed", _("The field changes")
        BELOW = "below", _("The field falls below the number")
        ABOVE = "above", _("The field rises above the number")

    owner = models.ForeignKey(User, models.CASCADE, related_name="watches", verbose_name=_("owner"))
    name = models.CharField(_("name"), max_length=100, blank=True)
    # Without one, it watches all that its owner may search.
    site = models.ForeignKey(Site, models.CASCADE, null=True, related_name="watches", verbose_name=_("site"))
    # A search's query, or words that a record must have.
    query = models.TextField(_("query"), blank=True)
    # A search's other filters, as `SearchForm` takes them.
    filters = models.JSONField(default=dict)
    page_key = models.BigIntegerField(null=True)
    page_url = models.TextField(blank=True)
    record_kind = models.CharField(max_length=50, blank=True)
    condition = models.CharField(max_length=10, choices=Condition, default=Condition.ANY)
    field = models.CharField(max_length=100, blank=True)
    number = models.FloatField(null=True)
    tells_of_changes = models.BooleanField(default=True)
    tells_of_problems = models.BooleanField(default=False)

    frequency = models.CharField(_("how often"), max_length=10, choices=Frequency, default=Frequency.CRAWL)
    # See `watches.channels`.
    sealed_channels = models.TextField(editable=False)
    language = models.CharField(max_length=10)
    zone = models.CharField(max_length=64)
    # Where its owner reached this server, for the links in its messages.
    origin = models.CharField(max_length=300)

    is_paused = models.BooleanField(_("paused"), default=False)
    # When it was made or resumed. It reports nothing earlier.
    since = models.DateTimeField(default=timezone.now)
    # Why its query could not be matched the last time.
    problem = models.TextField(blank=True)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        verbose_name, verbose_name_plural = _("watch"), _("watches")

    def __str__(self) -> str:
        return self.name or self.subject

    def get_absolute_url(self) -> str:
        return reverse("watch", args=[self.pk])

    @property
    def subject(self) -> str:
        if self.page_url:
            return urls.readable(self.page_url)
        site = self.site and self.visible_sites().first()
        place = str(site or gettext("A site that you may not search")) if self.site else ""
        return " · ".join(filter(None, [self.query, self.record_kind, place]))

    def visible_sites(self) -> SiteQuerySet:
        """Those that it watches, and that its owner may search at this moment."""
        sites = Site.objects.visible_to(self.owner) if self.owner.is_active else Site.objects.none()
        return sites.filter(pk=self.site_id) if self.site_id else sites

    def next_message_at(self) -> datetime:
        digests: dict[str, str] = {self.Frequency.DAILY: "daily", self.Frequency.WEEKLY: "weekly mon"}
        now = timezone.now()
        return schedules.next_run(f"{digests.get(self.frequency)} 08:00 {self.zone}", now) or now


class News(models.Model):
    """One thing that happened on a site. However often it is announced, it has one row, and is matched once."""

    class Kind(models.TextChoices):
        # `subject` is the page's key.
        NEW = "new", _("New")
        CHANGED = "changed", _("Changed")
        REMOVED = "removed", _("Removed")
        # `subject` is the record's id.
        NEW_RECORD = "new record", _("New")
        CHANGED_RECORD = "changed record", _("Changed")
        REMOVED_RECORD = "removed record", _("Removed")
        # `subject` is the crawl's id.
        FAILED = "failed", _("A scheduled crawl failed")
        NO_RECORDS = "no records", _("A scheduled crawl found no records")
        HELD = "held", _("A scheduled crawl holds changes")
        # These two are not reported themselves. They stand for a crawl's other news, until that has been noted.
        ENDED = "ended"
        ACCEPTED = "accepted"

    OF_PAGES = (Kind.NEW, Kind.CHANGED, Kind.REMOVED)
    OF_RECORDS = (Kind.NEW_RECORD, Kind.CHANGED_RECORD, Kind.REMOVED_RECORD)
    PROBLEMS = (Kind.FAILED, Kind.NO_RECORDS, Kind.HELD)

    # No foreign key: writing one would wait for the lock that a crawl holds on its site.
    site_id = models.BigIntegerField()
    kind = models.CharField(max_length=20, choices=Kind)
    subject = models.BigIntegerField()
    at = models.DateTimeField(db_index=True)
    # Whatever a message needs that may be gone by then.
    facts = models.JSONField(default=dict)
    # When it is to be matched. It is None once it has been.
    due_at = models.DateTimeField(null=True, default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["site_id", "subject", "kind", "at"], name="one_piece_of_news")]
        indexes = [models.Index(fields=["due_at", "site_id"], name="news_to_match")]

    def __str__(self) -> str:
        return f"{self.kind}: {self.subject}"

    @staticmethod
    def as_fact(value: Any, most_chars: int = 300) -> str | None:
        """A record's value as text, because MySQL's JSON may round a number."""
        if value is None:
            return None
        return ("; ".join(map(str, value)) if isinstance(value, list) else str(value))[:most_chars]


class Report(models.Model):
    """One message of a watch. It gathers news until the first try at sending it, and is worded at each try."""

    MOST_LISTED = 1000

    watch = models.ForeignKey(Watch, models.CASCADE, related_name="reports")
    is_test = models.BooleanField(default=False)
    news_ids = models.JSONField(default=list)
    # By a site's id, how much of its news there is beyond MOST_LISTED.
    unlisted = models.JSONField(default=dict)
    # How many items it has, or had when it was sent.
    size = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    # When to try next. It is None once every channel has it.
    due_at = models.DateTimeField(null=True, db_index=True)
    attempts = models.PositiveIntegerField(default=0)
    is_being_sent = models.BooleanField(default=False)
    first_tried_at = models.DateTimeField(null=True)
    sent_at = models.DateTimeField(null=True)
    # The ids of the channels that have it.
    sent_to = models.JSONField(default=list)
    # For each channel that failed at the last try, a `notifier.Failure` and the channel's label.
    failures = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"report of watch {self.watch_id}"

    def get_absolute_url(self) -> str:
        return reverse("watch-report", args=[self.pk])


class Feed(models.Model):
    """A key that opens one feed with its owner's access: of a search or, with no query, of a site's changes."""

    owner = models.ForeignKey(User, models.CASCADE, related_name="feeds")
    # As the results page takes them. Without "q", there is only "site".
    parameters = models.JSONField()
    name = models.CharField(max_length=200)
    digest = models.CharField(max_length=64, unique=True)
    sealed_key = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        """Raises WrongKey."""
        return reverse("private-feed", args=[vault.unseal(self.sealed_key)])

    @classmethod
    def issue(cls, owner: User, name: str, parameters: dict[str, str]) -> "Feed":
        key = secrets.token_urlsafe(24)
        sealed = {"digest": sha256(key.encode()).hexdigest(), "sealed_key": vault.seal(key)}
        return cls.objects.create(owner=owner, name=name[:200], parameters=parameters, **sealed)

    @classmethod
    def opened_by(cls, key: str) -> "Feed | None":
        return cls.objects.filter(digest=sha256(key.encode()).hexdigest(), owner__is_active=True).first()
