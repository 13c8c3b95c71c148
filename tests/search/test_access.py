import pytest
from django.contrib.auth.models import Group, User

from crawls.models import Site
from tests.support.crawling import add_pages

pytestmark = pytest.mark.usefixtures("backend")


@pytest.fixture
def staff_group(db):
    for access in ("public", "users", "groups"):
        site = Site.objects.create(name=f"{access}.test", start_urls=[], access=access)
        add_pages({"a": {"title": f"tea {access}", "puredata": f"tea {access}word", "language": access[:2]}}, site)
    group = Group.objects.create(name="Staff")
    site.groups.add(group)
    return group


def seen(client):
    answer = client.get("/api/search?q=tea").json()
    assert answer["total"] == len(answer["results"]) == len(answer["filters"]["language"])
    assert {result["site"] for result in answer["results"]} == {each["label"] for each in answer["filters"]["site"]}
    return sorted(result["site"] for result in answer["results"])


def test_each_user_finds_and_counts_only_their_sites(client, staff_group):
    assert seen(client) == ["public.test"]
    user = User.objects.create_user("mei")
    client.force_login(user)
    assert seen(client) == ["public.test", "users.test"]
    user.groups.add(staff_group)
    assert seen(client) == ["groups.test", "public.test", "users.test"]


def test_naming_a_hidden_site_finds_nothing(client, staff_group):
    hidden = Site.objects.get(access="groups").pk
    for query in (f"q=tea&site={hidden}", "q=tea&site=groups.test", "q=site:groups.test", "q=groupsword"):
        assert client.get(f"/api/search?{query}").json()["total"] == 0


def test_spelling_is_suggested_only_from_pages_that_the_user_may_see(client, staff_group):
    assert client.get("/api/search?q=publicwrod").json()["suggestion"] == "publicword"
    assert "suggestion" not in client.get("/api/search?q=groupswrod").json()


def test_suggestions_and_saved_copies_follow_the_access_rule(client, staff_group):
    assert client.get("/suggest?q=tea").json()[1] == ["tea public"]
    statuses = {site.access: client.get(f"/pages/{site.pages.get().pk}/").status_code for site in Site.objects.all()}
    assert statuses == {"public": 200, "users": 404, "groups": 404}
