import pytest
from bs4 import BeautifulSoup
from django.contrib.auth.models import Group, User
from django.test import Client

pytestmark = pytest.mark.usefixtures("db")


def link_from(response):
    return BeautifulSoup(response.text, "lxml").select_one("#invitation").text


def opening(link):
    colleague = Client()
    colleague.get(link)
    colleague.post(link)
    return colleague


@pytest.mark.parametrize(("role", "status"), [("search", 403), ("crawl", 200)])
def test_an_invitation_signs_a_colleague_in_once_with_their_role(client, admin, role, status):
    link = link_from(client.post("/people/", {"username": "王芳", "role": role}))
    colleague = opening(link)
    assert (colleague.get("/account/").status_code, colleague.get("/crawls/new/").status_code) == (200, status)
    assert colleague.get("/people/").status_code == 403
    assert opening(link).get("/account/").status_code == 302


def test_a_name_that_is_taken_makes_no_second_user_and_a_new_link_can_be_had(client, admin):
    client.post("/people/", {"username": "Wang", "role": "search"})
    assert "Someone has this name already" in client.post("/people/", {"username": "wang", "role": "crawl"}).text
    wang = User.objects.exclude(pk=admin.pk).get()
    assert opening(link_from(client.post("/people/", {"link-for": wang.pk}))).get("/account/").status_code == 200


def test_the_role_holds_though_its_group_is_gone(client, admin):
    Group.objects.filter(name="Crawlers").delete()
    client.post("/people/", {"username": "wang", "role": "crawl"})
    assert User.objects.get(username="wang").has_perm("crawls.add_crawl")


def test_a_crawler_adds_nobody(client, crawler):
    assert client.post("/people/", {"username": "wang", "role": "crawl"}).status_code == 403
    assert User.objects.count() == 1


def test_a_preview_does_not_use_a_link_up_and_a_new_link_ends_the_old(client, admin):
    first = link_from(client.post("/people/", {"username": "wang", "role": "search"}))
    assert [Client().get(first).status_code for _ in range(2)] == [200, 200]
    client.post("/people/", {"link-for": User.objects.get(username="wang").pk})
    assert opening(first).get("/account/").status_code == 302
