"""Which edits of a page count as a change of its article."""

import pytest

from tests.crawls.web.article.pages import CHINESE, ENGLISH, paragraphs
from tests.support.crawling import crawl, stored
from tests.support.server import page

TEXT = paragraphs(ENGLISH)
NEWS = "".join(f'<li><a href="http://other.test/{n}">The council decides on matter {n}</a></li>' for n in range(9))

# Each is a page with two places for values, and then those values before and after.
EDITS = {
    "a fee": (f"{paragraphs(CHINESE)}<p>报名费现在是{{}}元，请于{{}}日前缴纳。</p>", (200, 5), (800, 5)),
    "a figure": (f"{TEXT}<p>The power generated in {{}} was {{}} MWh, we are told.</p>", (2020, 5), (2020, 9)),
    "a lecture": (f"{paragraphs(CHINESE)}<p>地点：{{}}楼</p><p>时间：2027年5月{{}}日</p>", (3, 14), (3, 21)),
    "a deadline": (f"<p>Submit by {{}} {{}} 2024</p>{TEXT}", (30, "June"), (15, "July")),
    "a way there": (f"{TEXT}<p>By bus: line {{}} from the {{}}</p>", (12, "mill"), (47, "mill")),
    "a note": (f'{TEXT}<aside class="note">At most {{}} {{}}.</aside>', (5, "mg"), (50, "mg")),
    "a lead": (f"<p>The bridge shuts for {{}} {{}}.</p><div>{TEXT * 9}</div>", (3, "weeks"), (9, "weeks")),
    "two cells": (f"{TEXT}<table><tr><td>Tea<td>{{}}<tr><td>Coffee<td>{{}}</table>", (5, 9), (9, 5)),
    "a ranking": (f"{TEXT}<ol><li>{{}}<li>{{}}</ol>", ("Al", "Bo"), ("Bo", "Al")),
    "two sections": (f"{TEXT}<h2>Open</h2><p>{{}}</p><h2>Shut</h2><p>{{}}</p>", ("North", "South"), ("South", "North")),
    "the only list": (f'<div><h2>Latest news</h2><ul>{NEWS}<li><a href="/">{{}} {{}}</a></ul></div>', "ab", "cd"),
}
NOISE = {
    "an age": (f"<p>{{}} {{}} ago</p>{TEXT}", (2, "hours"), (1, "day")),
    "a sentence that counts": (f"{TEXT}<p>This {{}} has been read {{}} times.</p>", ("post", 5), ("post", 6)),
    "a Chinese byline": (
        f"<p>{{}} 来源：本站 阅读 {{}}万</p>{paragraphs(CHINESE)}",
        ("刚刚", 1.2),
        ("昨天 10:20", 1.3),
    ),
    "a column of views": (
        '<table><tr><td><a href="/">Chain noise</a><td>{}<tr><td><a href="/">Flat tyre</a><td>{}</table>',
        (10, 20),
        (11, 25),
    ),
}


def test_every_edit_is_a_change_and_no_noise_is(db, serve):
    # Each has a site of its own, or what the pages share would be a template.
    changed = []
    for name, (body, before, after) in (EDITS | NOISE).items():
        html = f"<title>{name}</title><h1>{name}</h1>{body}"
        site = serve({"/": html.format(*before)})
        crawl(site.url, depth=0)
        site.routes["/"] = html.format(*after)
        changed += [change.title for change in crawl(site.url, depth=0).changes.all()]
    assert changed == list(EDITS)


@pytest.mark.parametrize(
    "shared", ["<table><tr><th>Power<td>2000 W<tr><th>Warranty<td>2 years</table>", "<pre>boil()\nwait(2000)</pre>"]
)
def test_facts_and_code_that_many_pages_share_stay_in_their_articles(db, serve, shared):
    kettles = {f"/{n}": f"<h1>Kettle {n}</h1><p>{n}. {ENGLISH[0]}</p>{shared}" for n in range(8)}
    site = serve({"/": page("", *kettles)} | kettles)
    crawl(site.url)
    assert "2000" in stored()["/0"].article
    site.routes["/0"] = kettles["/0"].replace("2000", "3000")
    assert [change.title for change in crawl(site.url).changes.all()] == ["Kettle 0"]
