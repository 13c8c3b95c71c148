"""Templates, selectors and versions, through crawls."""

import pytest

from crawls.articles import refreshing
from crawls.models import Page, Site, Template
from crawls.storage import ending
from crawls.tasks import refresh_articles
from crawls.web import types
from tests.crawls.web.article.pages import ENGLISH
from tests.support.crawling import crawl, found, stored, update_index
from tests.support.notices import TITLE, Notices, day, headline
from tests.support.server import page
from webcrawl.models import Token

APPEAL = "Our paper lives on the gifts of its readers, so please consider giving something before you leave today."


def post(number, text=""):
    """On one page alone, nothing tells the appeal from the text."""
    own = text or f"Story {number}. {ENGLISH[0]}"
    return f"<title>Post {number}</title><div><h1>Post {number}</h1><p>{own}</p><p>{APPEAL}</p></div>"


def blog(numbers):
    return {"/": page("", *(f"/{n}" for n in numbers))} | {f"/{n}": post(n) for n in numbers}


def articles():
    columns = ("headline", "article", "published", "listing", "attachments", "sections", "article_digest")
    return {path: [getattr(each, name) for name in columns] for path, each in stored().items()}


def test_the_template_is_taken_out_of_pages_that_were_stored_before_it_was_known(db, serve):
    site = serve(blog(range(2)))
    crawl(site.url)
    assert APPEAL in stored()["/0"].article
    site.routes = blog(range(8))
    again = crawl(site.url)
    assert stored()["/0"].article == f"Story 0. {ENGLISH[0]}"
    assert APPEAL in stored()["/0"].puredata
    assert not again.changes.filter(url__endswith="/0").exists()


def test_articles_do_not_depend_on_the_order_or_the_number_of_crawls(db, serve):
    site = serve(blog(range(8)))
    crawl(site.url, threads=1)
    at_once = articles()
    Site.objects.get().pages.all().delete()
    Template.objects.all().delete()
    for numbers in ([7], [7, 6, 5, 4, 3], range(8)):
        site.routes = blog(numbers)
        crawl(site.url, threads=4)
    assert articles() == at_once


def test_a_line_that_leaves_the_template_comes_back_into_its_articles(db, serve):
    site = serve(blog(range(5)))
    crawl(site.url)
    assert APPEAL not in stored()["/0"].article
    site.routes = blog(range(20)) | {f"/{n}": post(n).replace(APPEAL, "") for n in range(5, 20)}
    crawl(site.url)
    assert APPEAL in stored()["/0"].article


@pytest.mark.parametrize("label", ["最新通知", "学会快讯"])
def test_counters_and_the_latest_posts_make_no_change_but_an_edit_does(client, crawler, serve, label):
    notices = Notices(30)
    notices.label = label
    site = serve({"*": notices})
    crawl(site.url, depth=None)
    assert {each.title for each in Page.objects.filter(media_type="text/html")} == {TITLE}
    notices.latest = [9, 8, 13, 11, 12]
    assert not crawl(site.url, depth=None).changes.exists()

    notices.additions[7] = "活动改在室内举行，请大家相互转告。"
    [change] = crawl(site.url, depth=None).changes.all()
    assert change.title == headline(7)
    shown = client.get(f"/changes/{change.pk}/").text
    assert "活动改在室内举行" in shown
    assert "位访客" not in shown


@pytest.mark.parametrize(
    ("after", "is_change"),
    [
        ("<h1>Staff</h1><p>Bo Li, gardener</p><p>Al Wu, cook</p><p>Views: 13</p>", False),
        ("<h1>Our staff</h1><p>Al Wu, cook</p><p>Bo Li, gardener</p><p>Views: 12</p>", True),
        ("<h1>Staff</h1><p>Al Wu, cook</p><p>Bo Li, gardener 2</p><p>Views: 12</p>", True),
    ],
)
def test_only_the_headline_and_the_lines_count_and_not_their_order(db, serve, after, is_change):
    site = serve({"/": "<title>T</title><h1>Staff</h1><p>Al Wu, cook</p><p>Bo Li, gardener</p><p>Views: 12</p>"})
    crawl(site.url)
    site.routes["/"] = f"<title>T</title>{after}"
    assert crawl(site.url).changes.exists() == is_change


