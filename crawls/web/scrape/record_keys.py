"""What a record is known by. A key leaves out the kind and the site's own host, so both can change."""

from collections import Counter
from collections.abc import Iterator, Sequence

from crawls.web import urls
from crawls.web.scrape.rules import Rule
from crawls.web.types import Found

ID_FIELDS = ("id", "sku")


def keyed(rule: Rule, page_url: str, records: Sequence[Found]) -> Iterator[Found]:
    """By its id. Without one, a row by its first link or else its first field, and a whole page's by its address."""
    if not records:
        return
    key_field = min(rule.fields, key=lambda field: (field.name not in ID_FIELDS, field.type != "url"))
    seen: Counter[str] = Counter()
    for record in records:
        value = record.values.get(key_field.name)
        has_id = key_field.name in ID_FIELDS and value is not None
        if not has_id and not rule.each:
            yield record._replace(key=of_whole_page(page_url))
            continue
        if key_field.type == "url" and isinstance(value, str) and urls.server_of(value) == urls.server_of(page_url):
            name = urls.target_of(value)
        else:
            name = str(value)
        # Rows of one page that have the same name are told apart by their order.
        seen[name] += 1
        yield record._replace(key=urls.digest(f"{name} {seen[name]}"), has_id=has_id)


def of_whole_page(url: str) -> int:
    return urls.digest(f"page {urls.target_of(urls.canonical(url))} 1")
