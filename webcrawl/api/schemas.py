"""What goes in and comes out."""

from datetime import date, datetime
from typing import Any, Literal, get_type_hints
from uuid import UUID

from ninja import Field, Schema
from pydantic import ConfigDict, create_model

from crawls.models import RecordChange, Site
from crawls.options import DEFAULTS, SPECS, Options
from crawls.reports import change_lists
from crawls.sites import audiences
from search.forms import DEFAULT_LIMIT, DERIVED_FILTERS, MAX_LIMIT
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
    next_new_only_at: datetime | None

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
    checks_links_of: int | None = Field(description="For a crawl that only checks links, the crawl that found them.")
    new_only: bool = Field(validation_alias="is_new_only")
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
    headline: str
    listing: bool = Field(description="Whether the page mostly points to others.")
    attachments: list[str] = Field(description="The URLs of the documents that its article links to.")

    @staticmethod
    def resolve_headline(page: Any) -> str:
        return str(page)


class SectionOut(Schema):
    heading: str
    anchor: str
    level: int = Field(description="From 1 to 6 for a heading, and 7 for a term that the page defines.")
    start: int = Field(description="Where in the article its heading starts, in characters.")


class WholePageOut(PageOut):
    html: str
    puredata: str
    article: str = Field(description="The page's own text.")
    sections: list[SectionOut]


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


class FieldChangeOut(Schema):
    field: str
    old: Any
    new: Any


class RecordChangeOut(ChangeOut):
    record_id: int
    record_kind: str
    fields: list[FieldChangeOut]

    @staticmethod
    def resolve_fields(change: RecordChange) -> list[dict[str, Any]]:
        return [each._asdict() for each in change_lists.changed_fields(change)]


class ExplanationOut(Schema):
    url: str
    outcome: str
    message: str
    site: str | None
    searchable: bool
    path: list[str]
    lacks: list[str]
    excluded: list[str] = Field(description="The words that the query excludes, and the page has.")
    filtered_by: list[str] = Field(description="The filters that hide it.")
    rank: int | None = Field(description="Its place among the results, from 1.")
    mends: list[dict[str, str]] = Field(description="What would bring it in: each has a label and a command.")


class _QueryIn(Schema):
    q: str = ""
    limit: int = Field(DEFAULT_LIMIT, ge=0, le=MAX_LIMIT)
    offset: int = Field(0, ge=0)


_FILTERS: dict[str, Any] = {name: (str, Field("", description=each.help)) for name, each in FILTERS.items()}
_FILTERS |= {name: (str, Field("", description=help_text)) for name, help_text in DERIVED_FILTERS.items()}
_FilteredQueryIn = create_model("FilteredQueryIn", __base__=_QueryIn, **_FILTERS)


_FiltersIn = create_model("FiltersIn", __base__=Schema, **_FILTERS)


class ExplainIn(_FiltersIn):  # type: ignore[valid-type,misc]
    fold: bool = False
    order: Literal["relevance", "date"] = "relevance"


class SearchIn(_FilteredQueryIn):  # type: ignore[valid-type,misc]
    """`SearchForm` checks the values."""

    order: Literal["relevance", "date"] = "relevance"
    fold: bool = Field(False, description="Fold near-copies and the pages that match only outside their articles.")
    prefix: bool = Field(False, description="Take the last word as unfinished, for search as you type.")
    correct: bool = Field(True, description="If false, a correction is only suggested, and its results are not given.")


class PageLinkOut(Schema):
    url: str
    title: str


class ResultOut(Schema):
    id: int
    url: str
    link: str = Field(description="The URL, with the anchor of the best section, or #page=N for a PDF.")
    title: str = Field(description="The page's headline.")
    snippet: str
    highlights: list[list[int]] = Field(description="Start and end of each match in the snippet, in characters.")
    partial: bool
    site: str
    language: str
    type: str
    date: date | None
    outside_article: bool = Field(description="Whether it has the query's words only outside its article.")
    attached_to: PageLinkOut | None = Field(description="For a document, the page that it hangs on.")
    copies: list[PageLinkOut] = Field(description="With fold, the first few near-copies under this result.")
    copy_count: int
    place: int = Field(description="Where in the page's article the link opens, in characters.")
    recognised: bool = Field(description="Whether some of its text was recognised from pictures.")
    download: str | None = Field(description="For a file in a folder or on FTP, the path on this server that gives it.")
    in_archive: bool = Field(description="Whether it is a file inside an archive, which attached_to then names.")
    section: str = Field(description="The heading of the section that the link opens. It is empty for a whole page.")
    pinned: bool = Field(description="Whether staff have put it first for this query.")


class SearchOut(Schema):
    total: int
    folded: int = Field(0, description="With fold, how many of the total are not results of their own.")
    results: list[ResultOut]
    filters: dict[str, list[dict[str, Any]]]
    suggestion: str = ""
    corrected: bool = Field(False, description="Whether these are the results of the suggestion. All are partial.")
    notice: str = ""
