"""What was read from a page beside its content, kept so that a 304 answer can stand in for the page."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import replace

from crawls.web.links import Link, Via
from crawls.web.outcomes import Outcome
from crawls.web.types import Found, Lookup, Memo, Reading


def noted(reading: Reading, memo: Memo) -> Reading:
    if not reading.content or not (memo.etag or memo.last_modified):
        return reading
    parts = [reading.links, reading.redirect, reading.records, reading.records_digest]
    return replace(reading, memo=memo._replace(memo=zlib.compress(json.dumps(parts).encode(), 1)))


def recall(memo: Memo) -> Reading:
    links, redirect, records, digest = json.loads(zlib.decompress(memo.memo))
    if records is not None:
        found = (Found(*each) for each in records)
        records = [each._replace(lookups=[_lookup(*lookup) for lookup in each.lookups]) for each in found]
    return Reading(
        Outcome.UNCHANGED,
        links=[
            Link(key, url, outcome, reason, via and Via(*via), label) for key, url, outcome, reason, via, label in links
        ],
        redirect=redirect and Link(*redirect),
        records=records,
        records_digest=digest,
    )


def _lookup(url: str, method: str, body: str, kind: str, rule: int, fields: Sequence[str]) -> Lookup:
    return Lookup(url, method, body, kind, rule, tuple(fields))
