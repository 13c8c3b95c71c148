"""What a crawl brought or changed, where the rows of its changes do not say so themselves."""

from typing import Any, NamedTuple

from django.db.models import F, OuterRef, QuerySet, Subquery, TextField, Value
from django.db.models.functions import Coalesce, NullIf

from crawls.changes import record_changes, versions
from crawls.models import Change, Crawl, Page, Record, RecordChange
from crawls.web.outcomes import Outcome

Kind, State = Change.Kind, Change.State


class FieldChange(NamedTuple):
    field: str
    # None stands for an empty field.
    old: Any
    new: Any


def new_pages(crawl: Crawl) -> QuerySet[Any]:
    """Their visits, with the attributes of a change."""
    page = Page.objects.filter(site=crawl.site_id, key=OuterRef("key"))
    name = Coalesce(NullIf("headline", Value("")), "title", output_field=TextField())
    visits: QuerySet[Any] = crawl.visits.filter(outcome=Outcome.STORED).annotate(
        kind=Value(Kind.NEW.value),
        state=Value(State.APPLIED.value),
        title=Coalesce(Subquery(page.values_list(name)), F("url"), output_field=TextField()),
        at=Coalesce(Subquery(page.values("first_seen")), Value(crawl.created_at)),
    )
    return visits.order_by("pk")


def changed_fields(change: RecordChange) -> list[FieldChange]:
    if change.kind != Kind.CHANGED:
        return []
    kept = versions.unpack(Record, change.content).values
    if change.state != State.APPLIED:
        return differences(_present_values(change), kept)
    # What this change made of the record is what the next one replaced.
    of_the_record = RecordChange.objects.filter(site=change.site_id, state=State.APPLIED, record_id=change.record_id)
    later = of_the_record.filter(pk__gt=change.pk).order_by("pk").first()
    return differences(kept, versions.unpack(Record, later.content).values if later else _present_values(change))


def _present_values(change: RecordChange) -> dict[str, Any]:
    return Record.objects.filter(pk=change.record_id).values_list("values", flat=True).first() or {}


def differences(old: dict[str, Any], new: dict[str, Any]) -> list[FieldChange]:
    every = (FieldChange(name, old.get(name), new.get(name)) for name in old | new)
    return [each for each in every if not record_changes.is_same(each.old, each.new)]
