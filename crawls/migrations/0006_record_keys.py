"""Records get keys that hold neither their kind nor their site's host. A key that cannot be traced stays as it is."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.db import migrations

from crawls.web import urls

_ID_FIELDS = ("id", "sku")


def rekey(apps: Any, schema_editor: Any) -> None:
    records, waits = (apps.get_model("crawls", name).objects for name in ("Record", "Wait"))
    waiting_pages = set(waits.values_list("page_key", flat=True))
    for site in apps.get_model("crawls", "Site").objects.all():
        link_fields = {
            (rule.get("record"), field["name"])
            for rule in site.saved_options.get("rules", ())
            for field in rule.get("fields", ())
            if field.get("type") == "url"
        }
        for page_key in list(records.filter(site=site).values_list("page_key", flat=True).distinct()):
            of_page = list(records.filter(site=site, page_key=page_key).only("key", "kind", "url", "values"))
            for record, key in list(_new_keys(of_page, link_fields)):
                records.filter(pk=record.pk).update(key=key)
                if page_key in waiting_pages:
                    waits.filter(crawl__site=site, page_key=page_key, record_key=record.key).update(record_key=key)


def _new_keys(records: list[Any], link_fields: set[tuple[str, str]]) -> Iterator[tuple[Any, int]]:
    """A version 1 key is a hash of the kind, one of the row's values, and which row with that value it is."""
    rows_with: Counter[str] = Counter()
    names: dict[int, str] = {}
    for record in records:
        for field, value in [("", None), *record.values.items()]:
            is_link = (record.kind, field) in link_fields and _is_on_own_server(value, record.url)
            rows_with[old_name := f"{record.kind} {value}"] += 1
            old_key = urls.digest(f"{old_name} {rows_with[old_name]}")
            if is_link or old_key not in names:
                names[old_key] = f"{urls.target_of(str(value)) if is_link else value} {rows_with[old_name]}"
    for record in records:
        if record.key == urls.digest(f"{record.kind}  1"):
            own_ids = [record.values[name] for name in _ID_FIELDS if name in record.values]
            name = own_ids[0] if own_ids else f"page {urls.target_of(urls.canonical(record.url))}"
            yield record, urls.digest(f"{name} 1")
        elif record.key in names:
            yield record, urls.digest(names[record.key])


def _is_on_own_server(value: Any, page_url: str) -> bool:
    is_url = isinstance(value, str) and value.startswith(("http://", "https://")) and "/" in value[8:]
    return is_url and urls.server_of(value) == urls.server_of(page_url)


class Migration(migrations.Migration):
    dependencies = [("crawls", "0005_staged_changes")]

    operations = [migrations.RunPython(rekey, atomic=True)]
