"""A site stays the same site, with all that it has, through every way of editing it in the browser."""

import pytest
from django.contrib.auth.models import Group, User

from crawls import control
from crawls.models import Crawl, Site
from crawls.options import rule_checks
from crawls.sites import audiences, removal, saving
from crawls.sites.audiences import Audience
from crawls.sites.edits import Edit, Refused
from tests.support.crawling import crawl, finish, start, stored
from tests.support.forms import save_options, submit
from tests.support.server import Reply, page

pytestmark = pytest.mark.usefixtures("db")

OPTIONS = {
    "rules": rule_checks.check([{"record": "notice", "fields": {"title": "h1"}}]),
    "schedule": "daily 03:00 UTC",
    "deny": ("logout",),
    "auth": "mei:hunter2",
    "login_url": "http://127.0.0.1:9/login",
    "login_field": ("user=mei", "password=hunter2"),
    "header": ("X-Key: k1", "X-Other: k2"),
    "cookie": ("a=1; b=2",),
}
PATHS = [("/sites", "options"), ("/admin/crawls/site", "change")]
FOR_CRAWLERS = Audience("groups", frozenset({"Crawlers"}))


@pytest.fixture
def intranet():
    edit = Edit("Intranet", ["http://127.0.0.1:9/"], FOR_CRAWLERS, OPTIONS)
    return saving.apply(None, edit, None).site


def everything(site):
    site = Site.objects.get(pk=site.pk)
    return {
        "name": site.name,
        "start_urls": site.start_urls,
        "audience": audiences.of(site),
        "next_run_at": site.next_run_at,
        **vars(site.options()),
    }


def group(name):
    return Group.objects.get(name=name).pk


@pytest.mark.parametrize(
    ("typed", "changed"),
    [
        ({"url": "127.0.0.1:10"}, {"start_urls": ["http://127.0.0.1:10/"]}),
        ({"urls": "127.0.0.1:9/hr"}, {"start_urls": ["http://127.0.0.1:9/", "http://127.0.0.1:9/hr"]}),
        ({"name": " 内  网 "}, {"name": "内 网"}),
        ({"login_url": "127.0.0.1:9/sso"}, {"login_url": "http://127.0.0.1:9/sso"}),
        ({"login_field": "password=new"}, {"login_field": ("user=mei", "password=new")}),
        ({"header": "x-key: k3"}, {"header": ("X-Other: k2", "x-key: k3")}),
        ({"cookie": "b=3"}, {"cookie": ("a=1", "b=3")}),
        ({"deny": "", "timeout": "20"}, {"deny": ()}),
        ({}, {}),
    ],
)
def test_an_edit_changes_only_itself_and_says_so(client, admin, intranet, typed, changed):
    before = everything(intranet)
    said = save_options(client, intranet, **typed).text
    assert everything(Site.objects.get()) == before | changed
    assert ("Changed: " in said) == bool(changed)
    assert "hunter2" not in said


def test_forgetting_removes_the_credentials_and_the_sign_in_that_needs_them(client, admin, intranet):
    save_options(client, intranet, forget_secrets="on", auth="lin:new")
    options = Site.objects.get().options()
    assert (options.chosen(secret=True), options.login_url) == ({"auth": "lin:new"}, "")


def test_a_form_that_was_opened_earlier_undoes_nobodys_work(client, admin, intranet):
    saving.apply(intranet, Edit(audience=audiences.EVERYONE), None)
    options, in_admin = (client.get(f"{path}/{intranet.pk}/{end}/") for path, end in PATHS)
    saving.apply(intranet, Edit(audience=FOR_CRAWLERS, options={"threads": 3}), None)
    submit(client, options, "[name=save]", save="", timeout="60")
    submit(client, in_admin, "[name=access]", name="Renamed")
    now = everything(intranet)
    assert (now["audience"], now["threads"], now["timeout"], now["name"]) == (FOR_CRAWLERS, 3, 60, "Renamed")


def test_typing_a_saved_address_offers_to_crawl_it_as_saved(client, admin, intranet):
    before = everything(intranet)
    offer = submit(client, client.get("/crawls/new/"), "[name=url]", url="127.0.0.1:9", access="public")
    assert "“Intranet” exists already" in offer.text
    assert not Crawl.objects.exists()
    submit(client, offer, "a[href*=options]")
    assert (Crawl.objects.get().options().deny, everything(intranet)) == (("logout",), before)


