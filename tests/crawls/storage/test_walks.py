import random
import re

import pytest

from crawls.models import Record
from tests.support.crawling import crawl, stored
from tests.support.server import Reply, page, redirect

pytestmark = pytest.mark.usefixtures("db")


def items(present, missing=None, found=None):
    def answer(request):
        number = int(re.search(r"\d+", request.path)[0])
        if found and number in present and "title" not in request.path:
            return found(number)
        return Reply(page(f"item {number}"), wait=random.random() / 20) if number in present else missing

    return {"*": answer, "/": page("home")}


def numbers():
    return sorted(int(re.search(r"\d+", path)[0]) for path in stored())


@pytest.mark.parametrize("missing", [None, redirect("/"), page("Sorry, 该商品不存在")], ids=["404", "home", "text"])
def test_a_walk_stores_what_a_one_by_one_walk_would(serve, missing):
    site = serve(items({*range(1, 30), 34, 40, 41}, missing))
    done = crawl(site.url + "item/%7Bid%7D", miss_text="不存在")
    assert (done.state, done.failed, numbers()) == ("finished", 0, [*range(1, 30), 34])
    assert site.most_busy > 1


def test_a_redirect_to_the_items_full_address_is_a_hit(serve):
    site = serve(items({1, 2, 5, 9}, found=lambda number: redirect(f"/title-{number}")))
    crawl(site.url + "view?id={id}", max_misses=3)
    assert sorted(stored()) == ["/title-1", "/title-2", "/title-5"]


def test_a_range_is_walked_whole_with_padded_numbers(serve):
    site = serve(items({7, 8, 30, 31}))
    crawl(site.url + "%7Bid:05d%7D.html", ids="8-30")
    assert (sorted(stored()), len(site.paths)) == (["/00008.html", "/00030.html"], 23)


def test_an_outage_is_reported_and_not_taken_for_the_end(serve):
    done = crawl(serve(items({1, 2}, Reply(status=500))).url + "?id={id}", retries=0, threads=2)
    assert (done.state, numbers()) == ("failed", [1, 2])
    assert "not the end" in done.message


@pytest.mark.parametrize(
    "missing",
    [
        "<h1>Sorry</h1>",
        page("Sorry, nothing here.", title="Shop"),
        page("该信息不存在或已被删除"),
        page(title="Not Found"),
    ],
)
def test_a_page_that_only_says_that_there_is_none_is_a_miss_unasked(serve, missing):
    done = crawl(serve(items({1, 2, 4}, missing)).url + "item/{id}")
    assert (done.state, numbers()) == ("finished", [1, 2, 4])
    assert "--miss-text" in done.visits.get(url__endswith="/3").reason


@pytest.mark.parametrize(
    "item",
    [
        "<h1>Teapot</h1><p>Blue, 1 litre.</p><p>Sorry, sold out.</p>",
        "<h1>关于本公司不存在关联交易的声明</h1>",
        "<h1>Lot 3 was removed from the tender</h1>",
    ],
)
def test_a_real_item_with_such_words_is_stored(serve, item):
    site = serve({"/item/1": item})
    crawl(site.url + "item/{id}")
    assert numbers() == [1]


@pytest.mark.parametrize(
    "missing", ['{"error": "not found"}', '{"code": 1, "msg": "数据不存在"}', '{"data": null}', "[]"]
)
def test_a_walk_over_json_ends_where_the_records_do(serve, missing):
    def found(number):
        return Reply(f'{{"name": "item {number}"}}', type="application/json")

    site = serve(items({1, 2, 4}, Reply(missing, type="application/json"), found))
    done = crawl(site.url + "api/{id}", rules=({"record": "item", "fields": [{"name": "name", "json": "name"}]},))
    assert (done.state, done.failed) == ("finished", 0)
    assert sorted(Record.objects.values_list("text", flat=True)) == ["item 1", "item 2", "item 4"]


def test_a_gap_among_known_ids_does_not_end_a_later_walk(serve):
    present = set(range(1, 23))
    site = serve(items(present))
    crawl(site.url + "item/{id}")
    present.difference_update(range(10, 16))
    for newest in (23, 24):
        present.add(newest)
        crawl(site.url + "item/{id}")
        assert numbers() == sorted(present)
