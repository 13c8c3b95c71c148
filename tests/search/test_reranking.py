import pytest

from crawls.models import Page, Site
from search.backends.base import Hits
from search.reranking import rerank
from tests.support.crawling import add_pages, found

pytestmark = pytest.mark.usefixtures("db")


def test_a_deleted_page_is_not_shown_even_before_the_index_knows():
    add_pages({"kept": "tea", "deleted": "tea"})
    Page.objects.filter(url__endswith="deleted").delete()
    assert found("tea") == ["kept"]


def test_hits_keep_their_order_and_their_group_when_some_are_dropped():
    site = add_pages(dict.fromkeys("abc", "green tea"))
    add_pages({"hidden": "tea"}, Site.objects.create(name="hidden.test", start_urls=[]))
    a, b, c, hidden = Page.objects.order_by("pk").values_list("pk", flat=True)
    deleted = hidden + 1
    hits = Hits(total=20, whole=13, ids=[deleted, hidden, c, b, a])
    matches = rerank(hits, offset=10, sites={site.pk}, text_chars=5)
    assert [(match.pk, match.is_partial) for match in matches] == [(c, False), (b, True), (a, True)]
    assert matches[0].text_start == "green"