def test_a_new_selector_mends_stored_pages_without_a_crawl_or_a_change(client, admin, serve):
    site = serve({"/": post(1).replace(f"<p>{APPEAL}", f"<p class=plea>{APPEAL}")})
    saved = crawl(site.url).site
    site.requests.clear()
    token = {"Authorization": f"Bearer {Token.issue(admin, 'test')}"}
    for selectors, is_left_out in (([".plea"], True), (None, False)):
        edit = {"options": {"leave_out": selectors}}
        assert client.patch(f"/api/sites/{saved.pk}", edit, "application/json", headers=token).status_code == 200
        refresh_articles()
        update_index()
        assert (APPEAL not in stored()["/"].article) == is_left_out
        assert found("gifts") == [""]
    assert site.requests == []
    assert not saved.changes.exists()


def test_a_crawl_with_a_new_selector_reports_no_change(db, serve):
    site = serve({"*": Notices(6)})
    crawl(site.url)
    again = crawl(site.url, headline_selector=".lft b")
    assert stored()["/info/1.htm"].headline == "最新通知"
    assert not again.changes.exists()


def test_a_new_version_finds_every_article_again_even_if_it_is_cut_off(db, serve, monkeypatch):
    site = serve({"*": Notices(30)})
    saved = crawl(site.url, depth=None).site
    before = articles()
    Page.objects.update(headline="", article="", published=None)
    monkeypatch.setattr(types, "ARTICLE_VERSION", types.ARTICLE_VERSION + 1)
    store, calls = refreshing._store, []

    def fail_the_second_time(*arguments):
        calls.append(1)
        if len(calls) == 2:
            raise KeyboardInterrupt
        store(*arguments)

    monkeypatch.setattr(refreshing, "_store", fail_the_second_time)
    with pytest.raises(KeyboardInterrupt):
        while refreshing.refresh_some(saved.pk):
            pass
    assert articles() != before
    assert refreshing.due_site() == saved.pk
    refresh_articles()
    assert articles() == before
    assert refreshing.due_site() is None


def test_a_template_that_is_learnt_during_a_crawl_reaches_the_pages_that_the_crawl_staged(db, serve, monkeypatch):
    site = serve(blog(range(2)))
    crawl(site.url)
    site.routes = blog(range(8)) | {"/0": post(0, ENGLISH[1])}
    close = ending.close

    def refresh_and_close(closing, *arguments):
        Template.objects.mark_due(closing.site_id, checks_all=True)
        while refreshing.refresh_some(closing.site_id):
            pass
        return close(closing, *arguments)

    monkeypatch.setattr(ending, "close", refresh_and_close)
    crawl(site.url)
    assert stored()["/0"].article == ENGLISH[1]


def test_a_line_that_only_enters_the_article_is_no_change(db, serve):
    site = serve({"/": post(1) + "<footer>Monday</footer>"})
    crawl(site.url)
    Page.objects.update(article=f"Story 1. {ENGLISH[0]}", article_digest=1)
    site.routes["/"] = post(1) + "<footer>Tuesday</footer>"
    assert not crawl(site.url).changes.exists()
    assert APPEAL in stored()["/"].article


def test_a_document_hangs_on_its_article_and_takes_its_date(db, serve):
    site = serve({"*": Notices(12)})
    for _ in range(2):
        crawl(site.url)
        notice, form = stored()["/info/10.htm"], stored()["/files/10.pdf"]
        assert notice.attachments == [form.url]
        assert (form.parent_key, form.published) == (notice.key, day(10))
