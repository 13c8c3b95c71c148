"""Taking a batch's records, and filling in the fields that wait for second requests."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.utils import timezone

from crawls.changes import record_changes
from crawls.database import chunks
from crawls.models import Crawl, Record, Visit, Wait
from crawls.storage import record_matching
from crawls.storage.frontier import Frontier
from crawls.storage.record_drafts import Draft, Drafts
from crawls.web import urls
from crawls.web.compare import likeness
from crawls.web.outcomes import Outcome
from crawls.web.reasons import joined
from crawls.web.scrape.record_keys import ID_FIELDS
from crawls.web.trail import Answers, Lookup, Trail
from crawls.web.types import Found, Reading
from crawls.web.why import Why
from crawls.wording import labels

# Second requests go ahead of all pages, so that few records are ever incomplete.
_LOOKUP_PRIORITY = 2000


def save(frontier: Frontier, fetched: Sequence[tuple[Visit, Reading]]) -> set[int]:
    """Make each page's records what was just read there. Returns the keys of the second requests that they need."""
    pages = [(visit, each) for visit, each in fetched if each.records is not None and each.outcome != Outcome.NOINDEX]
    if not pages:
        return set()
    drafts = _drafts_for(frontier.crawl, pages)
    waits = [wait for visit, reading in pages for wait in _take_page(frontier.crawl, drafts, visit, reading)]
    drafts.save()
    return _request(frontier, waits)


def _drafts_for(crawl: Crawl, pages: Sequence[tuple[Visit, Reading]]) -> Drafts:
    drafts = Drafts(crawl)
    found = [(visit, each) for visit, reading in pages for each in reading.records or ()]
    drafts.load("page_key", [visit.key for visit, _ in pages])
    drafts.load("page_digest", [reading.records_digest for _, reading in pages])
    # Only by ids: every page of a list may have a row whose first field is the same city or date.
    drafts.load("key", [each.key for _, each in found if each.has_id])

    def is_known(visit: Visit, each: Found) -> bool:
        return any(each.has_id or draft.record.page_key == visit.key for draft in drafts.having("key", each.key))

    drafts.load_removed([(visit.key, each.key) for visit, each in found if not is_known(visit, each)])
    return drafts


def _take_page(crawl: Crawl, drafts: Drafts, visit: Visit, reading: Reading) -> list[tuple[Visit, int, Lookup]]:
    found, places = reading.records or [], {visit.key}
    same_content = [draft.record for draft in drafts.having("page_digest", reading.records_digest) if not draft.is_gone]
    twin = next((record for record in same_content if record.page_key != visit.key), None)
    # The same page under another URL: whichever this crawl reads first has the records.
    if twin and twin.last_seen >= crawl.began_at:
        found = []
    elif twin:
        places.add(twin.page_key)
    standing = [draft for draft in drafts.having("page_key", visit.key) if not draft.is_gone]
    if _has_lost_its_ids(crawl, found, standing):
        return []
    group = _group(visit, reading, standing)
    kinds = {rule.get("record", "") for rule in _rules(crawl)}
    matches = record_matching.match(drafts, found, places, kinds)
    for draft in set(standing) - set(matches):
        draft.is_gone, draft.group = True, group
        drafts.edited(draft)
    for each, match in zip(found, matches, strict=True):
        draft = match or Draft(Record(site_id=crawl.site_id, first_seen=timezone.now(), kind=each.kind))
        _take_record(crawl, draft, each, visit, reading.records_digest)
        draft.is_gone, draft.group = False, group
        drafts.edited(draft)
    return [(visit, each.key, lookup) for each in found for lookup in each.lookups]


def _has_lost_its_ids(crawl: Crawl, found: Sequence[Found], standing: list[Draft]) -> bool:
    """A page that gave ids and now gives none is an error page, or has new markup. It keeps the records that it had."""
    if not found or any(each.has_id for each in found):
        return False
    id_fields = {field["name"] for field in _rules(crawl)[found[0].rule].get("fields", ()) if "url" not in field}
    id_fields &= set(ID_FIELDS)
    return any(id_fields & draft.record.values.keys() for draft in standing)


def _group(visit: Visit, reading: Reading, standing: list[Draft]) -> int:
    """A page that is not stored has no change of its own, so its records must show that it is in maintenance."""
    if not reading.unstored_text or not standing:
        return 0
    before = "\n".join(str(value) for draft in standing for value in draft.record.values.values())
    after = "\n".join(str(value) for each in reading.records or () for value in each.values.values())
    if likeness.loose(before) == likeness.loose(after):
        return 0
    return likeness.strict(reading.unstored_text, before, visit.url)


def _take_record(crawl: Crawl, draft: Draft, found: Found, visit: Visit, digest: int) -> None:
    record = draft.record
    own, others = _declared_fields(crawl, found)
    # A field that is being fetched keeps its value until the answer is in.
    waiting = {name for lookup in found.lookups for name in lookup.fields}
    values = found.values
    if _was_seen_on_better_page(crawl, draft, visit):
        # This page adds only what its rule alone gives, or the result would depend on the order of the crawl.
        taken = own - others if others else set()
        kept = (record.values.keys() | record.problems.keys()) - (taken - waiting)
        values = {name: value for name, value in values.items() if name in taken}
    else:
        kept = waiting | (others - own)
        record.kind = found.kind
        record.key = found.key
        record.url = visit.url
        record.page_key = visit.key
        record.page_digest = digest
        record.last_seen = timezone.now()
    record_changes.set_values(record, {name: value for name, value in record.values.items() if name in kept} | values)
    unasked = dict.fromkeys(waiting - record.values.keys(), Why.REQUEST_NOT_MADE())
    record.problems = {name: why for name, why in record.problems.items() if name in kept} | unasked | found.problems


