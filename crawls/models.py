"""The stored truth. docs/architecture.md says how the tables work together."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.contrib.auth.models import Group
from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from crawls import labels, vault
from crawls.options import Options
from crawls.web.outcomes import FAILURES, PAGES


def _owner(model: str, related_name: str, **kwargs: Any) -> Any:
    """A foreign key on a large table: it leads a composite index, and `removal` deletes its rows in batches."""
    return models.ForeignKey(
        model, models.DO_NOTHING, related_name=related_name, db_index=False, db_constraint=False, **kwargs
    )


class SiteQuerySet(models.QuerySet["Site"]):
    def live(self) -> "SiteQuerySet":
        return self.filter(deleting=False)

    def named(self, name: str) -> "SiteQuerySet":
        """By its name, number or start URL."""
        by_id = Q(pk=name) if name.isdecimal() and len(name) < 18 else Q()
        return self.filter(Q(name__iexact=name.strip().rpartition("//")[2].removesuffix("/")) | by_id)

    def visible_to(self, user: Any) -> "SiteQuerySet":
        if user.is_superuser:
            return self.live()
        if not user.is_authenticated:
            return self.live().filter(access=Site.Access.PUBLIC)
        shared = Site.groups.through.objects.filter(group__user=user).values("site")
        return self.live().filter(~Q(access=Site.Access.GROUPS) | Q(pk__in=shared))


class Site(models.Model):
    class Access(models.TextChoices):
        PUBLIC = "public", _("Everyone, without signing in")
        USERS = "users", _("Signed-in users")
        GROUPS = "groups", _("Chosen groups")

    name = models.CharField(_("name"), max_length=200)
    # A hash of the start URLs. A site that is being deleted gives it up, so that they can be used again at once.
    key = models.BigIntegerField(unique=True, null=True, editable=False)
    start_urls = models.JSONField(_("start URLs"))
    saved_options = models.JSONField(_("options"), default=dict)
    secrets = models.TextField(blank=True, editable=False)
    private_servers = models.JSONField(_("permitted private servers"), default=list)
    access = models.CharField(_("who may search it"), max_length=10, choices=Access, default=Access.USERS)
    groups = models.ManyToManyField(Group, blank=True, verbose_name=_("groups"))
    deleting = models.BooleanField(default=False, editable=False)
    next_run_at = models.DateTimeField(_("next crawl"), null=True, db_index=True, editable=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    objects = SiteQuerySet.as_manager()

    class Meta:
        verbose_name, verbose_name_plural = _("site"), _("sites")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("site", args=[self.pk])

    def options(self, saved: dict[str, Any] | None = None) -> Options:
        """Raises WrongKey if the credentials cannot be read."""
        return Options.load((self.saved_options if saved is None else saved) | (vault.unseal(self.secrets) or {}))


class CrawlQuerySet(models.QuerySet["Crawl"]):
    def visible_to(self, user: Any) -> "CrawlQuerySet":
        return self.filter(deleting=False, site__in=Site.objects.visible_to(user))


class Crawl(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued", _("Queued")
        RUNNING = "running", _("Running")
        PAUSED = "paused", _("Paused")
        FINISHED = "finished", _("Finished")
        FAILED = "failed", _("Failed")
        CANCELLED = "cancelled", _("Cancelled")

    ACTIVE = (State.QUEUED, State.RUNNING)
    OPEN = (*ACTIVE, State.PAUSED)
    PRUNING_DUE, PRUNED = "due", "done"

    site = models.ForeignKey(Site, models.CASCADE, related_name="crawls", verbose_name=_("site"))
    state = models.CharField(_("state"), max_length=10, choices=State, default=State.QUEUED, db_index=True)
    saved_options = models.JSONField(_("options"), default=dict)
    # Where the start URLs redirected to, when that was outside their scope.
    moved_to = models.JSONField(default=list)
    message = models.TextField(_("message"), blank=True)
    counts = models.JSONField(_("visits by outcome"), default=dict)
    depths = models.JSONField(_("pages by depth"), default=dict)
    # Why some of its changes wait for the user.
    held = models.TextField(_("held"), blank=True)
    # It fetches single pages, and follows no link.
    is_partial = models.BooleanField(default=False, editable=False)
    # The id of the last page that was looked at because no link had led to it.
    checked_to = models.BigIntegerField(default=0, editable=False)
    # An old crawl loses its visits, and keeps its counts.
    pruning = models.CharField(max_length=4, blank=True, editable=False, db_index=True)
    walks = models.JSONField(default=list, editable=False)
    last_seq = models.BigIntegerField(default=0)
    cookies = models.TextField(blank=True, editable=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    started_at = models.DateTimeField(_("started"), null=True)
    finished_at = models.DateTimeField(_("finished"), null=True)
    # Set while a wake-up call is on its way, so that the broker's queue stays short.
    woken_at = models.DateTimeField(null=True)
    deleting = models.BooleanField(default=False, editable=False, db_index=True)

    objects = CrawlQuerySet.as_manager()

    class Meta:
        verbose_name, verbose_name_plural = _("crawl"), _("crawls")

    def __str__(self) -> str:
        return f"#{self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("crawl", args=[self.pk])

    def options(self) -> Options:
        return self.site.options(self.saved_options)

    @property
    def is_open(self) -> bool:
        return self.state in self.OPEN

    @property
    def stored(self) -> int:
        return sum(self.counts.get(outcome, 0) for outcome in PAGES)

    @property
    def queued(self) -> int:
        return int(self.counts.get(labels.QUEUED, 0))

    @property
    def failed(self) -> int:
        return sum(self.counts.get(outcome, 0) for outcome in FAILURES)

    @property
    def seconds(self) -> float:
        return ((self.finished_at or timezone.now()) - self.started_at).total_seconds() if self.started_at else 0

    @property
    def rate(self) -> float:
        return self.stored / self.seconds if self.seconds else 0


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

    class Meta:
        constraints = [models.UniqueConstraint(fields=["crawl", "host"], name="one_lane")]

    def __str__(self) -> str:
        return f"{self.crawl_id} on {self.host_id}"


class Visit(models.Model):
    crawl = _owner("Crawl", "visits", verbose_name=_("crawl"))
    key = models.BigIntegerField(editable=False)
    # Set only while the visit is open.
    lane = _owner("Lane", "visits", null=True, editable=False)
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
    # What it inherits from the links that led to it: redirect hops, signs of a trap, its rule, carried values.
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
    """The keys that a visit led to, packed, so that a shorter path can lower depths without fetching again."""

    visit = models.OneToOneField(Visit, models.DO_NOTHING, primary_key=True, db_constraint=False, related_name="+")
    deeper = models.BinaryField()
    # Redirects and a sitemap's further sitemaps, which cost no depth.
    level = models.BinaryField()

    def __str__(self) -> str:
        return f"links of {self.visit_id}"


class Page(models.Model):
    site = _owner("Site", "pages", verbose_name=_("site"))
    key = models.BigIntegerField(editable=False)
    depth = models.PositiveIntegerField(_("depth"), default=0)
    language = models.CharField(_("language"), max_length=3, blank=True)
    media_type = models.CharField(_("type"), max_length=100, default="text/html")
    published = models.DateField(_("date"), null=True)
    changed_at = models.DateTimeField(_("changed"), default=timezone.now)
    first_seen = models.DateTimeField(_("first seen"), default=timezone.now)
    size = models.PositiveIntegerField(default=0, editable=False)
    # Of what the index holds, and of that less the parts that the site ignores.
    text_digest = models.BigIntegerField(default=0, editable=False)
    watched_digest = models.BigIntegerField(default=0, editable=False)
    html_digest = models.BigIntegerField(default=0, editable=False)
    digest = models.BigIntegerField(default=0, editable=False)
    canonical_digest = models.BigIntegerField(default=0, editable=False)
    is_canonical = models.BooleanField(default=True, editable=False)
    url = models.TextField(_("URL"))
    title = models.TextField(_("title"), blank=True)
    description = models.TextField(_("description"), blank=True)
    carried = models.JSONField(null=True, editable=False)
    # See crawls.web.readings.Memo.
    etag = models.CharField(max_length=200, blank=True, editable=False)
    last_modified = models.CharField(max_length=60, blank=True, editable=False)
    reading_key = models.BigIntegerField(default=0, editable=False)
    memo = models.BinaryField(default=b"")
    # The large columns come last: SQLite reads a row from its start, as far as it must.
    headings = models.TextField(_("headings"), blank=True)
    menus = models.JSONField(default=list, editable=False)
    puredata = models.TextField(_("text"), blank=True)
    html = models.TextField(_("HTML source"), blank=True)

    BODIES = ("memo", "headings", "menus", "puredata", "html")

    class Meta:
        verbose_name, verbose_name_plural = _("page"), _("pages")
        constraints = [models.UniqueConstraint(fields=["site", "key"], name="one_page")]
        indexes = [
            models.Index(fields=["site", "id"], name="pages_in_order"),
            models.Index(fields=["site", "digest"], name="pages_by_digest"),
            models.Index(fields=["site", "canonical_digest"], name="pages_by_canonical"),
        ]

    def __str__(self) -> str:
        return self.title or self.url


class Change(models.Model):
    """A page's change or removal. Once applied, `content` is the page as it was; until then, as it would be."""

    class Kind(models.TextChoices):
        CHANGED = "changed", _("Changed")
        REMOVED = "removed", _("Removed")

    class State(models.TextChoices):
        PENDING = "pending"
        HELD = "held"
        APPROVED = "approved"
        APPLIED = "applied"

    site = _owner("Site", "changes")
    crawl = _owner("Crawl", "changes")
    key = models.BigIntegerField()
    kind = models.CharField(max_length=10, choices=Kind)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    # The same for pages that would all get one text, or all lead to one page.
    group = models.BigIntegerField(default=0)
    at = models.DateTimeField(default=timezone.now)
    url = models.TextField()
    title = models.TextField(blank=True)
    reason = models.TextField(blank=True)
    content = models.BinaryField(default=b"")

    class Meta:
        indexes = [
            models.Index(fields=["site", "key"], name="changes_of_a_page"),
            models.Index(fields=["crawl", "key"], name="changes_of_a_crawl"),
            models.Index(fields=["state", "at"], name="changes_by_state"),
        ]

    def __str__(self) -> str:
        return f"{self.kind}: {self.url}"

    @property
    def is_restorable(self) -> bool:
        return (self.kind, self.state) == (self.Kind.REMOVED, self.State.APPLIED)


