import pytest
from django.contrib.auth.models import User
from prometheus_client.parser import text_string_to_metric_families

from tests.support.crawling import crawl, start, update_index
from tests.support.server import page
from watches.models import Watch
from webcrawl.models import Token

pytestmark = pytest.mark.usefixtures("db")


def as_user(user):
    return {"Authorization": f"Bearer {Token.issue(user, 'test')}"}


def test_only_staff_with_a_token_get_them(client, admin):
    assert client.get("/metrics").status_code == 401
    assert client.get("/metrics", headers={"Authorization": "Bearer guess"}).status_code == 401
    assert client.get("/metrics", headers=as_user(User.objects.create_user("lin"))).status_code == 403


def test_they_follow_crawls_the_index_searches_and_deliveries(client, admin, serve):
    def figures():
        families = text_string_to_metric_families(client.get("/metrics", headers=as_user(admin)).text)
        samples = (sample for family in families for sample in family.samples)
        return {" ".join([each.name[9:], *each.labels.values()]): each.value for each in samples}

    url = serve({"/": page("tea", "/a", "/gone"), "/a": page("coffee")}).url
    crawl(url)
    start(url)
    before = figures()
    wanted = {"pages": 2, "visits stored": 2, "visits http_error": 1, "visits dns": 0, "open_crawls queued": 1}
    assert before.items() >= (wanted | {"queued_urls": 1, "consumer_changes index": 2, "failed_deliveries": 0}).items()
    update_index()
    client.get("/api/search?q=tea")
    Watch.objects.create(owner=admin).reports.create(due_at=admin.date_joined, attempts=1, failures=[["refused"]])
    after = figures()
    assert (after["consumer_lag_seconds index"], after["failed_deliveries"]) == (0, 1)
    assert after["search_seconds_count"] == before["search_seconds_count"] + 1
