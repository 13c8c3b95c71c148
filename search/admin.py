"""Reviewing stored pages."""

from typing import Any

from django.contrib import admin
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from crawls.admin import CrawlAgainAdmin, SiteFilter
from crawls.changes.applying import delete_pages
from crawls.database import chunks
from crawls.engine import wake
from crawls.models import Page, Site
from crawls.web import file_types, urls
from search.backends import configured
from search.backends.base import Elsewhere
from search.query import cost, syntax
from search.query.filters import Filters

MOST_FOUND = 10_000


class TypeFilter(admin.SimpleListFilter):
    """Django's own would read every page to list the choices."""

    title = _("type")
    parameter_name = "media_type"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return list(file_types.NAMES.items())

    def queryset(self, request: HttpRequest, queryset: QuerySet[Page]) -> QuerySet[Page]:
        return queryset.filter(media_type=self.value()) if self.value() else queryset


@admin.register(Page)
class PageAdmin(CrawlAgainAdmin):
    list_display = ("__str__", "address", "site", "depth", "language", "published", "changed_at")
    list_filter = (("site", SiteFilter), TypeFilter)
    list_select_related = ()
    sortable_by = ()
    search_fields = ("title",)
    search_help_text = _("Searches the index, with the same syntax as the search page.")
    fields = (
        "url",
        "headline",
        "title",
        "site",
        "depth",
        "language",
        "media_type",
        "published",
        "changed_at",
        "listing",
        "attachments",
        "own_text",
        "text",
        "source",
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Page]:
        hidden = list(Site.objects.exclude(pk__in=Site.objects.visible_to(request.user)).values_list("pk", flat=True))
        return Page.objects.exclude(site__in=hidden).defer(*Page.BODIES).prefetch_related("site")

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Page], term: str
    ) -> tuple[QuerySet[Page], bool]:
        if not term.strip():
            return queryset, False
        query = syntax.parse(term[: syntax.MAX_CHARS])
        sites = list(Site.objects.visible_to(request.user).values_list("pk", flat=True))
        try:
            # By date, because that is cheaper than ranking, and the list has an order of its own.
            hits = configured.backend().find(query, sites, Filters(), by_date=True, start=0, end=MOST_FOUND)
        except (Elsewhere, cost.Refused) as error:
            self.message_user(request, str(error), "warning")
            return queryset.none(), False
        if hits.whole > MOST_FOUND:
            self.message_user(
                request, _("Only %(limit)d of the matches are listed.") % {"limit": MOST_FOUND}, "warning"
            )
        return queryset.filter(pk__in=hits.ids[: hits.whole]), False

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Page]) -> None:
        for chunk in chunks(list(queryset.values_list("pk", flat=True))):
            with transaction.atomic():
                delete_pages(chunk)
        transaction.on_commit(wake.indexer)

    @admin.display(description=_("URL"))
    def address(self, page: Page) -> str:
        return urls.readable(page.url)[:120]

    @admin.display(description=_("Article"))
    def own_text(self, page: Page) -> str:
        return _text_box(_("Article"), page.article)

    @admin.display(description=_("Text"))
    def text(self, page: Page) -> str:
        return _text_box(_("Text"), page.puredata)

    @admin.display(description=_("HTML source"))
    def source(self, page: Page) -> str:
        return _text_box(_("HTML source"), page.html)


def _text_box(label: Any, text: str) -> str:
    return format_html(
        '<textarea readonly rows="20" class="vLargeTextField" aria-label="{}">{}</textarea>', label, text
    )
