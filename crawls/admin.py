"""Reviewing sites, crawls and visits. The pages' admin is in `search`, because its search box uses the index."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import ManyToManyField, Model, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from crawls import control
from crawls.engine import wake
from crawls.models import Crawl, Record, Site, Visit
from crawls.sites import audiences, edits, removal, saving
from crawls.sites.edits import Edit, Refused
from crawls.views.crawls import tell_differences
from crawls.web import urls
from crawls.wording import reasons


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
        listed = [str(obj) for obj in objs[:100]]
        counts = {str(self.opts.verbose_name_plural): len(objs)}
        missing_permissions: set[str] = set()
        protected: list[str] = []
        return listed, counts, missing_permissions, protected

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
            crawl, _is_new = control.start(site)
            wake.crawl(crawl.pk)
            link = format_html('<a href="{}">{}</a>', crawl.get_absolute_url(), site)
            self.message_user(request, format_html(str(_("Crawling {}.")), link))


class SiteForm(forms.ModelForm):  # type: ignore[type-arg]
    """It only works out an edit, which `saving.apply` then saves as it does every other."""

    user: Any = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.edit = Edit()
        for field in self.fields.values():
            # A form that was opened long ago must not undo what others have saved since.
            field.show_hidden_initial = True

    def clean(self) -> None:
        if self.errors:
            return
        data = self.cleaned_data
        name = data["name"] if "name" in self.changed_data else None
        audience = None
        try:
            if {"access", "groups"} & set(self.changed_data):
                groups = [group.name for group in data["groups"]]
                audience = audiences.chosen(data["access"], groups, self.changed_data)
            self.edit = Edit(name=name, audience=audience)
            edits.plan(self.instance, self.edit, self.user)
        except ValueError as error:
            self.add_error(error.key if isinstance(error, Refused) else "groups", str(error))


@admin.register(Site)
class SiteAdmin(CrawlAgainAdmin):
    form = SiteForm
    list_display = ("name", "access", "created_at")
    list_filter = ("access",)
    search_fields = ("name",)
    fields = ("name", "access", "groups", "start_urls", "saved_options", "private_servers", "created_at")
    readonly_fields = ("start_urls", "saved_options", "private_servers", "created_at")
    formfield_overrides = {ManyToManyField: {"widget": forms.CheckboxSelectMultiple}}
    has_change_permission = admin.ModelAdmin.has_change_permission

    def get_queryset(self, request: HttpRequest) -> QuerySet[Site]:
        return Site.objects.visible_to(request.user)

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        # Django makes a new class for each request.
        form: Any = super().get_form(request, obj, change, **kwargs)
        form.user = request.user
        return form

    def save_model(self, request: HttpRequest, obj: Site, form: SiteForm, change: bool) -> None:
        tell_differences(request, saving.apply(obj, form.edit, request.user))

    def save_related(self, request: HttpRequest, form: SiteForm, formsets: Any, change: bool) -> None:
        """The groups are saved with the site."""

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

    @admin.display(description=_("Pages"))
    def stored(self, crawl: Crawl) -> int:
        return crawl.stored

    @admin.display(description=_("Queued"))
    def queued(self, crawl: Crawl) -> int:
        return crawl.queued

    @admin.display(description=_("Failed"))
    def failed(self, crawl: Crawl) -> int:
        return crawl.failed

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
        return str(reasons.worded(visit.reason))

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
