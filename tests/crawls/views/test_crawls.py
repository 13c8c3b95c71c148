import pytest
from django.contrib.auth.models import Group, User

from crawls.models import Crawl, Site, Worker
from tests.support.crawling import crawl, start
from tests.support.server import Reply, page

pytestmark = pytest.mark.usefixtures("db")


def test_an_address_without_a_scheme_starts_a_crawl(client, crawler):
    response = client.post("/crawls/new/", {"url": " Example.com/docs ", "depth": "ALL"})
    started = Crawl.objects.get()
    assert response.url == f"/crawls/{started.pk}/"
    assert (started.site.start_urls, started.saved_options) == (["http://example.com/docs"], {"depth": None})
    assert started.site.access == "users"


@pytest.mark.parametrize(
    ("field", "value"), [("url", "irc://a.test/"), ("depth", "-1"), ("threads", "0"), ("deny", "("), ("timeout", "nan")]
)
def test_a_bad_field_is_named_and_nothing_starts(client, crawler, field, value):
    response = client.post("/crawls/new/", {"url": "a.test", "depth": "1", field: value})
    assert list(response.context["form"].errors) == [field]
    assert not Site.objects.exists()


def test_only_a_superuser_permits_a_private_start_url(client, crawler):
    client.post("/crawls/new/", {"url": "127.0.0.1:9"})
    assert Site.objects.get().private_servers == []
    client.force_login(User.objects.create_superuser("root"))
    client.post("/crawls/new/", {"url": "127.0.0.1:9"})
    assert Site.objects.get().private_servers == ["127.0.0.1:9"]


def test_crawling_needs_a_sign_in_and_the_permission(client):
    assert client.post("/crawls/new/", {"url": "a.test"}).url.startswith("/login/")
    searcher = User.objects.create_user("mei")
    searcher.groups.add(Group.objects.get(name="Searchers"))
    client.force_login(searcher)
    assert client.post("/crawls/new/", {"url": "a.test"}).status_code == 403
    assert not Site.objects.exists()


def test_another_groups_crawl_cannot_be_seen_steered_or_taken_over(client, crawler):
    hidden = start("http://secret.test/", access="groups", trusted=False)
    for path in (f"/crawls/{hidden.pk}/", f"/crawls/{hidden.pk}/visits/", f"/sites/{hidden.site_id}/options/"):
        assert client.get(path).status_code == 404
    assert client.post(f"/crawls/{hidden.pk}/cancel/").status_code == 404
    assert "secret.test" not in client.get("/sites/").text + client.get("/crawls/").text
    client.post("/crawls/new/", {"url": "secret.test", "access": "public"})
    assert Site.objects.get().access == "groups"


def test_the_page_says_how_to_start_a_worker_while_there_is_none(client, crawler):
    path = start("http://a.test/", trusted=False).get_absolute_url()
    assert "No worker is running" in client.get(path).text
    Worker.objects.create(name="w", crawls=True, indexes=False)
    assert "No worker is running" not in client.get(path).text


def test_the_buttons_pause_resume_cancel_and_crawl_again(client, crawler):
    pk = start("http://a.test/", trusted=False).pk
    for action, state in (("pause", "paused"), ("resume", "queued"), ("cancel", "cancelled"), ("again", "queued")):
        client.post(f"/crawls/{pk}/{action}/")
        assert Crawl.objects.latest("pk").state == state
    assert Crawl.objects.count() == 2


def test_a_count_leads_to_its_visits_with_reason_and_referrer(client, crawler, serve):
    site = serve({"/": page("", "/ok", "/gone?<script>"), "/ok": page("fine")})
    path = crawl(site.url).get_absolute_url()
    assert f"{path}visits/?outcome=http_error" in client.get(path).text
    listed = client.get(f"{path}visits/?outcome=http_error").text
    assert "answered 404" in listed
    assert f'href="{site.url}"' in listed
    assert "/ok" not in listed
    assert "<script>" not in listed
    for query, count in (("", 3), ("outcome=pages", 2), ("outcome=pages&depth=1", 1)):
        assert f"<small>{count}</small>" in client.get(f"{path}visits/?{query}").text


def test_a_schedule_can_be_saved_without_starting_a_crawl(client, crawler):
    response = client.post("/crawls/new/", {"url": "a.test", "schedule": "daily 03:00", "save": ""}, follow=True)
    assert "Next crawl" in response.text
    assert not Crawl.objects.exists()


def test_the_list_of_sites_counts_the_pages_kept_through_an_outage(client, crawler, serve):
    site = serve({"/": page("home", "/a"), "/a": page("a")})
    crawl(site.url)
    site.routes["/a"] = Reply(status=500)
    assert crawl(site.url, retries=0).stored == 1
    assert 'data-label="Pages">2</td>' in client.get("/sites/").text
