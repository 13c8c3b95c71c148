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

_PAGE = (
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
)
PAGE_COLUMNS = ("site", *_PAGE)
_RECORD = ("kind", "key", "url", "values", "problems", "history", "first_seen", "last_seen")
# A field's name starts with a letter, so these can never clash with one.
_ABOUT = ("_site", "_record", "_url", "_first_seen", "_last_seen", "_problems")
_PAGES_AT_ONCE = 20
_ANYONE = AnonymousUser()


def pages(sites: Iterable[Site], user: Any = _ANYONE) -> Iterator[Row]:
    """`user` is who gets the export, or None for the command line."""
    for site in sites:
        about_site = _about_site(site, user, "")
        rows = by_key(Page.objects.filter(site=site), "key", *_PAGE, step=_PAGES_AT_ONCE)
        while some := list(islice(rows, _PAGES_AT_ONCE)):
            on_page = _records_by_page(site, [row["key"] for row in some])
            for row in some:
                own_records = on_page.get(row.pop("key"))
                yield {
                    "site": site.name,
                    **row,
                    **next(about_site),
                    **({"records": own_records} if own_records else {}),
                }


def _records_by_page(site: Site, page_keys: list[int]) -> dict[int, list[Row]]:
    on_page = defaultdict(list)
    rows = site.records.filter(page_key__in=page_keys).values("pk", "page_key", *_RECORD)
    for row in sorted(rows, key=lambda row: row["pk"]):
        on_page[row["page_key"]].append(_portable(dict(row)))
    return on_page


def _portable(row: Row) -> Row:
    # As text, because many readers of JSON would round a number of 19 digits.
    return {name: row[name] for name in _RECORD} | {"key": str(row["key"])}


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
    # One site at a time, so that each step reads on in an index, and sorts nothing.
    by_site = {site: chosen.filter(site=site, **({"kind": kind} if kind else {})) for site in sites}
    fields = {site: _fields_by_kind(site, rows) for site, rows in by_site.items()}
    columns = {name: None for by_kind in fields.values() for names in by_kind.values() for name in names}
    rows = (row for site, own in by_site.items() for row in _record_rows(site, own, fields[site], user))
    return [*columns, *_ABOUT], rows


def _fields_by_kind(site: Site, rows: QuerySet[Record]) -> dict[str, dict[str, None]]:
    by_kind: dict[str, dict[str, None]] = {}
    for row in by_key(rows, "kind", "values", step=1000):
        if row["kind"] not in by_kind:
            by_kind[row["kind"]] = dict.fromkeys(declared_fields(site, row["kind"]))
        by_kind[row["kind"]].update(dict.fromkeys(row["values"]))
    return by_kind


def _record_rows(site: Site, rows: QuerySet[Record], fields: dict[str, dict[str, None]], user: Any) -> Iterator[Row]:
    about_site = _about_site(site, user, "_")
    for row in map(_portable, by_key(rows, *_RECORD)):
        kind, values = row.pop("kind"), row.pop("values")
        about = {"_site": site.name, "_record": kind} | {f"_{name}": value for name, value in row.items()}
        yield fields.get(kind, {}) | values | about | next(about_site)
