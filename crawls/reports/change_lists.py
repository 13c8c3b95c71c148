"""What a crawl brought or changed, where the rows of its changes do not say so themselves."""

from typing import Any, NamedTuple

from django.db.models import F, OuterRef, QuerySet, Subquery, TextField, Value
from django.db.models.functions import Coalesce, NullIf

from crawls.changes import applying, record_changes, versions
from crawls.models import Change, Crawl, Page, Record, RecordChange
from crawls.web.compare import diffs
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.sandbox.pool import Limits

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
        # A column, because with a value MySQL would give the result as text.
        at=Coalesce(Subquery(page.values("first_seen")), F("crawl__created_at")),
    )
    return visits.order_by("pk")


def before_and_after(change: Change, live: Page | None) -> tuple[Page | None, Page | None]:
    kept = applying.unpack(change.content) if change.content else None
    if change.state != State.APPLIED:
        return live, kept
    if change.kind == Kind.REMOVED:
        return kept, None
    # What this change made of the page is what the next one replaced.
    of_the_page = Change.objects.filter(site=change.site_id, key=change.key, state=State.APPLIED)
    later = of_the_page.filter(pk__gt=change.pk).order_by("pk").first()
    return kept, applying.unpack(later.content) if later else live


def passages(old: Page, new: Page) -> list[list[diffs.Piece]]:
    """Of the articles, since only they make a change. Else a counter or a sidebar would hide what was edited."""
    before = f"{old.headline}\n{old.article}\n"
    after = f"{new.headline}\n{new.article}\n"
    if before == after or not old.article_recipe or old.article_recipe != new.article_recipe:
        before = f"{old.title}\n{old.puredata}\n"
        after = f"{new.title}\n{new.puredata}\n"
    try:
        return Limits().run(diffs.compare, before, after)
    except NoPage:
        return [[("del", before), ("ins", after)]]


def changed_fields(change: RecordChange) -> list[FieldChange]:
    if change.kind != Kind.CHANGED:
        return []
    kept = versions.unpack(Record, change.content).values
    if change.state != State.APPLIED:
        return differences(_present_values(change), kept)
    return differences(kept, values_after(change))


def values_after(change: RecordChange) -> dict[str, Any]:
    """What an applied change made of its record is what the next one replaced."""
    of_the_record = RecordChange.objects.filter(site=change.site_id, state=State.APPLIED, record_id=change.record_id)
    later = of_the_record.filter(pk__gt=change.pk).order_by("pk").first()
    return dict(versions.unpack(Record, later.content).values) if later else _present_values(change)


def _present_values(change: RecordChange) -> dict[str, Any]:
    return Record.objects.filter(pk=change.record_id).values_list("values", flat=True).first() or {}


def differences(old: dict[str, Any], new: dict[str, Any]) -> list[FieldChange]:
    every = (FieldChange(name, old.get(name), new.get(name)) for name in old | new)
    return [each for each in every if not record_changes.is_same(each.old, each.new)]
