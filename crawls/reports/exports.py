"""Pages and records as flat rows. In JSONL, a row also has what `import` needs to make its site again."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.db.models import Exists, OuterRef, QuerySet

from crawls.database import by_key
from crawls.models import Page, Record, Site
from crawls.reports.tables import Row
from crawls.sites import audiences, edits

_PAGE_FIELDS = (
    "url",
    "title",
    "depth",
    "description",
    "language",
    "media_type",
    "published",
    "changed_at",
    "headings",
    "leaves",
    "html",
    "puredata",
    "headline",
    "article",
    "sections",
    "attachments",
    "listing",
    "recognised",
)
PAGE_COLUMNS = ("site", *_PAGE_FIELDS)
_RECORD_FIELDS = ("kind", "key", "url", "values", "problems", "history", "first_seen", "last_seen")
# A field's name starts with a letter, so these can never clash with one.
_COLUMNS_ABOUT_RECORD = ("_site", "_record", "_url", "_first_seen", "_last_seen", "_problems")
_PAGES_AT_ONCE = 20
_ANYONE = AnonymousUser()

# The names of fields in their order, each with no value.
_EmptyFields = dict[str, None]


def pages(sites: Iterable[Site], user: Any = _ANYONE) -> Iterator[Row]:
    """`user` is who gets the export, or None for the command line."""
    for site in sites:
        about_site = _about_site(site, user, "")
        stored = by_key(Page.objects.filter(site=site), "key", *_PAGE_FIELDS, step=_PAGES_AT_ONCE)
        while batch := list(islice(stored, _PAGES_AT_ONCE)):
            records_by_page = _records_by_page(site, [page["key"] for page in batch])
            for page in batch:
                page_key = page.pop("key")
                row = {"site": site.name} | page | next(about_site)
                if page_key in records_by_page:
                    row["records"] = records_by_page[page_key]
                yield row


def _records_by_page(site: Site, page_keys: list[int]) -> dict[int, list[Row]]:
    on_page = defaultdict(list)
    rows = site.records.filter(page_key__in=page_keys).values("pk", "page_key", *_RECORD_FIELDS)
    for row in sorted(rows, key=lambda row: row["pk"]):
        on_page[row["page_key"]].append(_exported_record(dict(row)))
    return on_page


def _exported_record(row: Row) -> Row:
    # As text, because many readers of JSON would round a number of 19 digits.
    return {name: row[name] for name in _RECORD_FIELDS} | {"key": str(row["key"])}


def _about_site(site: Site, user: Any, prefix: str) -> Iterator[Row]:
    """Every row says who may see it, so that no part of a file is less private. The first has the settings too."""
    audience = audiences.of(site)
    identity = {"site_uuid": str(site.uuid), "site_access": audience.access, "site_groups": sorted(audience.groups)}
    identity = {prefix + name: value for name, value in identity.items()}
    settings: dict[str, Any] = {"start_urls": site.start_urls}
    if user is None or user.has_perm("crawls.add_crawl"):
        # MySQL reorders keys, and an export should not depend on the database that wrote it.
        settings["options"] = json.loads(json.dumps(site.saved_options, sort_keys=True))
    if edits.is_trusted(user):
        settings |= {"private_servers": site.private_servers, "sealed_credentials": site.secrets}
    yield identity | {f"{prefix}site_settings": settings}
    while True:
        yield identity


def records_without_pages(sites: Iterable[Site]) -> int:
    """How many records an export of pages leaves out, because their rules store no page."""
    has_page = Exists(Page.objects.filter(site=OuterRef("site"), key=OuterRef("page_key")))
    return sum(site.records.filter(~has_page).count() for site in sites)


def declared_fields(site: Site, kind: str | None) -> list[str]:
    """Those that the site's rules give to this kind of record, in their order, and then the carried ones."""
    rules = site.saved_options.get("rules", ())
    own = [field for rule in rules if kind in (None, rule.get("record")) for field in rule.get("fields", ())]
    carried = [field for rule in rules for field in rule.get("fields", ()) if field.get("carry")]
    return list(dict.fromkeys(field["name"] for field in own + carried))


def records(
    sites: Iterable[Site], chosen: QuerySet[Record], kind: str | None, user: Any = _ANYONE
) -> tuple[list[str], Iterator[Row]]:
    """The columns and the rows. A first pass finds the fields that hooks or earlier rules have added."""
    if kind:
        chosen = chosen.filter(kind=kind)
    # One site at a time, so that each step reads on in an index, and sorts nothing.
    by_site = {site: chosen.filter(site=site) for site in sites}
    fields = {site: _fields_by_kind(site, rows) for site, rows in by_site.items()}
    columns: _EmptyFields = {}
    for by_kind in fields.values():
        for of_one_kind in by_kind.values():
            columns |= of_one_kind
    rows = (row for site, own in by_site.items() for row in _record_rows(site, own, fields[site], user))
    return [*columns, *_COLUMNS_ABOUT_RECORD], rows


def _fields_by_kind(site: Site, rows: QuerySet[Record]) -> dict[str, _EmptyFields]:
    by_kind: dict[str, _EmptyFields] = {}
    for row in by_key(rows, "kind", "values", step=1000):
        kind = row["kind"]
        if kind not in by_kind:
            by_kind[kind] = dict.fromkeys(declared_fields(site, kind))
        by_kind[kind] |= dict.fromkeys(row["values"])
    return by_kind


def _record_rows(site: Site, rows: QuerySet[Record], fields: dict[str, _EmptyFields], user: Any) -> Iterator[Row]:
    about_site = _about_site(site, user, "_")
    for row in map(_exported_record, by_key(rows, *_RECORD_FIELDS)):
        kind = row.pop("kind")
        values = fields.get(kind, {}) | row.pop("values")
        about_record = {"_site": site.name, "_record": kind} | {f"_{name}": value for name, value in row.items()}
        yield values | about_record | next(about_site)
