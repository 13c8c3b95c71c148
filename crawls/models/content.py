"""What crawls have stored."""

from datetime import datetime
from typing import Any, NamedTuple

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from crawls.models.fields import ExactJSONField
from crawls.models.keys import owner
from crawls.models.reason_codes import ReasonCodeField
from crawls.models.sites import Crawl
from crawls.web.types import Article


class Page(models.Model):
    site = owner("Site", "pages", verbose_name=_("site"))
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
    # Where in the text each page of a PDF starts.
    leaves = models.JSONField(default=list, editable=False)
    carried = models.JSONField(null=True, editable=False)
    # See crawls.web.types.Memo.
    etag = models.CharField(max_length=200, blank=True, editable=False)
    last_modified = models.CharField(max_length=60, blank=True, editable=False)
    reading_key = models.BigIntegerField(default=0, editable=False)
    memo = models.BinaryField(default=b"")
    # The large columns come last: SQLite reads a row from its start, as far as it must.
    headings = models.TextField(_("headings"), blank=True)
    menus = models.JSONField(default=list, editable=False)
    puredata = models.TextField(_("text"), blank=True)
    html = models.TextField(_("HTML source"), blank=True)

    # These are derived from the columns above. See crawls.web.types.Article.
    headline = models.TextField(_("headline"), blank=True)
    listing = models.BooleanField(_("listing"), default=False)
    # For a document, the key of the page that it hangs on.
    parent_key = models.BigIntegerField(null=True, editable=False)
    article_digest = models.BigIntegerField(default=0, editable=False)
    # It is 0 until the article has been looked for.
    article_recipe = models.BigIntegerField(default=0, editable=False)
    template_digest = models.BigIntegerField(default=0, editable=False)
    attachments = models.JSONField(_("attachments"), default=list)
    sections = models.JSONField(_("sections"), default=list)
    run_together = models.TextField(blank=True, editable=False)
    article = models.TextField(_("article"), blank=True)

    # The keys of the scans whose text belongs to it, and whether some of that is still to come.
    scans = models.JSONField(null=True, editable=False)
    awaits_scans = models.BooleanField(default=False, db_default=False, editable=False)
    # The part of `puredata` and `article` that was recognised from pictures.
    recognised = models.TextField(_("recognised text"), blank=True)

    BODIES = ("memo", "headings", "menus", "puredata", "html", "sections", "run_together", "article", "recognised")

    class Meta:
        verbose_name, verbose_name_plural = _("page"), _("pages")
        constraints = [models.UniqueConstraint(fields=["site", "key"], name="one_page")]
        indexes = [
            models.Index(fields=["site", "id"], name="pages_in_order"),
            models.Index(fields=["site", "digest"], name="pages_by_digest"),
            models.Index(fields=["site", "canonical_digest"], name="pages_by_canonical"),
            models.Index(fields=["site", "article_recipe"], name="pages_by_recipe"),
            models.Index(fields=["awaits_scans", "site"], name="pages_awaiting_scans"),
        ]

    def __str__(self) -> str:
        return self.headline or self.title or self.url

    @staticmethod
    def columns_of(article: Article) -> dict[str, Any]:
        return {
            "headline": article.headline,
            "article": article.text,
            "sections": article.sections,
            "attachments": article.attachments,
            "listing": article.listing,
            "published": article.published,
            "run_together": article.run_together,
            "article_digest": article.digest,
            "article_recipe": article.recipe,
            "template_digest": article.template_digest,
        }


class Change(models.Model):
    """A page's change or removal. Once applied, `content` is the page as it was; until then, as it would be."""

    class Kind(models.TextChoices):
        CHANGED = "changed", _("Changed")
        REMOVED = "removed", _("Removed")
        # Only while it waits. A new page or record that is not in doubt is stored at once.
        NEW = "new", _("New")

    class State(models.TextChoices):
        PENDING = "pending"
        HELD = "held"
        APPROVED = "approved"
        APPLIED = "applied"

    UNAPPLIED = (State.PENDING, State.HELD, State.APPROVED)

    site = owner("Site", "changes")
    crawl = owner("Crawl", "changes")
    key = models.BigIntegerField()
    kind = models.CharField(max_length=10, choices=Kind)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    # The same for pages that would all get one text, or all lead to one page.
    group = models.BigIntegerField(default=0)
    # The same for pages whose new texts differ in their numbers alone. See crawls.web.compare.likeness.
    likeness = models.BigIntegerField(default=0)
    # Of the content that would be replaced, less its menus.
    digest_before = models.BigIntegerField(default=0)
    # The same for pages that would each lose much text, and gain the same lines in its place.
    gain = models.BigIntegerField(default=0)
    # Half of that content or more would go.
    is_rewrite = models.BooleanField(default=False)
    # As in Page: of the page as it would be, or of the one that would be removed.
    digest = models.BigIntegerField(default=0)
    canonical_digest = models.BigIntegerField(default=0)
    at = models.DateTimeField(default=timezone.now)
    url = models.TextField()
    title = models.TextField(blank=True)
    reason = models.TextField(blank=True)
    reason_code = ReasonCodeField(of="reason")
    content = models.BinaryField(default=b"")

    class Meta:
        indexes = [
            models.Index(fields=["site", "key"], name="changes_of_a_page"),
            models.Index(fields=["crawl", "key"], name="changes_of_a_crawl"),
            models.Index(fields=["state", "at"], name="changes_by_state"),
            models.Index(fields=["crawl", "state", "digest"], name="changes_by_digest"),
            models.Index(fields=["crawl", "state", "canonical_digest"], name="changes_by_canonical"),
            models.Index(fields=["crawl", "state", "key"], name="changes_staged_by_a_crawl"),
            models.Index(fields=["site", "state", "key"], name="changes_staged_for_a_page"),
        ]

    def __str__(self) -> str:
        return f"{self.kind}: {self.url}"

    @property
    def is_restorable(self) -> bool:
        return self.state == self.State.APPLIED


class Cell(NamedTuple):
    text: str
    problem: str


class Record(models.Model):
    site = owner("Site", "records", verbose_name=_("site"))
    # The page on which it was last seen.
    page_key = models.BigIntegerField(editable=False)
    # See crawls.web.scrape.record_keys.
    key = models.BigIntegerField(editable=False)
    page_digest = models.BigIntegerField(editable=False)
    kind = models.CharField(_("kind"), max_length=50)
    first_seen = models.DateTimeField(_("first seen"))
    last_seen = models.DateTimeField(_("last seen"))
    url = models.TextField(_("URL"))
    # Empty fields are left out.
    values = ExactJSONField(_("values"), default=dict)
    problems = models.JSONField(_("problems"), default=dict)
    problems_code = ReasonCodeField(of="problems")
    # [field, value, until] for each value that was replaced.
    history = ExactJSONField(_("earlier values"), default=list)
    # The values again, for filtering: JSON would have Chinese in escapes.
    text = models.TextField(blank=True, editable=False)

    class Meta:
        verbose_name, verbose_name_plural = _("record"), _("records")
        indexes = [
            models.Index(fields=["site", "id"], name="records_in_order"),
            models.Index(fields=["site", "key"], name="records_by_key"),
            models.Index(fields=["site", "page_key"], name="records_by_page"),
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
