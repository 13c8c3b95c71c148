import pytest
from django.contrib.auth.models import Group
from django.core.files.uploadedfile import SimpleUploadedFile

from crawls.models import Site
from crawls.options import rule_checks
from crawls.sites import audiences, removal, saving, site_file
from crawls.sites.audiences import Audience
from crawls.sites.edits import Edit
from tests.support.crawling import crawl
from tests.support.forms import submit
from tests.support.shop import SITE_FILE

pytestmark = pytest.mark.usefixtures("db")

START = "start = '127.0.0.1:9'\n"
FOR_HR = Audience("groups", frozenset({"人事处"}))


def upload(client, data):
    data = data.encode() if isinstance(data, str) else data
    return client.post("/sites/upload/", {"file": SimpleUploadedFile("s.toml", data)}, follow=True)


@pytest.fixture
def restricted():
    edit = Edit("HR", ["http://127.0.0.1:9/"], FOR_HR, {"depth": 5, "auth": "mei:hunter2"}, is_from_file=True)
    return saving.apply(None, edit, None).site


def test_a_site_survives_download_and_upload_without_its_secrets(client, crawler):
    notepad = ('# 书店\ncookie = "a=hunter2"\n' + SITE_FILE.replace("ORIGIN", "http://a.test")).replace("\n", "\r\n")
    upload(client, notepad.encode("utf-16"))
    saved = Site.objects.get()
    downloaded = client.get(f"/sites/{saved.pk}/site.toml").content
    assert b"hunter2" not in downloaded
    Site.objects.update(saved_options={})
    submit(client, upload(client, downloaded), "[name=choice]", choice="replace")
    assert Site.objects.get().saved_options == saved.saved_options
    assert len(saved.saved_options["rules"]) == 2
    assert "Did you mean “depth”" in upload(client, b"start = 'a.test'\ndeph = 1").text
    assert "single ones" in upload(client, b'allow = "\\d"').text


def test_a_file_for_a_saved_address_shows_the_differences_and_waits_for_a_choice(client, admin, restricted):
    offer = upload(client, START + "depth = 1\ncookie = 'a=topsecret'")
    assert '<th scope="row">Depth</th><td>5</td><td>1</td>' in offer.text
    assert "topsecret" not in offer.text
    assert Site.objects.get().options().depth == 5
    submit(client, offer, "[name=choice]", choice="new")
    assert [(site.name, site.options().depth) for site in Site.objects.order_by("pk")] == [
        ("HR", 5),
        ("127.0.0.1:9", 1),
    ]
    submit(client, offer, "[name=choice]", choice="replace")
    restricted.refresh_from_db()
    options = restricted.options()
    assert (options.depth, options.auth, options.cookie) == (1, "mei:hunter2", ("a=topsecret",))
    assert audiences.of(restricted) == FOR_HR


@pytest.mark.parametrize(("ticked", "audience"), [({}, FOR_HR), ({"widen": "on"}, audiences.EVERYONE)])
def test_a_file_widens_access_only_with_its_own_tick(client, admin, restricted, ticked, audience):
    submit(client, upload(client, START + "public = true"), "[name=choice]", choice="replace", **ticked)
    assert audiences.of(Site.objects.get()) == audience


def test_a_file_finds_its_site_again_after_a_new_name_and_address(client, admin, restricted):
    downloaded = site_file.dump(restricted)
    saving.apply(restricted, Edit("Staff", ["http://127.0.0.1:10/"]), None)
    assert "describes the site “Staff”" in upload(client, downloaded).text


@pytest.mark.parametrize("groups_left", [True, False])
def test_a_restricted_site_is_still_restricted_elsewhere(client, admin, restricted, groups_left):
    if not groups_left:
        Group.objects.filter(name="人事处").delete()
    downloaded = client.get(f"/sites/{restricted.pk}/site.toml").content
    removal.delete_site(restricted)
    Group.objects.filter(name="人事处").delete()
    upload(client, downloaded)
    site = Site.objects.live().get()
    assert (site.name, site.uuid) == ("HR", restricted.uuid)
    assert audiences.of(site) == (FOR_HR if groups_left else audiences.SUPERUSERS)


def test_a_file_is_no_way_at_a_site_that_the_user_may_not_see(client, crawler, restricted):
    downloaded = site_file.dump(restricted).replace("人事处", "Crawlers")
    said = upload(client, downloaded).text
    assert ("may not crawl" in said, "HR" in said) == (True, False)
    upload(client, downloaded.replace(":9/", ":10/"))
    restricted.refresh_from_db()
    assert (restricted.start_urls, audiences.of(restricted)) == (["http://127.0.0.1:9/"], FOR_HR)
    assert "No group is called" in upload(client, "start = '127.0.0.1:11'\ngroups = 'Nobody'").text


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("access = 'staff'", "access: Choose one of"),
        ("groups = [1]", "groups: Write a list"),
        ("public = true\ngroups = ['A']", "public: The keys access and groups say otherwise"),
        ("id = 7", "id: Leave it"),
    ],
)
def test_unclear_access_or_identity_is_refused(line, said):
    with pytest.raises(ValueError, match=said):
        site_file.parse(START + line)


@pytest.mark.parametrize(
    "request_keys",
    [
        {"method": "POST"},
        {"method": "GET", "data": {"sku": "{id}"}},
        {"data": {"sku": "{id}", "coupon": None, "more": [None]}},
        {"data": []},
        {"form": {"sku": "{id}", "want": ["price", "stock"]}},
    ],
)
def test_a_second_request_comes_through_the_editor_and_the_file_unchanged(client, admin, request_keys):
    rules = rule_checks.check([{"fields": {"id": "h1", "price": {"url": "/p", "json": "p", **request_keys}}}])
    assert request_keys.items() <= rules[0]["fields"][1].items()
    site = saving.apply(None, Edit(start_urls=["http://127.0.0.1:9/"], options={"rules": rules}), None).site
    assert "rules are saved" in submit(client, client.get(f"/sites/{site.pk}/rules/"), "#url", action="save").text
    assert Site.objects.get().options().rules == rules
    assert rule_checks.check(site_file.parse(client.get(f"/sites/{site.pk}/site.toml").text).values["rules"]) == rules


@pytest.mark.parametrize("kind", ["items", "keys", "values"])
def test_the_table_opens_whatever_its_kind_is_called(client, admin, serve, kind):
    done = crawl(serve({"/": "<h1>绿茶</h1>"}).url, rules=rule_checks.check([{"record": kind, "fields": {kind: "h1"}}]))
    shown = client.get(f"/sites/{done.site_id}/records/").text
    assert f"{kind} (1)" in shown
    assert "绿茶" in shown