class Cell(NamedTuple):
    text: str
    problem: str


class Record(models.Model):
    site = _owner("Site", "records", verbose_name=_("site"))
    page_key = models.BigIntegerField(editable=False)
    key = models.BigIntegerField(editable=False)
    page_digest = models.BigIntegerField(editable=False)
    kind = models.CharField(_("kind"), max_length=50)
    first_seen = models.DateTimeField(_("first seen"))
    last_seen = models.DateTimeField(_("last seen"))
    url = models.TextField(_("URL"))
    # Empty fields are left out.
    values = models.JSONField(_("values"), default=dict)
    problems = models.JSONField(_("problems"), default=dict)
    # [field, value, until] for each value that was replaced.
    history = models.JSONField(_("earlier values"), default=list)
    # The values again, for filtering: JSON would have Chinese in escapes.
    text = models.TextField(blank=True, editable=False)

    class Meta:
        verbose_name, verbose_name_plural = _("record"), _("records")
        constraints = [models.UniqueConstraint(fields=["site", "page_key", "key"], name="one_record")]
        indexes = [
            models.Index(fields=["site", "kind"], name="records_by_kind"),
            models.Index(fields=["site", "page_digest"], name="records_by_digest"),
        ]

    def __str__(self) -> str:
        return f"{self.kind}: {self.text[:80]}"

    def cells(self, names: list[str]) -> list[Cell]:
        values = (self.values.get(name, "") for name in names)
        texts = ("; ".join(map(str, value)) if isinstance(value, list) else str(value) for value in values)
        return [Cell(text, self.problems.get(name, "")) for name, text in zip(names, texts, strict=True)]

    def earlier(self) -> list[tuple[str, Any, datetime]]:
        return [(name, value, datetime.fromisoformat(until)) for name, value, until in reversed(self.history)]


class Wait(models.Model):
    """A record waits for the second request that has this key."""

    crawl = models.ForeignKey(Crawl, models.CASCADE, related_name="waits")
    key = models.BigIntegerField(db_index=True)
    page_key = models.BigIntegerField()
    record_key = models.BigIntegerField()

    def __str__(self) -> str:
        return f"wait for {self.key}"


class ChangedPage(models.Model):
    """Tells the index to look at a page again, whether it was written or deleted."""

    page_id = models.BigIntegerField()
    # The live index has it, but one that is being rebuilt may not.
    applied = models.BooleanField(default=False, db_index=True)
    changed_at = models.DateTimeField(db_default=Now())

    def __str__(self) -> str:
        return f"page {self.page_id}"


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
