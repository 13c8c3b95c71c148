"""What a search makes of pages' articles."""

import io
import json
import zipfile

import pytest

from crawls.models import Page
from tests.crawls.web.article.pages import ENGLISH, paragraphs
from tests.support import files
from tests.support.crawling import found, search, stored
from tests.support.notices import Notices, day, headline
from tests.support.server import Reply


def test_a_word_from_the_sidebar_gives_its_article_first_and_the_rest_fold(crawled, client, admin):
    crawled({"*": Notices(30)})
    everything = search("寒假")
    assert everything.items[0].title.text == headline(3)
    assert everything.total == Page.objects.filter(media_type="text/html").count() == len(everything.items)
    assert [item.outside_article for item in everything.items[:3]] == [False, False, True]
    assert "寒假" in everything.items[-1].snippet.text

    folded = client.get("/api/search?q=寒假&fold=true").json()
    assert [each["title"] for each in folded["results"]][0] == headline(3)
    assert (len(folded["results"]), folded["folded"], folded["total"]) == (2, 30, 32)


def test_a_word_that_only_the_template_has_still_gives_a_result(crawled):
    crawled({"*": Notices(8)})
    folded = search("河滨路", fold=True)
    assert (len(folded.items), folded.folded_outside_article) == (1, folded.total - 1)


def test_a_snippet_is_from_the_article_and_a_document_names_its_page(crawled):
    crawled({"*": Notices(12)})
    [notice] = search('"第7号温室"').items
    assert (notice.date, "最新通知" in notice.snippet.text) == (day(7), False)
    [form] = search("联系电话 第10号").items[:1]
    assert (form.attached_to["title"], form.date) == (headline(10), day(10))


def test_a_post_comes_before_the_listings_that_quote_it(crawled):
    teasers = "".join(f'<h2><a href="/post">{name}</a></h2><p>{ENGLISH[0]}</p>' for name in ("Planting", "Trees"))
    lists = {f"/tag/{n}": f"<title>Tag {n}</title><h1>Tag {n}</h1>{teasers}" for n in range(14)}
    crawled(lists | {"/post": f"<title>Planting</title><h1>Planting</h1>{paragraphs(ENGLISH + ENGLISH[1:] * 20)}"})
    assert found("willows weir")[0] == "post"
    assert stored()["/post"].article.startswith(ENGLISH[0])
    assert found("tag 7")[0] == "tag/7"


def test_near_copies_fold_under_one_result_on_every_page_of_results(crawled):
    def view(file, revision):
        code = "\n".join(f"call_tulip(file_{file}, line_{line})" for line in range(40))
        return f"<title>f{file}</title><h1>f{file}</h1><pre>revision {revision} of this file\n{code}</pre>"

    crawled({f"/{file}/{revision}": view(file, revision) for file in range(8) for revision in range(6)})
    pages = [search("tulip", fold=True, limit=3, offset=offset) for offset in (0, 3, 6, 9)]
    items = [item for each in pages for item in each.items]
    assert sorted(item.title.text for item in items) == [f"f{file}" for file in range(8)]
    assert {item.copy_count for item in items} == {5}
    assert {(each.total, each.folded) for each in pages} == {(48, 40)}
    assert len(found("tulip")) == 48


def test_the_same_notice_for_another_year_is_no_copy(crawled):
    rules = paragraphs(f"Rule {n} of the holiday applies to all of the staff and students." for n in range(12))
    crawled({f"/{year}": f"<h1>Holiday {year}</h1>{rules}" for year in (2024, 2025, 2026)})
    assert len(search("holiday", fold=True).items) == 3


def test_a_snippet_shows_the_match_even_if_that_is_in_a_comment(crawled):
    crawled({"/a": f'<h1>Planting</h1>{paragraphs(ENGLISH)}<div id="comments"><p>zebra quagga</p></div>'})
    for query in ("zebra", "*ebra*", "zebra quagga nonesuch"):
        [result] = search(query).items
        assert result.snippet.spans, query


def test_the_saved_copy_of_a_document_opens_at_the_match(crawled, client, admin):
    crawled({"/a": Reply(files.pdf(["green tea", "more tea"]), type="application/pdf")})
    assert client.get(f"/pages/{stored()['/a'].pk}/?q=tea").text.count('id="match"') == 1


@pytest.mark.parametrize(
    ("body", "queries"),
    [
        ('<p><span>marlowe</span><span class="badge">verified</span> <b>W</b>illow</p>', ["marlowe", "willow"]),
        (f'{paragraphs(ENGLISH)}<div id="comments"><b>marlowe</b><i>verified</i></div>', ["marlowe", "verified"]),
        ("<h1>招　聘　启　事</h1><p>详见下文</p>", ["招聘启事", "招"]),
        (Reply(files.pdf(["水 稻 育 秧"]), type="application/pdf"), ["育秧"]),
        ("<p>\u2ed3江\u2ec4路</p>", ["长江西路"]),
    ],
)
def test_words_are_found_as_a_reader_sees_them(crawled, body, queries):
    crawled({"/a": body})
    assert [found(query) for query in queries] == [["a"]] * len(queries)


def test_the_saved_copy_keeps_lines_and_opens_in_the_article(crawled, client, admin):
    menu = '<nav><a href="/">Willows</a></nav>'
    code = "<pre>def f():\n    return 1</pre><pre>床前明月光\n疑是地上霜</pre><table><tr><td>a</td></tr></table>"
    crawled({"/a": f"{menu}<h1>Planting</h1>{paragraphs(ENGLISH)}{code}"})
    copy = client.get(f"/pages/{stored()['/a'].pk}/?q=willows").text
    for part in ("def f():\n    return 1", "床前明月光\n疑是地上霜", "<tr><td>a</td></tr>", 'id="match">willows'):
        assert part in copy


def test_the_api_the_admin_and_the_downloads_have_the_article_for_those_who_may_see_it(crawled, client, admin):
    crawled({"*": Notices(6)})
    notice = stored()["/info/0.htm"]
    wanted = {"headline": headline(0), "article": notice.article, "attachments": notice.attachments, "listing": False}
    assert wanted.items() <= client.get(f"/api/pages/{notice.pk}").json().items()
    exported = map(json.loads, client.get("/pages/?format=jsonl").getvalue().splitlines())
    assert any(wanted.items() <= row.items() for row in exported)
    assert notice.article in client.get(f"/admin/crawls/page/{notice.pk}/change/").text

    markdown = client.get(f"/api/pages/{notice.pk}?format=markdown")
    assert markdown["Content-Type"] == "text/markdown; charset=utf-8"
    assert markdown.text.startswith(f"# {headline(0)}\n\n各位会员：\n\n经理事会研究决定")
    assert f"({notice.attachments[0]})" in markdown.text
    archive = zipfile.ZipFile(io.BytesIO(client.get("/pages/?format=markdown").getvalue()))
    assert len(archive.namelist()) == Page.objects.count()
    assert markdown.content in map(archive.read, archive.namelist())

    client.logout()
    assert client.get(f"/api/pages/{notice.pk}?format=markdown").status_code == 404
    assert client.get("/pages/?format=markdown").status_code == 302
