"""What a user saved, and each run over it."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any
from uuid import uuid4

from django.contrib.auth.models import Group
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from crawls.models import vault
from crawls.models.reason_codes import ReasonCodeField
from crawls.options import Options
from crawls.web import urls
from crawls.web.outcomes import FAILURES, PAGES
from crawls.wording import labels


class SiteQuerySet(models.QuerySet["Site"]):
    def live(self) -> "SiteQuerySet":
        return self.filter(deleting=False)

    def named(self, name: str) -> "SiteQuerySet":
        """The one site that has this number, else this name, else this address."""
        name = " ".join(name.encode(errors="replace").decode().split())
        ways = [self.filter(pk=int(name))] if name.isdecimal() and len(name) < 18 else []
        ways += [self.called(name), self.called(name.rpartition("//")[2].removesuffix("/"))]
        with suppress(ValueError):
            ways.append(self.at([urls.start_url(name)]))
        for way in ways:
            if pk := way.values_list("pk", flat=True).first():
                return self.filter(pk=pk)
        return self.none()

    def called(self, name: str) -> "SiteQuerySet":
        """Whatever the case. MySQL's unique index also takes é for e, and so does its test for equality."""
        return self.filter(Q(name=name) | Q(name__iexact=name))

    def at(self, start_urls: Sequence[str]) -> "SiteQuerySet":
        """With just these start URLs. The oldest is first, so that a second one never takes an address over."""
        return self.filter(key=Site.key_of(start_urls)).order_by("pk")

    def lock(self, pk: int) -> "Site | None":
        """Whatever edits a site, or writes its pages, records or changes, takes this lock before any other."""
        return self.select_for_update().filter(pk=pk).first()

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

    COMMAND_LINE = 0

    # What exports and site files know it by, in any installation.
    uuid = models.UUIDField(default=uuid4, unique=True, editable=False)
    name = models.CharField(_("name"), max_length=200, unique=True)
    # A hash of the start URLs. A site that is being deleted gives it up, so that they can be used again at once.
    key = models.BigIntegerField(null=True, db_index=True, editable=False)
    start_urls = models.JSONField(_("start URLs"))
    saved_options = models.JSONField(_("options"), default=dict)
    secrets = models.TextField(blank=True, editable=False)
    # The ids of the users who ever gave it credentials. The pages that those opened outlast them, so this does too.
    keyholders = models.JSONField(default=list, editable=False)
    private_servers = models.JSONField(_("permitted private servers"), default=list)
    access = models.CharField(_("who may search it"), max_length=10, choices=Access, default=Access.USERS)
    groups = models.ManyToManyField(Group, blank=True, verbose_name=_("groups"))
    deleting = models.BooleanField(default=False, editable=False)
    next_run_at = models.DateTimeField(_("next crawl"), null=True, db_index=True, editable=False)
    next_new_only_at = models.DateTimeField(_("next look for new pages"), null=True, db_index=True, editable=False)
    # When its first whole crawl finished, since it last had all new start URLs. Only what came later is news.
    first_crawled_at = models.DateTimeField(null=True, editable=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    objects = SiteQuerySet.as_manager()

    class Meta:
        verbose_name, verbose_name_plural = _("site"), _("sites")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("site", args=[self.pk])

    @staticmethod
    def key_of(start_urls: Sequence[str]) -> int:
        return urls.digest("\n".join(sorted({urls.canonical(url) for url in start_urls})))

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
    # The site's `key` when this crawl began. Its visits mean nothing once the site has other start URLs.
    site_key = models.BigIntegerField(null=True, editable=False)
    # Where the start URLs redirected to, when that was outside their scope.
    moved_to = models.JSONField(default=list)
    message = models.TextField(_("message"), blank=True)
    message_code = ReasonCodeField(of="message")
    counts = models.JSONField(_("visits by outcome"), default=dict)
    depths = models.JSONField(_("pages by depth"), default=dict)
    rendered = models.PositiveIntegerField(_("pages rendered"), default=0, db_default=0)
    # Why some of its changes wait for the user.
    held = models.TextField(_("held"), blank=True)
    held_code = ReasonCodeField(of="held")
    # The `seq` of the last visit when its changes were last decided. A retry decides again, for later visits.
    decided_seq = models.BigIntegerField(default=0, editable=False)
    # It does not see the whole site. Unless it looks for new pages, it fetches single ones and follows no link.
    is_partial = models.BooleanField(default=False, editable=False)
    is_new_only = models.BooleanField(default=False, db_default=False, editable=False)
    # If it only checks the links that another crawl did not follow, that crawl's id.
    checks_links_of = models.BigIntegerField(null=True, editable=False)
    # It looked for new pages, and found nothing.
    is_idle = models.BooleanField(default=False, db_default=False, editable=False)
    # A schedule started it, so nobody is looking on.
    is_scheduled = models.BooleanField(default=False, db_default=False, editable=False)
    # The id of the last page that was looked at because no link had led to it.
    checked_to = models.BigIntegerField(default=0, editable=False)
    # An old crawl loses its visits, and keeps its counts.
    pruning = models.CharField(max_length=4, blank=True, editable=False, db_index=True)
    walks = models.JSONField(default=list, editable=False)
    last_seq = models.BigIntegerField(default=0)
    cookies = models.TextField(blank=True, editable=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    retried_at = models.DateTimeField(null=True, editable=False)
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
        """The credentials are always the site's, so the page that they are sent to must be too."""
        sign_in_page = {"login_url": self.site.saved_options.get("login_url", "")}
        return self.site.options(self.saved_options | sign_in_page)

    @property
    def began_at(self) -> datetime:
        """What was first seen since then is this crawl's own, and can be written again without staging."""
        return self.retried_at or self.created_at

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
