import pytest

from crawls.models import Record
from crawls.options import rule_checks
from tests.support import paged_lists
from tests.support.crawling import crawl, outcomes, stored, visit
from tests.support.paged_lists import WAYS, WITHOUT_BROWSER, item_paths, rendered_paths
from tests.support.server import Reply, page

pytestmark = pytest.mark.usefixtures("renders")

ROWS = "<ul id=list><li><a href=/a>the first row</a><li><a href=/b>the second row</a><li><a href=/c>the third</a></ul>"


def stored_items():
    return {path for path in stored() if "/item/" in path}


def test_every_way_of_paging_is_followed_twice_and_only_the_lists_that_need_it_are_rendered(serve):
    # The last page has one row.
    site = serve(paged_lists.routes(WAYS, items=25, per_page=6))
    first = crawl(site.url, render_when_needed=True, whole_lists=True)
    assert (stored_items(), first.failed, first.message) == (item_paths(WAYS, 25), 0, "")
    assert rendered_paths(site) == {f"/{name}/" for name in WAYS if name not in WITHOUT_BROWSER}
    assert first.rendered == len(WAYS) - len(WITHOUT_BROWSER)
    for name in WAYS.keys() - WITHOUT_BROWSER:
        assert [stored()[f"/{name}/"].puredata.count(f"第{number}号") for number in range(25)] == [1] * 25, name
    second = crawl(site.url, render_when_needed=True, whole_lists=True)
    assert (second.counts["unchanged"], second.changes.count()) == (first.stored, 0)


def test_one_crawl_from_the_browser_with_the_forms_defaults_stores_six_lists(product, serve, browser):
    names = ["links", "cms", "next", "more", "scroll", "grid"]
    site = serve(paged_lists.routes(names, items=200, per_page=20))
    product.serve()
    tab = browser.new_page()
    tab.goto(product.run("login").stdout)
    tab.goto(product.address + "/crawls/new/")
    tab.get_by_label("Address", exact=True).fill(site.url)
    tab.keyboard.press("Enter")
    tab.get_by_text("Finished", exact=True).wait_for(timeout=180_000)
    assert {url.removeprefix(site.origin) for (url,) in product.sql("SELECT url FROM crawls_page")} >= item_paths(
        names, 200
    )
    assert rendered_paths(site) == {"/next/", "/more/", "/scroll/", "/grid/"}
    assert tab.get_by_text("Pages rendered in a browser: 4.").is_visible()


def test_rules_take_records_from_all_of_a_lists_pages(serve):
    site = serve(paged_lists.routes(["grid"], items=10, per_page=3))
    rules = rule_checks.check([{"record": "row", "each": "#grid tr", "fields": {"title": "a[href^=item]"}}])
    crawl(site.url + "grid/", render=True, depth=0, rules=rules)
    assert len({record.values["title"] for record in Record.objects.all() if record.values.get("title")}) == 10


def test_turning_stops_at_its_limit_says_so_and_keeps_the_hosts_pace(serve):
    site = serve(paged_lists.routes(["more"], items=50, per_page=1))
    done = crawl(site.url + "more/", render_when_needed=True, max_turns=2, delay=0.4)
    assert "--max-turns" in done.message
    assert item_paths(["more"], 3) <= stored_items() <= item_paths(["more"], 4)
    turns = [request.at for request in site.requests if "data" in request.path]
    assert min(later - earlier for earlier, later in zip(turns, turns[1:], strict=False)) >= 0.4


@pytest.mark.parametrize("name", ["more", "grid"])
def test_a_list_that_fails_halfway_keeps_what_it_had_and_says_so(serve, name):
    routes = paged_lists.routes([name], items=20, per_page=2)

    def fails_at_page_3(request):
        return Reply(status=503) if "page=3" in request.path or b"%243" in request.body else routes["*"](request)

    done = crawl(serve(routes | {"*": fails_at_page_3}).url, render_when_needed=True)
    assert stored_items() == item_paths([name], 4)
    assert "broke off" in done.message
    assert "503" in visit(done, f"/{name}/").reason


def test_nothing_else_is_pressed_and_no_form_is_submitted(serve):
    def act(name):
        return f"onclick=\"fetch('/did/{name}', {{method: 'POST'}})\""

    decoys = f"""{ROWS}
    <button {act("delete")}>Delete everything</button><button {act("send")}>Send the newsletter</button>
    <div class=carousel><button {act("slide")}>Next</button></div>
    <form action=/did/wizard method=post><input name=who><button type=button {act("step")}>Next</button></form>
    <form action=/did/search><button {act("step")}>下一步</button></form>
    <table><tr {act("row")}><td>the first order<td><a href=# {act("delete")}>删除</a>
    <tr {act("row")}><td>the second order<td><a href=# {act("delete")}>删除</a></table>
    <form action=/did/page method=post id=paging><input type=submit value=下一页></form>
    <div class=pager><a href="javascript:paging.submit()">2</a></div>
    <script>document.forms[0].submit()</script>"""
    site = serve({"/": decoys, "*": lambda request: page(request.path)})
    done = crawl(site.url, render=True, depth=1)
    assert sorted(site.paths) == ["/", "/a", "/b", "/c"]
    assert "submits no forms" in done.message


def test_a_next_button_that_goes_to_an_address_adds_no_depth(serve):
    def listing(request):
        number = int(request.path.partition("=")[2] or 1)
        onward = f"<button onclick='location.search = `?at=${{{number} + 1}}`'>Next page</button>" * (number < 3)
        return page("", f"/item{number}") + onward if "item" not in request.path else page(request.path)

    done = crawl(serve({"*": listing}).url, render_when_needed=True, depth=1)
    assert sorted(outcomes(done)) == ["/", "/?at=2", "/?at=3", "/item1", "/item2", "/item3"]


def test_a_list_in_the_sites_frame_is_not_turned_on_every_page(serve):
    rows = "".join(f"<li>the latest notice that bears the name {name}</li>" for name in "abcdefgh")
    box = f"<aside><ul>{rows}</ul><button onclick=\"fetch('/turned')\">下一页</button></aside>"
    paths = [f"/{number}" for number in range(7)]
    site = serve({"*": lambda request: page(request.path, *paths) + box})
    assert crawl(site.url, render=True).stored == 8
    assert site.paths.count("/turned") == 3
