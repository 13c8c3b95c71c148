"""Changes that are still waiting get what newer ones have, and those that were outdated already are dropped."""

from typing import Any

from django.db import migrations
from django.db.models import Exists, F, OuterRef

_UNAPPLIED = ("pending", "held", "approved")


def bring_up_to_date(apps: Any, schema_editor: Any) -> None:
    names = ("Change", "Crawl", "Record", "RecordChange", "Visit")
    changes, crawls, records, record_changes, visits = (apps.get_model("crawls", name).objects for name in names)
    crawls.filter(finished_at__isnull=False).update(decided_seq=F("last_seq"))
    waiting = changes.filter(state__in=_UNAPPLIED)
    waiting.update(digest_before=F("key"), is_rewrite=True)
    for change in waiting.defer("content"):
        since = crawls.filter(site=change.site_id, pk__gte=change.crawl_id).values_list("pk", flat=True)
        seen = visits.filter(crawl__in=list(since), key=change.key)
        # A rewrite's own visit found the page too, so only a later crawl's outdates it.
        newer = seen if change.kind == "removed" else seen.exclude(crawl=change.crawl_id)
        if newer.filter(outcome__in=("stored", "changed", "unchanged")).exists():
            change.delete()
        elif change.kind == "removed" and not seen.filter(outcome="read").exists():
            for record in records.filter(site=change.site_id, page_key=change.key):
                record_changes.create(
                    **{name: getattr(change, name) for name in ("site_id", "crawl_id", "kind", "state", "reason")},
                    **{name: getattr(record, name) for name in ("key", "page_key", "page_digest", "url")},
                    record_id=record.pk,
                    record_kind=record.kind,
                    title=" ".join(record.text[:200].split()),
                )
    emptied = crawls.exclude(held="").filter(~Exists(changes.filter(crawl=OuterRef("pk"), state="held")))
    crawls.filter(pk__in=list(emptied.values_list("pk", flat=True))).update(held="")


class Migration(migrations.Migration):
    dependencies = [("crawls", "0006_record_keys")]

    operations = [migrations.RunPython(bring_up_to_date, atomic=True)]
