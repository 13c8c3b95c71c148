"""A page's links and records, packed, so that a 304 answer can stand in for the page."""

import json
import zlib
from dataclasses import replace
from typing import Any

from crawls.web import reasons, trail
from crawls.web.links import Link, Via
from crawls.web.outcomes import Outcome
from crawls.web.trail import named_fields
from crawls.web.types import Found, Member, Memo, Reading

# Version 1 had no "version" key, and lists where this one has named fields.
VERSION = 2
_PARTS = ("links", "redirect", "records", "records_digest", "reason", "members")
# With other limits, or at another time, such a file inside an archive may be read after all.
_PASSING = (Outcome.ERROR, Outcome.TOO_COMPLEX, Outcome.TOO_LARGE)


def noted(reading: Reading, memo: Memo) -> Reading:
    """The reading with its memo, if the server gave a way to ask whether the page has changed."""
    if not reading.content or not (memo.etag or memo.last_modified):
        return reading
    if any(member.reading.outcome in _PASSING for member in reading.members):
        return replace(reading, memo=memo._replace(reading_key=0))
    parts: dict[str, Any] = {
        "version": VERSION,
        "links": _dump_links(reading.links),
        "redirect": _dump_link(reading.redirect) if reading.redirect else None,
        "records": None if reading.records is None else [_dump_record(record) for record in reading.records],
        "records_digest": reading.records_digest,
        "reason": reasons.dump(reading.reason),
    }
    if reading.members:
        parts["members"] = [_dump_member(member) for member in reading.members]
    packed = zlib.compress(json.dumps(parts).encode(), 1)
    return replace(reading, memo=memo._replace(memo=packed))


def recall(memo: Memo) -> Reading:
    """From any version. Unknown fields are ignored."""
    parts = named_fields(_PARTS, json.loads(zlib.decompress(memo.memo)))
    return Reading(
        Outcome.UNCHANGED,
        reason=reasons.load(parts["reason"]) if parts.get("reason") else "",
        links=_load_links(parts["links"]),
        redirect=_load_link(parts["redirect"]) if parts["redirect"] else None,
        records=None if parts["records"] is None else [_load_record(record) for record in parts["records"]],
        records_digest=parts["records_digest"],
        members=[_load_member(member) for member in parts.get("members", ())],
    )


def _dump_member(member: Member) -> dict[str, Any]:
    reading = member.reading
    return {
        "url": member.url,
        "outcome": Outcome.UNCHANGED if reading.content else reading.outcome,
        "reason": reasons.dump(reading.reason),
        "digest": reading.content.digest if reading.content else 0,
    }


def _load_member(stored: dict[str, Any]) -> Member:
    reason = reasons.load(stored["reason"]) if stored["reason"] else ""
    return Member(stored["url"], Reading(Outcome(stored["outcome"]), reason), stored["digest"])


def _dump_links(links: list[Link]) -> dict[str, Any]:
    """In columns, because a page has hundreds of links, and most have only a key and a URL."""
    return {
        "keys": [link.key for link in links],
        "urls": [link.url for link in links],
        # By their places in those two lists.
        "details": {
            place: _details(link)
            for place, link in enumerate(links)
            if link.outcome or link.via or link.label or link.kind
        },
    }


def _load_links(stored: Any) -> list[Link]:
    is_version_1 = isinstance(stored, list)
    if is_version_1:
        return [_load_link(link) for link in stored]
    links = list(map(Link, stored["keys"], stored["urls"]))
    for place, details in stored["details"].items():
        link = links[int(place)]
        links[int(place)] = _load_link(details | {"key": link.key, "url": link.url})
    return links


def _dump_link(link: Link) -> dict[str, Any]:
    return {"key": link.key, "url": link.url} | _details(link)


def _details(link: Link) -> dict[str, Any]:
    stored: dict[str, Any] = {}
    if link.outcome:
        stored["outcome"] = link.outcome
        stored["reason"] = reasons.dump(link.reason)
    if link.via:
        stored["via"] = link.via._asdict() | {"carried": trail.dump_carried(link.via.carried)}
    texts = {"label": link.label, "kind": link.kind, "base": link.base}
    return stored | {name: text for name, text in texts.items() if text}


def _load_link(stored: Any) -> Link:
    fields = named_fields(Link._fields, stored)
    if fields.get("reason"):
        fields["reason"] = reasons.load(fields["reason"])
    if fields.get("via"):
        via = Via(**named_fields(Via._fields, fields["via"]))
        fields["via"] = via._replace(carried=trail.load_carried(via.carried))
    return Link(**fields)


def _dump_record(record: Found) -> dict[str, Any]:
    problems = trail.dump_problems(record.problems)
    lookups = [lookup._asdict() for lookup in record.lookups]
    return record._asdict() | {"problems": problems, "lookups": lookups}


def _load_record(stored: Any) -> Found:
    record = Found(**named_fields(Found._fields, stored))
    problems = trail.load_problems(record.problems)
    lookups = [trail.load_lookup(lookup) for lookup in record.lookups]
    return record._replace(problems=problems, lookups=lookups)
