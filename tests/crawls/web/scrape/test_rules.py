import json

import pytest

from crawls.models import Record
from crawls.options import rule_checks
from crawls.sites import site_file
from tests.support.crawling import crawl, outcomes, stored
from tests.support.server import Reply, in_turn, page, redirect
from tests.support.shop import ROWS, SITE_FILE, shop

pytestmark = pytest.mark.usefixtures("db")


def run(url, *rules, **options):
    return crawl(url, rules=rule_checks.check(rules), **options)


def rows(by="id"):
    return sorted(Record.objects.values_list("values", flat=True), key=lambda values: values[by])


def test_the_shop_gives_exactly_its_rows_and_a_second_crawl_doubles_none(serve):
    site = serve({"*": shop})
    rules = site_file.parse(SITE_FILE.replace("ORIGIN", site.origin)).values["rules"]
    done = run(site.url + "books/", *rules, depth=3)
    assert rows() == ROWS
    assert (outcomes(done)["/about"], outcomes(done)["/books/category/1"]) == ("excluded", "read")
    assert len(stored()) == 9
    site.routes["/price?sku=2"] = Reply('[{"p": "9.99"}]', type="application/json")
    run(site.url + "books/", *rules, depth=3)
    assert rows() == [row | {"price": "9.99"} if row["id"] == "2" else row for row in ROWS]
    assert [entry[:2] for record in Record.objects.all() for entry in record.history] == [["price", "2.50"]]


def test_each_row_hands_its_own_values_to_its_link_and_next_pages_cost_no_depth(serve):
    cost = {"css": "i", "type": "number", "carry": True}
    run(
        serve({"*": shop}).url + "books/category/1",
        {"within": ".pager", "pagination": True, "each": "li", "fields": {"cost": cost}},
        {"within": "//ul", "follow": False, "record": "book", "fields": {"name": {"css": "h1::text"}}},
        depth=1,
    )
    assert rows("cost") == [{"name": f"Book {n}", "cost": n * 1000} for n in range(1, 6)]


def test_links_can_come_from_other_attributes_and_higher_priority_goes_first(serve):
    home = '<a href=/low>a</a><div data-url=/high></div><a href="http://other.test/low">x</a>'
    site = serve({"/": home, "*": lambda request: page(request.path)})
    run(site.url, {"allow": "low", "deny_domains": "other.test"}, {"attrs": "data-url", "priority": 5}, threads=1)
    assert site.paths == ["/", "/high", "/low"]


def test_fields_are_typed_listed_required_and_read_from_json_ld(serve):
    data = '<script type="application/ld+json">{"@graph": [{"offers": {"price": "1.2万"}}]}</script>'
    html = f"{data}<li><b>a</b><a href=x>1</a><u>t1</u><u>t2</u><time>soon</time><li><a href=y>no name</a>"
    fields = {
        "name": {"css": "b::text", "required": True},
        "link": {"css": "a::attr(href)", "type": "URL"},
        "tags": {"xpath": ".//u", "many": True},
        "price": {"json": "offers.price", "type": "number"},
        "day": {"css": "time", "type": "date"},
    }
    site = serve({"/": html})
    run(site.url, {"each": "li", "fields": fields}, depth=0)
    record = Record.objects.get()
    assert record.values == {"name": "a", "link": site.url + "x", "tags": ["t1", "t2"], "price": 12000}
    assert "not a date" in record.problems["day"]


def test_a_json_answer_gives_a_record_for_each_item(serve):
    site = serve({"/": Reply('{"items": [{"n": "甲"}, {"n": "乙"}]}', type="application/json")})
    assert run(site.url, {"each": "items", "fields": {"id": {"json": "n"}}}).state == "finished"
    assert rows() == [{"id": "乙"}, {"id": "甲"}]


def test_second_requests_post_retry_and_follow_redirects_and_a_failure_keeps_the_record(serve):
    def stock(request):
        return Reply(json.dumps({"left": json.loads(request.body)["sku"] + "!"}), type="application/json")

    routes = {
        "/": "<h1>a&b</h1>",
        "/stock": stock,
        "/form": lambda request: redirect("/shown?" + request.body.decode(), 303),
        "/shown?sku=a%26b": in_turn(Reply(status=500), "<p>fine</p>"),
    }
    fields = {
        "id": {"css": "h1"},
        "left": {"url": "/stock", "data": {"sku": "{id}"}, "json": "left"},
        "note": {"url": "/form", "form": {"sku": "{id}"}, "css": "p"},
        "lost": {"url": "/gone/{id}", "css": "p"},
    }
    run(serve(routes).url, {"fields": fields})
    record = Record.objects.get()
    assert record.values == {"id": "a&b", "left": "a&b!", "note": "fine"}
    assert list(record.problems) == ["lost"]
    assert "404" in record.problems["lost"]


def test_one_list_under_two_urls_gives_its_records_once(serve):
    site = serve({"*": "<li>a<li>b<p><a href='/?page=1'>1</a>"})
    for _ in range(2):
        run(site.url, {"store": False, "each": "li", "fields": {"id": "::text"}})
        assert rows() == [{"id": "a"}, {"id": "b"}]


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ({"alow": "x"}, "Rule 1: “alow” is not a key here. Did you mean “allow”?"),
        ({"allow": "*.html"}, "Rule 1, allow: “*.html” is not a regular expression"),
        ({"store": "no"}, "Rule 1, store: Write true or false."),
        ({"fields": {"a": {"css": "//h1"}}}, "Rule 1, fields.a, css: “//h1” is not CSS. It looks like XPath"),
        ({"fields": {"a": {"xpath": "//h1["}}}, "Rule 1, fields.a, xpath"),
        ({"fields": {"id": "b", "p": {"url": "/{idd}", "json": "p"}}}, "Rule 1, fields.p.url: “idd”"),
    ],
)
def test_a_bad_rule_is_refused_with_its_place_and_a_mend(rule, said):
    with pytest.raises(ValueError) as refusal:
        rule_checks.check([rule])
    assert str(refusal.value).startswith(said)
