import pytest
from django.contrib.auth.models import Permission, User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from crawls.models import Crawl, Links, Page, Site, Visit
from crawls.sites import removal
from tests.support.crawling import crawl, found, search, stored, update_index
from tests.support.server import page


@pytest.fixture
def done(admin, serve):
    routes = {"/": page("home", "/a"), "/a": page("绿茶 </textarea><script>alert(1)</script>", title="Drinks")}
    result = crawl(serve(routes).url)
    update_index()
    return result


def test_every_list_and_detail_page_opens(client, done):
    for model in (Site, Crawl, Visit, Page):
        path = f"/admin/crawls/{model._meta.model_name}/"
        assert client.get(path).context["cl"].result_count == model.objects.count()
        assert client.get(f"{path}{model.objects.first().pk}/change/").status_code == 200


def test_the_page_list_searches_the_index_and_loads_no_bodies(client, done):
    with CaptureQueriesContext(connection) as queries:
        listed = client.get("/admin/crawls/page/?q=綠茶").context["cl"].result_list
    assert [each.title for each in listed] == ["Drinks"]
    assert not [query for query in queries if "puredata" in query["sql"] or "html`" in query["sql"].replace('"', "`")]


def test_source_is_shown_as_text(client, done):
    shown = client.get(f"/admin/crawls/page/{stored()['/a'].pk}/change/").text
    assert "&lt;script&gt;alert(1)" in shown
    assert "<script>alert" not in shown


def test_deleting_a_page_reaches_the_index(client, done):
    client.post(f"/admin/crawls/page/{stored()['/a'].pk}/delete/", {"post": "yes"})
    update_index()
    assert (search("绿茶").total, found("home")) == (0, [""])


def test_a_deleted_site_leaves_search_at_once_and_the_tables_later(client, done):
    client.post("/admin/crawls/site/", {"action": "delete_selected", "_selected_action": done.site_id, "post": "yes"})
    assert search("绿茶").total == 0
    while removal.purge_some():
        pass
    assert [model.objects.count() for model in (Site, Crawl, Visit, Links, Page)] == [0] * 5


def test_crawl_again_starts_a_crawl_of_the_pages_site(client, done):
    client.post("/admin/crawls/page/", {"action": "crawl_again", "_selected_action": stored()["/a"].pk})
    assert list(done.site.crawls.order_by("pk").values_list("state", flat=True)) == ["finished", "queued"]


def test_staff_see_no_site_that_they_may_not_search(client, done):
    Site.objects.update(access="groups")
    staff = User.objects.create_user("mei", is_staff=True)
    staff.user_permissions.set(Permission.objects.filter(codename__startswith="view_"))
    client.force_login(staff)
    for model in ("site", "crawl", "visit", "page"):
        assert done.site.name not in client.get(f"/admin/crawls/{model}/").text
