import pytest
from django.contrib.auth.models import User

from crawls.models import Site
from tests.support.crawling import stored
from tests.watches.conftest import Api
from watches import channels
from watches.models import Watch

FORM = {"frequency": "crawl", "language": "en"}


def test_a_search_is_watched_with_its_filters_and_edited(tenders, crawler, client, mail):
    path = f"/watches/new/?q=tea&site={tenders.id}&type=pdf&language=zh&order=date"
    made = client.post(path, FORM | {"query": "tea", "notify": "a@example.com", "tells_of_changes": "on"})
    watch = Watch.objects.get()
    assert (made.url, watch.site_id, watch.filters) == (
        f"/watches/{watch.pk}/",
        tenders.id,
        {"type": "pdf", "language": "zh"},
    )
    [kept] = channels.of(watch)
    assert f'value="{kept.id}" id="id_kept_0" checked' in client.get("/watches/new/?q=rice").text
    edit = {"query": "green tea", "kept": kept.id, "notify": "b@example.com", "lift": "type", "tells_of_changes": "on"}
    client.post(f"/watches/{watch.pk}/edit/", FORM | edit)
    watch.refresh_from_db()
    assert (watch.query, watch.filters, len(channels.of(watch))) == ("green tea", {"language": "zh"}, 2)
    client.post(f"/watches/{watch.pk}/delete/")
    assert not Watch.objects.exists()


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ({}, "query: Give a word"),
        ({"query": "-tea"}, "query: Give a word"),
        ({"query": "tea", "notify": [f"u{n}@example.com" for n in range(11)]}, "10 channels"),
        ({"query": "tea", "filters": {"since": "soon"}}, "since"),
        ({"query": "tea", "filters": {"colour": "red"}}, "filters: "),
        ({"query": "tea", "problems": True}, "problems: "),
        ({"query": "tea", "records": "item"}, "records: "),
        ({"query": "tea", "condition": "below"}, "condition: "),
    ],
)
def test_bad_input_is_refused_with_its_cause(api, body, said):
    assert said in api("post", status=400, **{"notify": ["a@example.com"]} | body)["error"]
    assert not Watch.objects.exists()


def test_an_email_address_needs_the_servers_mail_settings(api, settings):
    settings.MAIL_SETTINGS = {}
    assert "WEBCRAWL_MAIL_URL" in api("post", status=400, query="tea", notify=["a@example.com"])["error"]


def test_a_patch_changes_only_what_it_names(tenders, api):
    made = api("post", query="tea", site=Site.objects.get().name, notify=["a@example.com"], problems=True)
    assert api("patch", f"/{made['id']}", frequency="daily") == made | {"frequency": "daily"}
    api("delete", f"/{made['id']}", status=204)
    assert api("get")["items"] == []


def test_watches_and_hidden_sites_are_closed_to_others(tenders, api, client):
    watch = api.watch(site=tenders.id)
    report = watch.reports.create()
    other = User.objects.create_user("mei")
    client.force_login(other)
    theirs = Api(client, other)
    for path in (watch.get_absolute_url(), f"/watches/{watch.pk}/edit/", report.get_absolute_url()):
        assert client.get(path).status_code == 404
    assert client.post(f"/watches/{watch.pk}/delete/").status_code == 404
    for method, path in (("get", ""), ("patch", ""), ("delete", ""), ("post", "/test"), ("get", "/reports")):
        theirs(method, f"/{watch.pk}{path}", status=404)
    assert theirs("get")["items"] == []
    Site.objects.update(access="groups", name="Salaries")
    page_id = stored()["/notice/1.html"].pk
    for asked in ({"site": tenders.id}, {"page": page_id}):
        theirs("post", status=404, notify=["a@example.com"], **asked)
        assert client.get("/watches/new/", asked).status_code == 404
    client.force_login(watch.owner)
    assert "Salaries" not in client.get(watch.get_absolute_url()).text
