"""Pages and records as flat rows."""

from collections.abc import Iterable, Iterator

from django.db.models import QuerySet

from crawls import tables
from crawls.models import Page, Record, Site
from crawls.tables import Row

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
# A field's name starts with a letter, so these can never clash with one.
_ABOUT = {
    "_site": "site__name",
    "_record": "kind",
    "_url": "url",
    "_first_seen": "first_seen",
    "_last_seen": "last_seen",
}


def pages(sites: Iterable[Site]) -> Iterator[Row]:
    for site in sites:
        yield from (
            {"site": site.name, **row} for row in tables.by_key(Page.objects.filter(site=site), *_PAGE, step=20)
        )


def declared_fields(site: Site, kind: str | None) -> list[str]:
    """Those that the site's rules give to this kind of record, in their order, and then the carried ones."""
    rules = site.saved_options.get("rules", ())
    own = [field for rule in rules if kind in (None, rule.get("record")) for field in rule.get("fields", ())]
    carried = [field for rule in rules for field in rule.get("fields", ()) if field.get("carry")]
    return list(dict.fromkeys(field["name"] for field in own + carried))


def records(sites: Iterable[Site], chosen: QuerySet[Record], kind: str | None) -> tuple[list[str], Iterator[Row]]:
    """The columns and the rows. A first pass finds the fields that hooks or earlier rules have added."""
    sites = list(sites)
    chosen = chosen.filter(site__in=sites, **({"kind": kind} if kind else {}))
    names: dict[tuple[int, str], dict[str, None]] = {}
    by_id = {site.pk: site for site in sites}
    for row in tables.by_key(chosen, "site", "kind", "values", step=2000):
        if (group := (row["site"], row["kind"])) not in names:
            names[group] = dict.fromkeys(declared_fields(by_id[row["site"]], row["kind"]))
        names[group].update(dict.fromkeys(row["values"]))
    rows = (
        names.get((row["site"], row["kind"]), {})
        | row["values"]
        | {column: row[source] for column, source in _ABOUT.items()}
        | {"_problems": row["problems"]}
        for row in tables.by_key(chosen, "site", "values", "problems", *_ABOUT.values())
    )
    return [*{name: 0 for each in names.values() for name in each}, *_ABOUT, "_problems"], rows