@pytest.mark.parametrize(("is_member", "said"), [(True, "“HR” has this address"), (False, "may not crawl")])
def test_correcting_an_address_to_another_sites_touches_neither(client, crawler, is_member, said):
    owners = Audience("groups", frozenset({"Crawlers" if is_member else "Searchers"}))
    other = saving.apply(None, Edit("HR", ["http://127.0.0.1:9/hr"], owners), None).site
    mine = saving.apply(None, Edit(start_urls=["http://127.0.0.1:9/rh"]), crawler).site
    before = everything(other), everything(mine)
    assert said in save_options(client, mine, url="127.0.0.1:9/hr").text
    assert (everything(other), everything(mine)) == before


def test_names_are_unique_whatever_their_case_and_a_deleted_site_gives_its_name_up(client, admin, intranet):
    first, second = (start("http://127.0.0.1:9/", f"http://127.0.0.1:9/{path}").site for path in ("news", "hr"))
    assert (first.name, second.name) == ("127.0.0.1:9 +1", "127.0.0.1:9 +1 (2)")
    assert "Another site is called" in save_options(client, first, name="INTRANET").text
    removal.delete_site(intranet)
    save_options(client, first, name="Intranet")
    assert Site.objects.named("intranet").get() == first
    with pytest.raises(Refused, match="deleted"):
        saving.apply(intranet, Edit(name="Back"), None)


def test_a_site_is_found_by_its_number_then_its_name_then_its_address(intranet):
    numeric = saving.apply(None, Edit(str(intranet.pk), ["http://127.0.0.1:10/"]), None).site
    found = [Site.objects.named(typed).get() for typed in (str(intranet.pk), "127.0.0.1:9", "http://127.0.0.1:10")]
    assert found == [intranet, intranet, numeric]


@pytest.mark.parametrize("place", PATHS)
@pytest.mark.parametrize(
    ("before", "access", "groups", "after"),
    [
        (audiences.SIGNED_IN, "users", ["Crawlers"], FOR_CRAWLERS),
        (audiences.EVERYONE, "public", ["Crawlers"], FOR_CRAWLERS),
        (FOR_CRAWLERS, "users", ["Crawlers"], audiences.SIGNED_IN),
        (audiences.SIGNED_IN, "groups", [], "at least one group"),
        (FOR_CRAWLERS, "groups", [], "at least one group"),
        (audiences.SIGNED_IN, "public", ["Crawlers"], "both public and"),
    ],
)
def test_a_choice_of_access_and_groups_means_what_it_looks_like(client, admin, place, before, access, groups, after):
    site = saving.apply(None, Edit(start_urls=["http://127.0.0.1:9/"], audience=before), None).site
    form = client.get(f"{place[0]}/{site.pk}/{place[1]}/")
    # Twice, as after a double click.
    for _ in range(2):
        said = submit(client, form, "[name=access]", save="", access=access, groups=list(map(group, groups))).text
        if isinstance(after, str):
            assert after in said
        assert everything(site)["audience"] == (before if isinstance(after, str) else after)


def test_a_program_that_posts_the_options_twice_does_not_undo_its_restriction(client, admin):
    site = saving.apply(None, Edit(start_urls=["http://127.0.0.1:9/"]), None).site
    for _ in range(2):
        sent = {"url": "127.0.0.1:9", "access": "users", "groups": group("Crawlers"), "save": ""}
        client.post(f"/sites/{site.pk}/options/", sent)
        assert everything(site)["audience"] == FOR_CRAWLERS


@pytest.mark.parametrize("typed", [{"url": "127.0.0.1:9/hr/"}, {"scope": "host"}])
def test_a_crawler_cannot_turn_an_admins_password_on_the_rest_of_its_host(client, crawler, typed):
    edit = Edit(start_urls=["http://127.0.0.1:9/docs/"], options={"scope": "folder", "auth": "mei:hunter2"})
    site = saving.apply(None, edit, None).site
    assert "someone else" in save_options(client, site, **typed).text
    assert "Changed: Start URLs" in save_options(client, site, url="127.0.0.1:9/docs/v2/").text


