"""What a user saved, and each run over it."""

from typing import Any

from django.contrib.auth.models import Group
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from crawls import labels, vault
from crawls.options import Options
from crawls.web.outcomes import FAILURES, PAGES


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
