"""Trails, walks and memos have named fields and a version. Version 1's are still read, and unknown fields ignored."""

import json
import zlib

import pytest

from crawls.storage.walks import Walk
from crawls.web.links import Link, LinkPolicy, Via
from crawls.web.read import memos
from crawls.web.read_step import ReadJob, read_page
from crawls.web.scrape import rules
from crawls.web.trail import EMPTY, Answers, Carried, Kind, Lookup, Trail, WalkStep
from crawls.web.types import Found, Memo, Source
from crawls.web.why import Why
from tests.support.server import page

LOOKUP = Lookup("http://a.test/price", "POST", "id=7", "text/plain", 0, ("price",))
TRAIL = Trail(
    hops=2,
    sitemap=True,
    unlinked=True,
    label="Notice",
    walk=WalkStep(number=1, id=70),
    rule=0,
    priority=-3,
    carried={"tags": Carried(["a", "b"], distance=1)},
    lookup=LOOKUP,
    answers=Answers(values={"stock": 3}, problems={"price": Why.ANSWER_LACKS_IT()}),
    skeleton=5,
    digest=6,
    spent=40,
    refinements=1,
)
TRAIL_OF_VERSION_1 = """{
    "hops": 2, "sitemap": true, "unlinked": true, "label": "Notice", "walk": [1, 70], "rule": 0, "priority": -3,
    "carried": {"tags": [["a", "b"], 1]}, "lookup": ["http://a.test/price", "POST", "id=7", "text/plain", 0, ["price"]],
    "answers": {"values": {"stock": 3}, "problems": {"price": "The answer does not hold it."}},
    "skeleton": 5, "digest": 6, "spent": 40, "refinements": 1
}"""


def through_json(value):
    return json.loads(json.dumps(value))


def packed(parts):
    return Memo(memo=zlib.compress(json.dumps(parts).encode()))


def test_a_trail_is_stored_with_named_fields():
    trail = TRAIL._replace(kind=Kind.SCRIPT, base="http://a.test/")
    stored = through_json(trail.dump())
    assert stored.keys() == {"version", *Trail._fields}
    assert stored["walk"] == {"number": 1, "id": 70}
    assert stored["carried"] == {"tags": {"value": ["a", "b"], "distance": 1}}
    assert Trail.load(stored) == trail
    assert Trail.load(stored).answers["problems"]["price"].code == "answer_lacks_it"
    assert EMPTY.dump() is None


def test_version_1s_trail_is_read():
    assert Trail.load(json.loads(TRAIL_OF_VERSION_1)) == TRAIL


def test_a_later_versions_fields_are_ignored():
    stored = through_json(TRAIL.dump())
    walk = Walk("http://a.test/{id}", next=9, decided=3, landing=4)
    stored_walk = walk.dump()
    for structure in (stored, stored["walk"], stored["lookup"], stored["carried"]["tags"], stored_walk):
        structure["later"] = 1
    assert Trail.load(stored) == TRAIL
    assert Walk.load(stored_walk) == walk


def test_version_1s_walk_is_read():
    stored = {"template": "http://a.test/{id}", "next": 9, "decided": 3, "misses": 1, "errors": 2, "ended": ""}
    assert Walk.load(stored).dump() == stored | {"version": 2, "landing": None, "highest": None, "first_failed": None}


@pytest.mark.parametrize("later_field", [{}, {"later": 1}])
def test_a_memo_gives_back_the_links_and_records(later_field):
    fields = [
        {"name": "name", "css": "p::text", "carry": True},
        {"name": "count", "css": "p::text", "type": "number"},
        {"name": "price", "url": "/price?of={name}", "json": "p"},
    ]
    saved = [{"deny": ["private"], "record": "dish", "fields": fields}]
    html = page("tea", "/next", "/private", "/menu.pdf", head='<meta http-equiv=refresh content="9; /later">')
    job = ReadJob(Source("http://a.test/", html.encode()), LinkPolicy(), rules.load(saved), memo=Memo(etag="1"))
    reading = read_page(job)
    parts = json.loads(zlib.decompress(reading.memo.memo))
    assert parts["version"] == memos.VERSION
    details = parts["links"]["details"]
    for structure in (parts, parts["links"], *details.values(), details["0"]["via"], parts["records"][0]):
        structure.update(later_field)
    recalled = memos.recall(packed(parts))
    assert (recalled.links, recalled.redirect, recalled.records) == (reading.links, reading.redirect, reading.records)
    assert recalled.links[-1].reason.code == "no_rule_matches"
    assert recalled.records[0].problems["count"].code == "no_number"
    assert recalled.records[0].lookups[0].fields == ("price",)


def test_version_1s_memo_is_read():
    links = [
        [1, "http://a.test/1", "", "", [0, {"shop": ["North", 1]}, False, 5], "Menu"],
        [2, "http://a.test/2", "excluded", "No rule matches it.", None, ""],
    ]
    records = [["dish", 7, {"name": "tea"}, {"count": "“tea” holds no number."}, [list(LOOKUP)]]]
    recalled = memos.recall(packed([links, [3, "http://a.test/3", "", "", None, ""], records, 99]))
    assert recalled.links == [
        Link(1, "http://a.test/1", via=Via(0, {"shop": Carried("North", 1)}, False, 5), label="Menu"),
        Link(2, "http://a.test/2", "excluded", "No rule matches it."),
    ]
    assert recalled.redirect == Link(3, "http://a.test/3")
    assert recalled.records == [Found("dish", 7, {"name": "tea"}, {"count": "“tea” holds no number."}, [LOOKUP])]
    assert recalled.records_digest == 99