@pytest.mark.parametrize(
    "typed",
    [
        {"access": "public", "groups": []},
        {"access": "users"},
        {"groups": ["Crawlers", "Searchers"]},
        {"access": "public", "groups": [], "forget_secrets": "on"},
        {"url": "127.0.0.1:10"},
        {"urls": "127.0.0.1:10"},
        {"login_url": "127.0.0.1:10/login"},
        {"proxy": "http://127.0.0.1:10"},
        {"scope": "domain"},
        {"insecure": "on"},
        {"url": "127.0.0.1:10", "auth": "lin:own"},
        {"url": "127.0.0.1:10", "preview": ""},
    ],
)
def test_a_crawler_can_neither_publish_nor_divert_an_admins_password(client, crawler, intranet, typed):
    before = everything(intranet)
    typed = typed | ({"groups": list(map(group, typed["groups"]))} if "groups" in typed else {})
    assert "someone else" in save_options(client, intranet, **typed).text
    assert everything(intranet) == before


def test_pages_that_an_admins_password_opened_stay_guarded_after_it_is_forgotten(client, crawler, intranet):
    save_options(client, intranet, forget_secrets="on", url="127.0.0.1:10", threads="3")
    assert "only a superuser" in save_options(client, intranet, access="public", groups=[]).text
    now = everything(intranet)
    assert (now["start_urls"], now["auth"], now["audience"]) == (["http://127.0.0.1:10/"], "", FOR_CRAWLERS)
    assert Site.objects.get().private_servers == []


def test_a_crawler_is_free_with_their_own_password_and_a_colleague_is_not(client, crawler):
    client.post("/crawls/new/", {"url": "127.0.0.1:9", "auth": "lin:own", "save": ""})
    site = Site.objects.get()
    save_options(client, site, url="127.0.0.1:10", access="public")
    assert [everything(site)[name] for name in ("auth", "audience")] == ["lin:own", audiences.EVERYONE]
    colleague = User.objects.create_user("wei")
    with pytest.raises(Refused, match="somewhere new"):
        saving.apply(site, Edit(start_urls=["http://127.0.0.1:11/"]), colleague)


def test_credentials_that_cannot_be_read_outlast_an_edit(client, admin, intranet, settings):
    right_key, settings.SECRET_KEY = settings.SECRET_KEY, "another"
    saving.apply(intranet, Edit(name="Renamed", options={"threads": 3}), None)
    settings.SECRET_KEY = right_key
    assert everything(intranet)["auth"] == "mei:hunter2"


def test_a_new_address_ends_the_open_crawl_and_its_retries(client, admin, serve):
    site = serve({"/": page("home", "/broken"), "/broken": Reply(status=500)})
    done = crawl(site.url, retries=0)
    under_way = control.fetch_now(done.site, site.url)
    save_options(client, done.site, url=serve({}).url)
    assert Crawl.objects.get(pk=under_way.pk).state == "cancelled"
    assert "other start URLs now" in client.post(f"/crawls/{done.pk}/retry/", follow=True).text


def test_a_retry_uses_the_new_timeout_but_not_new_patterns(client, admin, serve):
    site = serve({"/": page("home", "/slow"), "/slow": Reply(page("slow", "/more"), wait=1), "/more": page("more")})
    done = crawl(site.url, timeout=0.3, retries=0)
    save_options(client, done.site, timeout="30", deny="more")
    client.post(f"/crawls/{done.pk}/retry/")
    assert (finish(done).failed, stored().keys()) == (0, {"/", "/slow", "/more"})


def test_a_crawl_with_only_cookies_carries_on_under_another_secret_key(serve, settings):
    def set_cookie_and_pause(request):
        control.pause(Crawl.objects.get())
        return Reply(page("home", "/a"), headers={"Set-Cookie": "seen=1"})

    site = serve({"/": set_cookie_and_pause, "/a": Reply(page("a"), headers={"Set-Cookie": "more=1"})})
    paused = crawl(site.url)
    assert (paused.state, bool(paused.cookies)) == ("paused", True)
    settings.SECRET_KEY = "another"
    control.resume(paused)
    assert (finish(paused).state, stored().keys()) == ("finished", {"/", "/a"})