def _was_seen_on_better_page(crawl: Crawl, draft: Draft, visit: Visit) -> bool:
    record = draft.record
    if not record.url or draft.is_gone or record.last_seen < crawl.began_at:
        return False
    return record.page_key != visit.key and (len(record.url), record.url) < (len(visit.url), visit.url)


def _rules(crawl: Crawl) -> Sequence[dict[str, Any]]:
    return list(crawl.saved_options.get("rules", ()))


def _declared_fields(crawl: Crawl, found: Found) -> tuple[set[str], set[str]]:
    """The fields that the record's rule gives, and those that the other rules for its kind give."""
    own: set[str] = set()
    others: set[str] = set()
    for number, rule in enumerate(_rules(crawl)):
        if rule.get("record") != found.kind:
            continue
        names = {field["name"] for field in rule.get("fields", ())}
        if number == found.rule:
            own |= names
        else:
            others |= names
    # Without an id, a record comes from one page alone.
    return own, others if found.has_id else set()


def _request(frontier: Frontier, waits: list[tuple[Visit, int, Lookup]]) -> set[int]:
    """Queue the second requests. Each wait is a page's visit, the key of one of its records, and a request."""
    keys = {_key_of(lookup) for _visit, _record_key, lookup in waits}
    frontier.load(keys)
    rows = []
    for visit, record_key, lookup in waits:
        key = _key_of(lookup)
        if key not in frontier.visits:
            trail = Trail(lookup=lookup, priority=_LOOKUP_PRIORITY)
            frontier.add(key, lookup.url, visit.depth, visit.url, trail.dump())
        rows.append(Wait(crawl=frontier.crawl, key=key, page_key=visit.key, record_key=record_key))
    Wait.objects.bulk_create(rows, batch_size=500)
    return keys


def _key_of(lookup: Lookup) -> int:
    return urls.digest(f"lookup {lookup!r}")


def fill(frontier: Frontier, keys: Iterable[int]) -> None:
    """Give the waiting records what these second requests brought, if they have ended."""
    crawl, keys = frontier.crawl, set(keys)
    frontier.load(keys)
    # Those that ended before a retry have been given already.
    ended = [key for key in keys if (frontier.visits[key].seq or 0) > crawl.decided_seq or _is_answered(frontier, key)]
    for chunk in chunks(ended, 200):
        waits = list(Wait.objects.filter(crawl=crawl, key__in=chunk))
        drafts = Drafts(crawl)
        drafts.load("page_key", [wait.page_key for wait in waits])
        drafts.load("key", [wait.record_key for wait in waits if not drafts.having("key", wait.record_key)])
        for wait in waits:
            if draft := _waiting_draft(crawl, drafts, wait, frontier.visits[wait.key]):
                _answer(draft.record, frontier.visits[wait.key])
                drafts.edited(draft)
        drafts.save()
        # The others stay, so that a retry of the failures reaches their records.
        Wait.objects.filter(crawl=crawl, key__in=[key for key in chunk if _is_answered(frontier, key)]).delete()


def _is_answered(frontier: Frontier, key: int) -> bool:
    visit = frontier.visits[key]
    return bool(visit.outcome) and Trail.load(visit.trail).answers is not None


def _lookup_of(visit: Visit) -> Lookup:
    lookup = Trail.load(visit.trail).lookup
    assert lookup, "a record waits only for a second request"
    return lookup


def _waiting_draft(crawl: Crawl, drafts: Drafts, wait: Wait, visit: Visit) -> Draft | None:
    rule = _rules(crawl)[_lookup_of(visit).rule]
    namesakes = [draft for draft in drafts.having("key", wait.record_key) if not draft.is_gone]
    on_the_page = [draft for draft in namesakes if draft.record.page_key == wait.page_key]
    # A record with an id may have been seen on a better page since.
    of_the_kind = [draft for draft in namesakes if draft.record.kind == rule.get("record")]
    if on_the_page:
        return on_the_page[0]
    return of_the_kind[0] if len(of_the_kind) == 1 else None


def _answer(record: Record, visit: Visit) -> None:
    """A field that the answer does not give keeps its known value, and says that it was not refreshed."""
    names = _lookup_of(visit).fields
    answers = Trail.load(visit.trail).answers
    if answers is None:
        failure = joined(f"{labels.in_english(visit.outcome)}:", visit.reason)
        answers = Answers(values={}, problems=dict.fromkeys(names, failure))
    problems = {}
    for name, problem in answers["problems"].items():
        problems[name] = joined(Why.NOT_REFRESHED(), problem) if name in record.values else problem
    record_changes.set_values(record, record.values | answers["values"])
    record.problems = {name: why for name, why in record.problems.items() if name not in names} | problems
