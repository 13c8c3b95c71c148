"""Which known record each of a page's records is."""

import json
from collections.abc import Collection, Sequence

from crawls.storage.record_drafts import Draft, Drafts
from crawls.web.types import Found


def match(
    drafts: Drafts, found: Sequence[Found], places: Collection[int], kinds: Collection[str]
) -> list[Draft | None]:
    """For each found record its draft, or None if it is new.

    `places` are the keys of the page and of its twin under another URL. `kinds` are those that the rules now name.
    """
    taken: set[Draft] = set()
    matches: list[Draft | None] = []
    for each in found:
        namesakes = [draft for draft in drafts.having("key", each.key) if draft not in taken]
        fitting = [draft for draft in namesakes if _fits(draft, each, places, kinds)]
        # The one on this page first, and a removed one last.
        fitting.sort(key=lambda draft: (_was_removed(draft), draft.record.page_key not in places))
        matches.append(fitting[0] if fitting else None)
        taken.update(fitting[:1])
    left = [draft for place in places for draft in drafts.having("page_key", place) if draft.stored]
    _match_by_values(found, matches, [draft for draft in left if draft not in taken])
    return matches


def _fits(draft: Draft, found: Found, places: Collection[int], kinds: Collection[str]) -> bool:
    record = draft.record
    if record.page_key in places:
        return True
    was_renamed = record.kind not in kinds and found.values.keys() <= record.values.keys()
    # Any other key may stand on two pages at once, for two records.
    return (found.has_id or _was_removed(draft)) and (record.kind == found.kind or was_renamed)


def _was_removed(draft: Draft) -> bool:
    return draft.is_gone and draft.stored is None


def _match_by_values(found: Sequence[Found], matches: list[Draft | None], left: list[Draft]) -> None:
    """A record's key changes when its rule gains an id field, or its page another URL. Its values still tell."""
    unmatched = [number for number, draft in enumerate(matches) if draft is None]
    if not unmatched or not left:
        return
    new_fields = {name for number in unmatched for name in found[number].values}
    shared = sorted(new_fields & {name for draft in left for name in draft.record.values})
    if not shared:
        return
    by_values = {json.dumps([draft.record.values.get(name) for name in shared]): draft for draft in left}
    for number in unmatched:
        matches[number] = by_values.pop(json.dumps([found[number].values.get(name) for name in shared]), None)
