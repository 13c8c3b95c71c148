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


POST_BACK = """<input type=hidden name=__EVENTTARGET><input type=hidden name=__EVENTARGUMENT></form><script>
function __doPostBack(target, argument) {
  const form = document.forms[0];
  form.__EVENTTARGET.value = target; form.__EVENTARGUMENT.value = argument; form.submit();
}</script>"""


def test_no_post_back_changes_a_row_or_sends_a_questionnaire_and_rows_tell_the_server_nothing(serve):
    def grid_row(number):
        link = f"<a href=\"javascript:__doPostBack('GridView1','Delete${number}')\">作废第{number}号订单</a>"
        return f"<tr><td>{link}"

    def telling_row(number):
        later = "setTimeout(() => fetch('/did/later', {method: 'POST'}), 200)"
        script = "document.body.appendChild(document.createElement('script')).src = '/did/' + 'script?1'"
        return f"""<li onclick="window.open('/row' + {number}); {later}; {script}">the notice number {number}"""

    question = """<textarea name=answer></textarea><input type=button value=下一页 onclick="__doPostBack('save','')">"""
    routes = {
        "/grid": f"<form method=post><table>{''.join(map(grid_row, range(4)))}</table>{POST_BACK}",
        "/questions": f"<form method=post>{question}{POST_BACK}",
        "/survey": "<input type=radio name=a><button onclick=\"fetch('/did/survey')\">下一页</button>",
        "/rows": f"<ul>{''.join(map(telling_row, range(3)))}</ul><script>onscroll = () => 0</script>",
    }
    site = serve(routes | {"*": lambda request: page(request.path)})
    crawl(*(site.origin + path for path in routes), render=True)
    assert sorted(site.paths) == ["/grid", "/questions", "/row0", "/row1", "/row2", "/rows", "/survey"]


def test_rows_that_only_combine_known_cells_are_new_and_a_tab_that_hangs_loses_none(serve):
    timetable = """<table><tbody id=rows></table><button onclick=turn()>下一页</button><script>
    const pages = [["Ann Monday", "Bo Friday"], ["Ann Friday", "Bo Monday"]];
    function turn() {
      while (!pages.length);
      rows.innerHTML = pages.shift().map(row => "<tr><td>" + row.replace(" ", "<td>")).join("");
    }
    turn()</script>"""
    done = crawl(serve({"/": timetable}).url, render=True, timeout=4, depth=0)
    assert stored()["/"].puredata.split()[:8] == "Ann Monday Bo Friday Ann Friday Bo Monday".split()
    assert "broke off" in done.message


def test_a_failure_on_the_second_crawl_takes_away_no_text_and_no_record(serve):
    routes = paged_lists.routes(["grid"], items=10, per_page=3)
    article = "<p id=out>Loading</p><script>fetch('/text').then(got => got.text()).then(t => out.append(t))</script>"
    site = serve(routes | {"/": article, "/text": " the whole article"})
    rules = rule_checks.check([{"record": "row", "each": "#grid tr", "fields": {"title": "a[href^=item]"}}])
    crawl(site.url, site.url + "grid/", render=True, depth=0, rules=rules)
    before = {path: each.puredata for path, each in stored().items()}, Record.objects.count()
    site.routes["/text"] = Reply(status=503)
    site.routes["*"] = lambda request: Reply(status=503) if b"%244" in request.body else routes["*"](request)
    second = crawl(site.url, site.url + "grid/", render=True, depth=0, rules=rules)
    assert ({path: each.puredata for path, each in stored().items()}, Record.objects.count()) == before
    assert len({record.values.get("title") for record in Record.objects.all()} - {None, ""}) == 10
    assert "not read whole: 2" in second.message


OTHER_PAGERS = {
    "arrow": "<div class=el-pagination><button class=btn-next onclick=go(at+1)><i class=icon></i></button></div>",
    "picture": "<p>共3页 <img src=/i/next.gif width=9 height=9 onclick=go(at+1)>",
    "menu": "<p>转到第<select onchange=go(+this.value)><option>1<option>2<option>3</select>页 共3页",
    "more": "<a id=m href='javascript:void(0)'>查看更多 &gt;&gt;</a><script>m.onclick = () => go(at + 1)</script>",
    "older": "<button id=m>Show older posts</button><script>m.addEventListener('click', () => go(at + 1))</script>",
}


def test_pagers_without_the_usual_words_are_turned(serve):
    def listing(name, pager):
        rows = "".join(f"<li><a href=/{name}/1{number}>the notice {number}</a>" for number in range(3))
        go = "function go(to) { if (to < 4) list.innerHTML = list.innerHTML.replaceAll(`/${at}`, `/${at = to}`) }"
        return f"<ul id=list>{rows}</ul>{pager}<script>let at = 1; {go}</script>"

    routes = {f"/{name}": listing(name, pager) for name, pager in OTHER_PAGERS.items()}
    site = serve(routes | {"*": lambda request: page(request.path)})
    crawl(*(site.origin + path for path in routes), render_when_needed=True)
    assert {f"/{name}/32" for name in OTHER_PAGERS} - stored().keys() == set()
