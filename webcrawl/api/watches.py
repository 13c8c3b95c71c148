"""The endpoints of a user's own watches. They go through the same form as the screen."""

from datetime import datetime
from typing import Any, Literal

from django.db.models import QuerySet
from django.forms.models import model_to_dict
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Schema, Status
from ninja.errors import HttpError
from ninja.pagination import paginate
from pydantic import ConfigDict

from crawls.models import Page, Site
from watches import channels, forms, steering
from watches.models import Report, Watch
from watches.views.watches import failures_of, own_watches, problems_of
from webcrawl.api.base import Id, Paged, answers, api, must_sign_in

# The form's names for some keys.
_FIELDS = {"changes": "tells_of_changes", "problems": "tells_of_problems"}


class WatchPatch(Schema):
    """What is not given stays as it is."""

    model_config = ConfigDict(extra="forbid")

    query: str = Field("", description="A search. For records, words that they must have.")
    filters: dict[str, str] = Field({}, description="The search's filters but the site, by their names.")
    notify: list[str] = Field([], description="Apprise URLs or email addresses. They replace the present ones.")
    name: str = ""
    frequency: Literal["crawl", "daily", "weekly"] = "crawl"
    language: Literal["en", "zh-hans"] = Field("en", description="Of the messages. Unless given, that of the request.")
    condition: Literal["any", "new", "changed", "below", "above"] = Field("any", description="For records.")
    field: str = ""
    number: float | None = None
    changes: bool = Field(True, description="With a site, whether to tell of its articles.")
    problems: bool = Field(False, description="With a site, whether to tell of its scheduled crawls' problems.")
    paused: bool = False


class WatchIn(WatchPatch):
    """It needs a query, a site or a page. With nothing to notify, its messages are only shown on its screen."""

    site: int | str | None = Field(None, description="A site's number or name.")
    page: Id | None = Field(None, description="A page's id, to watch only that.")
    records: str = Field("", description="With a site, the kind of records to watch.")


class WatchOut(Schema):
    id: int
    name: str
    query: str
    filters: dict[str, str]
    site: int | None = Field(validation_alias="site_id")
    page_url: str
    records: str = Field(validation_alias="record_kind")
    condition: str
    field: str
    number: float | None
    changes: bool = Field(validation_alias="tells_of_changes")
    problems: bool = Field(validation_alias="tells_of_problems")
    frequency: str
    language: str
    paused: bool = Field(validation_alias="is_paused")
    notify: list[str] = Field(description="What its channels are called. Their addresses are never shown.")
    errors: list[str] = Field(description="Why it may not be reaching you.")
    created_at: datetime

    @staticmethod
    def resolve_notify(watch: Watch) -> list[str]:
        return [channel.label for channel in channels.of(watch)]

    @staticmethod
    def resolve_errors(watch: Watch) -> list[str]:
        return problems_of(watch)


class ReportOut(Schema):
    id: int
    test: bool = Field(validation_alias="is_test")
    size: int = Field(description="How many pages, records or crawls it tells of.")
    created_at: datetime
    sent_at: datetime | None
    due_at: datetime | None = Field(description="When it is sent or tried again. It is null once that is over.")
    errors: list[str]

    @staticmethod
    def resolve_errors(report: Report) -> list[str]:
        return failures_of(report)


def _own(request: HttpRequest) -> QuerySet[Watch]:
    must_sign_in(request)
    return own_watches(request)


@api.get("/watches", response=answers(list[WatchOut]))
@paginate(Paged)
def list_watches(request: HttpRequest) -> Any:
    """List your watches, newest first."""
    return _own(request)


@api.post("/watches", response=answers(WatchOut))
def make_watch(request: HttpRequest, given: WatchIn) -> Any:
    """Watch a search, a site, a page or a site's records."""
    visible = Site.objects.visible_to(request.user)
    site = None if given.site is None else get_object_or_404(visible.named(str(given.site)))
    page = None if given.page is None else get_object_or_404(Page, pk=given.page, site__in=visible)
    if given.records and (page or not site or not forms.has_record_kind(site, given.records)):
        raise HttpError(400, "records: Give a site that has this kind of records, and no page.")
    values = given.model_dump(exclude_unset=True, exclude={"site", "page", "records"})
    return _save(forms.draft(request, site, page, given.records), values)


@api.get("/watches/{id}", response=answers(WatchOut))
def get_watch(request: HttpRequest, id: Id) -> Any:
    """Get a watch."""
    return get_object_or_404(_own(request), pk=id)


@api.patch("/watches/{id}", response=answers(WatchOut))
def edit_watch(request: HttpRequest, id: Id, given: WatchPatch) -> Any:
    """Edit, pause or resume a watch."""
    return _save(get_object_or_404(_own(request), pk=id), given.model_dump(exclude_unset=True))


@api.delete("/watches/{id}", response=answers(None, 204))
def delete_watch(request: HttpRequest, id: Id) -> Any:
    """Delete a watch."""
    get_object_or_404(_own(request), pk=id).delete()
    return Status(204, None)


@api.post("/watches/{id}/test", response=answers(ReportOut))
def test_watch(request: HttpRequest, id: Id) -> Any:
    """Send a test message. The watch's reports say how that went."""
    try:
        return steering.test(get_object_or_404(_own(request), pk=id))
    except ValueError as error:
        raise HttpError(429, str(error)) from None


@api.get("/watches/{id}/reports", response=answers(list[ReportOut]))
@paginate(Paged)
def list_reports(request: HttpRequest, id: Id) -> Any:
    """List what a watch has sent or is to send, newest first."""
    return get_object_or_404(_own(request), pk=id).reports.defer("news_ids").order_by("-pk")


def _save(watch: Watch, given: dict[str, Any]) -> Watch:
    is_paused = given.pop("paused", watch.is_paused)
    watch.filters = {name: value for name, value in given.pop("filters", watch.filters).items() if value}
    if watch.filters and (watch.filters.keys() - set(forms.FILTER_NAMES) or watch.record_kind or watch.page_url):
        raise HttpError(400, f"filters: Only a search has any, and they are {', '.join(forms.FILTER_NAMES)}.")
    present = model_to_dict(watch)
    if "notify" in given:
        given["notify"] = "\n".join(given["notify"])
    else:
        present["kept"] = [channel.id for channel in channels.of(watch)]
    form = forms.WatchForm(watch, present | {_FIELDS.get(key, key): value for key, value in given.items()})
    for key, value in given.items():
        name = _FIELDS.get(key, key)
        if name not in form.fields and value != present[name]:
            raise HttpError(400, f"{key}: This watch cannot have it.")
    if not form.is_valid():
        keys = {name: key for key, name in _FIELDS.items()}
        said = (
            f"{keys.get(name, name)}: {errors[0]}".removeprefix("__all__: ") for name, errors in form.errors.items()
        )
        raise HttpError(400, " ".join(said))
    steering.set_paused(form.save(), is_paused)
    return watch
