import pytest

from crawls.models import Page, Site
from search import matches, sections
from search.backends.base import Group, Hit
from search.query.syntax import parse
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
    whole, partial = Hit(Group.BEST, False, 2), Hit(Group.PARTIAL, True, 1)
    hits = {deleted: whole, hidden: whole, c: whole, b: partial, a: partial}
    loaded = matches.load(hits, {site.pk}, sections.Finder(parse("tea"), {}))
    assert [(match.pk, match.hit) for match in loaded] == [(c, whole), (b, partial), (a, partial)]
