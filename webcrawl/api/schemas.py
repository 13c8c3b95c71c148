"""What goes in and comes out."""

from datetime import date, datetime
from typing import Any, Literal, get_type_hints
from uuid import UUID

from ninja import Field, Schema
from pydantic import ConfigDict, create_model

from crawls.models import Site
from crawls.options import DEFAULTS, SPECS, Options
from crawls.sites import audiences
from search.forms import DEFAULT_LIMIT, MAX_LIMIT
from search.query.filters import FILTERS

_TYPES = get_type_hints(Options) | {"depth": int | Literal["all"] | None}
_OPTIONS: dict[str, Any] = {
    name: (_TYPES[name], Field(getattr(DEFAULTS, name), description=str(spec.field.help_text)))
    for name, spec in SPECS.items()
}
OptionsIn = create_model("OptionsIn", __config__=ConfigDict(extra="forbid"), **_OPTIONS)
_PATCHED: dict[str, Any] = {name: (kind | None, field) for name, (kind, field) in _OPTIONS.items()}
OptionsPatch = create_model("OptionsPatch", __config__=ConfigDict(extra="forbid"), **_PATCHED)


class SiteIn(Schema):
    model_config = ConfigDict(extra="forbid")

    start_urls: list[str] = Field(min_length=1)
    name: str | None = None
    access: Literal["public", "users", "groups"] | None = None
    groups: list[str] = []
    options: OptionsIn = OptionsIn()  # type: ignore[valid-type]


class SitePatch(Schema):
    """What is not given stays as it is."""

    model_config = ConfigDict(extra="forbid")

    start_urls: list[str] | None = Field(None, min_length=1)
    name: str | None = None
    access: Literal["public", "users", "groups"] | None = None
    groups: list[str] | None = None
    options: OptionsPatch | None = None  # type: ignore[valid-type]


class SiteOut(Schema):
    id: int
    uuid: UUID
    name: str
    start_urls: list[str]
    access: str
    groups: list[str]
    options: dict[str, Any] = Field(validation_alias="saved_options")
    next_run_at: datetime | None

    @staticmethod
    def resolve_groups(site: Site) -> list[str]:
        return sorted(audiences.of(site).groups)


class SavedSiteOut(SiteOut):
    changed: list[str] = Field(description="The keys and options that this request changed in a site that existed.")


class CrawlOut(Schema):
    id: int
    site_id: int
    state: str
    message: str
    held: str
    stored: int
    queued: int
    failed: int
    counts: dict[str, int]
    depths: dict[str, int]
    started_at: datetime | None
    finished_at: datetime | None


class VisitOut(Schema):
    url: str
    depth: int
    outcome: str
    reason: str
    status: int | None
    referrer: str


class PageOut(Schema):
    id: int
    site_id: int
    url: str
    title: str
    depth: int
    language: str
    media_type: str
    published: date | None
    changed_at: datetime


class WholePageOut(PageOut):
    html: str
    puredata: str


class RecordOut(Schema):
    id: int
    kind: str
    url: str
    values: dict[str, Any]
    problems: dict[str, str]
    history: list[list[Any]]
    first_seen: datetime
    last_seen: datetime


class ChangeOut(Schema):
    id: int
    kind: str
    state: str
    url: str
    title: str
    reason: str
    at: datetime


class ExplanationOut(Schema):
    url: str
    outcome: str
    message: str
    site: str | None
    searchable: bool
    path: list[str]
    lacks: list[str]


class _QueryIn(Schema):
    q: str = ""
    limit: int = Field(DEFAULT_LIMIT, ge=0, le=MAX_LIMIT)
    offset: int = Field(0, ge=0)


_FILTERS: dict[str, Any] = {name: (str, Field("", description=each.help)) for name, each in FILTERS.items()}
_FilteredQueryIn = create_model("FilteredQueryIn", __base__=_QueryIn, **_FILTERS)


class SearchIn(_FilteredQueryIn):  # type: ignore[valid-type,misc]
    """`SearchForm` checks the values."""

    order: Literal["relevance", "date"] = "relevance"


class ResultOut(Schema):
    id: int
    url: str
    link: str = Field(description="The URL, with #page=N for a PDF.")
    title: str
    snippet: str
    highlights: list[list[int]] = Field(description="Start and end of each match in the snippet, in characters.")
    partial: bool
    site: str
    language: str
    type: str
    date: date | None


class SearchOut(Schema):
    total: int
    results: list[ResultOut]
    filters: dict[str, list[dict[str, Any]]]
    suggestion: str = ""
    notice: str = ""
