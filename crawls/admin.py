"""Reviewing sites, crawls and visits. The pages' admin is in `search`, because its search box uses the index."""

from collections.abc import Iterable
from typing import Any

from django.contrib import admin
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from crawls import control, reasons, removal, wake
from crawls.models import Crawl, Record, Site, Visit
from crawls.web import urls


class ReviewAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """For rows that crawls make, of which there may be millions."""

    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    list_per_page = 50
    ordering = ("-pk",)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def get_deleted_objects(
        self, objs: Any, request: HttpRequest
    ) -> tuple[list[Any], dict[str, int], set[str], list[str]]:
        """Django's own would load everything that hangs on these rows."""
        return [str(obj) for obj in objs[:100]], {str(self.opts.verbose_name_plural): len(objs)}, set(), []

    def delete_model(self, request: HttpRequest, obj: Model) -> None:
        self.delete_queryset(request, self.get_queryset(request).filter(pk=obj.pk))


class SiteFilter(admin.RelatedFieldListFilter):
    """Lists only the sites that this user may see."""

    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> list[Any]:
        return list(Site.objects.visible_to(request.user).order_by("name").values_list("pk", "name"))

    def has_output(self) -> bool:
        return True


class CrawlAgainAdmin(ReviewAdmin):
    actions = ("crawl_again",)

    def sites_of(self, queryset: QuerySet[Any]) -> Iterable[Site]:
        return Site.objects.filter(pk__in=set(queryset.values_list("site", flat=True)))

    def has_crawl_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("crawls.add_crawl")

    @admin.action(description=_("Crawl the site again"), permissions=["crawl"])
    def crawl_again(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        for site in self.sites_of(queryset):
            crawl = control.start(site)[0]
            wake.crawl(crawl.pk)
            link = format_html('<a href="{}">{}</a>', crawl.get_absolute_url(), site)
            self.message_user(request, format_html(str(_("Crawling {}.")), link))


@admin.register(Site)
class SiteAdmin(CrawlAgainAdmin):
    list_display = ("name", "access", "created_at")
    list_filter = ("access",)
    search_fields = ("name",)
    fields = ("name", "access", "groups", "start_urls", "saved_options", "private_servers", "created_at")
    readonly_fields = ("start_urls", "saved_options", "private_servers", "created_at")
    filter_horizontal = ("groups",)
    has_change_permission = admin.ModelAdmin.has_change_permission

    def get_queryset(self, request: HttpRequest) -> QuerySet[Site]:
        return Site.objects.visible_to(request.user)

    def sites_of(self, queryset: QuerySet[Site]) -> Iterable[Site]:
        return queryset

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Site]) -> None:
        for site in queryset:
            removal.delete_site(site)


@admin.register(Crawl)
class CrawlAdmin(CrawlAgainAdmin):
    list_display = ("__str__", "site", "state", "stored", "queued", "failed", "started_at", "finished_at")
    list_filter = ("state", ("site", SiteFilter))
    list_select_related = ("site",)
    search_fields = ("site__name",)
    fields = ("site", "state", "message", "saved_options", "counts", "depths", "started_at", "finished_at")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Crawl]:
        return Crawl.objects.visible_to(request.user)

    stored = admin.display(description=_("Pages"))(lambda self, crawl: crawl.stored)
    queued = admin.display(description=_("Queued"))(lambda self, crawl: crawl.queued)
    failed = admin.display(description=_("Failed"))(lambda self, crawl: crawl.failed)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Crawl]) -> None:
        for crawl in queryset:
            removal.delete_crawl(crawl)


class CrawlFilter(SiteFilter):
    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> list[Any]:
        newest = Crawl.objects.visible_to(request.user).order_by("-pk").values_list("pk", "site__name")[:30]
        return [(pk, f"#{pk} {name}") for pk, name in newest]


@admin.register(Visit)
class VisitAdmin(ReviewAdmin):
    list_display = ("address", "outcome", "status", "depth", "why", "crawl")
    list_filter = (("crawl", CrawlFilter), "outcome")
    list_select_related = ()
    sortable_by = ()
    search_fields = ("url",)
    fields = ("url", "crawl", "outcome", "why", "status", "attempts", "depth", "referrer")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Visit]:
        visible = Crawl.objects.visible_to(request.user).values_list("pk", flat=True)
        hidden = list(Crawl.objects.exclude(pk__in=visible).values_list("pk", flat=True))
        return Visit.objects.exclude(crawl__in=hidden).prefetch_related("crawl")

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        # A crawl's counters and depths stand on its visits, so they go only with the crawl.
        return False

    @admin.display(description=_("reason"))
    def why(self, visit: Visit) -> str:
        return reasons.translated(visit.reason)

    @admin.display(description=_("URL"))
    def address(self, visit: Visit) -> str:
        return urls.readable(visit.url)[:150]


@admin.register(Record)
class RecordAdmin(ReviewAdmin):
    list_display = ("__str__", "site", "url", "last_seen")
    list_filter = (("site", SiteFilter),)
    sortable_by = ()
    search_fields = ("text", "=kind")
    fields = ("site", "kind", "url", "values", "problems", "first_seen", "last_seen", "history")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Record]:
        return Record.objects.filter(site__in=Site.objects.visible_to(request.user))
