"""Export and import keep a site whole, and never show a page to someone new."""

import io
import json
from datetime import timedelta

import pytest
import tomli_w
from django.contrib.auth.models import Group, User
from django.core.management import CommandError, call_command
from django.utils import timezone

from crawls import control
from crawls.importing import sources
from crawls.importing.storing import Importer
from crawls.models import Page, Record, Site
from crawls.reports import exports
from crawls.sites import audiences, removal, saving
from crawls.sites.audiences import Audience
from crawls.sites.edits import Edit
from crawls.terminal import json_line
from tests.support.crawling import finish, stored
from tests.support.product import Product
from tests.support.server import Reply, page
from tests.support.store import ITEM_RULE, ROW_RULE, Store, apply_all, history, records, rules

FOR_HR = Audience("groups", frozenset({"人事处"}))


def crawled(start_urls, audience, **options):
    edit = Edit(start_urls=start_urls, audience=audience, options=options, is_from_file=True)
    return finish(control.start(saving.apply(None, edit, None).site)[0]).site


def export():
    return [json.loads(json_line(row)) for row in exports.pages(Site.objects.live().order_by("pk"), None)]


def start_afresh():
    for site in Site.objects.live():
        removal.delete_site(site)
    apply_all()
    Group.objects.filter(name="人事处").delete()


def audiences_of(path):
    return {audiences.of(each.site) for each in Page.objects.filter(url__endswith=path)}


@pytest.fixture
def take_in(db, tmp_path, capsys):
    """Imports rows, or lines as they are, and gives what was said."""

    def run(rows, *flags):
        lines = (row if isinstance(row, str) else json.dumps(row) for row in rows)
        (tmp_path / "pages.jsonl").write_text("\n".join(lines))
        call_command("import", tmp_path / "pages.jsonl", *flags)
        return "".join(capsys.readouterr())

    return run


@pytest.fixture
def namesakes(db, serve):
    host = serve({"*": lambda request: page(f"about {request.path}")})
    return [crawled([host.url, host.url + path], who) for path, who in (("news", audiences.EVERYONE), ("hr", FOR_HR))]


def as_version_1(rows):
    return [{name: row[name] for name in exports.PAGE_COLUMNS} | {"site": rows[0]["site"]} for row in rows]


@pytest.mark.parametrize("elsewhere", [True, False])
@pytest.mark.parametrize("order", [1, -1])
def test_two_sites_on_one_host_are_each_as_private_as_before(namesakes, take_in, elsewhere, order):
    rows = export()[::order]
    if elsewhere:
        start_afresh()
    for _ in range(2):
        take_in(rows)
    assert (audiences_of("/news"), audiences_of("/hr")) == ({audiences.EVERYONE}, {FOR_HR})
    assert set(Site.objects.values_list("uuid", "name")) == {(site.uuid, site.name) for site in namesakes}
    assert Page.objects.count() == 4


@pytest.mark.parametrize("first_is", [audiences.EVERYONE, audiences.SIGNED_IN, None], ids=["public", "users", "absent"])
def test_a_version_1_export_says_nothing_of_access_so_nobody_gains_any(namesakes, take_in, first_is):
    rows = as_version_1(export())
    saving.apply(namesakes[0], Edit(audience=first_is), None) if first_is else start_afresh()
    said, again = take_in(rows), take_in(rows)
    assert audiences_of("/hr") - {FOR_HR} == {audiences.SUPERUSERS}
    assert ("--public" in said, "stored" in again) == (True, False)


def test_pages_of_a_site_that_has_since_been_opened_go_beside_it_unless_told(namesakes, take_in):
    rows = export()[2:]
    Page.objects.filter(url__endswith="/hr").delete()
    saving.apply(namesakes[1], Edit(audience=audiences.SIGNED_IN), None)
    assert "More people may search" in take_in(rows)
    take_in(rows)
    assert (audiences_of("/hr"), Site.objects.count()) == ({FOR_HR}, 3)
    take_in(rows, "--public")
    assert (audiences_of("/hr"), Site.objects.count()) == ({FOR_HR, audiences.EVERYONE}, 3)


def test_an_export_from_when_a_site_was_public_does_not_open_it_again(namesakes, take_in):
    rows = export()
    saving.apply(namesakes[0], Edit(audience=FOR_HR), None)
    take_in(rows)
    assert (audiences_of("/news"), Site.objects.count()) == ({FOR_HR}, 2)


def test_pages_from_no_site_do_not_join_their_hosts_public_one(take_in, serve):
    host = serve({"/": page("home")})
    crawled([host.url], audiences.EVERYONE)
    for _ in range(2):
        take_in([{"url": host.url + "draft", "puredata": "not for visitors"}])
    assert (audiences_of("/draft"), Site.objects.count()) == ({audiences.SIGNED_IN}, 2)


def test_pages_from_no_site_are_as_private_as_any_site_on_their_host(take_in, serve):
    host = serve({"*": lambda request: page(request.path)})
    crawled([host.url], audiences.SIGNED_IN)
    crawled([host.url + "hr/"], FOR_HR)
    take_in([{"url": host.url + "hr/", "puredata": "salaries"}])
    assert audiences_of("/hr/") == {FOR_HR, audiences.SUPERUSERS}


def test_a_sites_settings_count_on_whichever_line_they_stand(take_in, serve):
    site = crawled([serve({"/": page("home", "/a"), "/a": page("a")}).url], FOR_HR, depth=7, auth="mei:hunter2")
    rows, before = export()[::-1], (site.start_urls, site.options())
    start_afresh()
    take_in(rows)
    assert (Site.objects.get().start_urls, Site.objects.get().options()) == before


def test_two_records_that_share_an_id_stay_two(take_in):
    row = {"_site": "Shop", "_record": "fruit", "_key": "1", "id": "1"}
    for _ in range(2):
        take_in([row | {"_url": f"a.test/{name}", "name": name} for name in ("apple", "pear")])
        assert (records("name").keys(), Record.objects.count()) == ({"apple", "pear"}, 2)


def test_an_old_export_undoes_no_newer_crawl_and_a_newer_one_adds_history(take_in, serve):
    store = Store(serve, size=2)
    site = crawled([store.url], FOR_HR, rules=rules(ITEM_RULE))
    old = export()
    store.texts["oolong"], store.prices["oolong"] = "Now roasted.", 6
    finish(control.start(site)[0])
    new = export()
    for before, after in (([], old), (old, new)):
        if before:
            start_afresh()
            take_in(before)
        take_in(after)
        assert "Now roasted" in stored()["/item/oolong"].puredata
        assert (records("title")["oolong"].values["price"], Record.objects.count()) == ("6", 2)
        assert history(records("title")["oolong"]) == [["price", "5"]]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('{"url": "a.test/x", "html": "x", "depth": 1e999}', "infinite"),
        ('{"url": "a.test/x", "puredata": "x", "leaves": [NaN]}', "no number"),
        ('{"url": "a.test/x", "puredata": "x", "title": "half \\ud83d"}', "surrogate"),
        ('{"url": "a.test/x", "html": "x", "site": "\\udc00"}', "surrogate"),
        ('{"url": "a.test/x", "html": "x", "site_access": "staff"}', "access"),
        ('{"url": "a.test/x", "html": "x", "site_uuid": 7}', "UUID"),
        ('{"url": "a.test/x", "html": "x", "records": [{"kind": "a"}]}', "values"),
        ('{"_record": "a", "_url": "a.test", "_key": "99999999999999999999"}', "too long"),
        ('{"_record": "a", "_url": "a.test", "x": ' + "[" * 50 + "1" + "]" * 50 + "}", "nested"),
        ("[1]", "not a JSON object"),
    ],
)
def test_a_bad_line_is_reported_and_the_rest_are_stored(take_in, line, said):
    told = take_in([{"url": "a.test/a", "html": "tea"}, line, {"url": "a.test/b", "html": "coffee"}])
    assert said in told.partition("Line 2: ")[2].splitlines()[0]
    assert stored().keys() == {"/a", "/b"}


def test_a_page_from_the_future_can_still_be_replaced(take_in):
    for text, days in (("tea", 1000), ("coffee", 1)):
        take_in([{"url": "a.test/", "html": text, "changed_at": str(timezone.now() + timedelta(days=days))}])
    assert stored()["/"].puredata == "coffee"


def many_lines(text):
    return [{"url": f"a.test/{number}", "html": f"{text} of page {number}"} for number in range(250)]


@pytest.mark.parametrize("is_purged", [True, False])
def test_a_site_that_is_deleted_meanwhile_is_named_and_gets_no_more_pages(take_in, monkeypatch, is_purged):
    def delete_it():
        for site in Site.objects.live():
            removal.delete_site(site)
        if is_purged:
            apply_all()

    run = Importer.run
    with monkeypatch.context() as patch, pytest.raises(CommandError, match="Deleted during the import: a.test"):
        patch.setattr(Importer, "run", lambda self, entries, on_batch: run(self, entries, delete_it))
        take_in(many_lines("tea"))
    apply_all()
    assert Page.objects.count() == 0


def test_a_second_import_completes_one_that_was_killed(take_in):
    def die():
        raise KeyboardInterrupt

    take_in(many_lines("tea")[:150])
    file = io.BufferedReader(io.BytesIO(b"".join(map(json_line, many_lines("coffee")))))
    with pytest.raises(KeyboardInterrupt):
        Importer(False, print).run(sources.of_file(file), die)
    take_in(many_lines("coffee"))
    assert (Site.objects.count(), Page.objects.filter(puredata__startswith="coffee").count()) == (1, 250)
    assert not Site.objects.get().changes.exclude(state="applied").exists()


def test_a_download_has_options_for_crawlers_and_sealed_credentials_for_superusers_alone(client, crawler, serve):
    crawled([serve({"/": page("tea")}).url], audiences.SIGNED_IN, auth="mei:hunter2", depth=3)
    given = []
    for user in (User.objects.create_user("mei"), crawler, User.objects.create_superuser("root")):
        client.force_login(user)
        line = client.get("/pages/").getvalue()
        assert b"hunter2" not in line
        given.append(set(json.loads(line)["site_settings"]) - {"start_urls"})
    assert given == [set(), {"options"}, {"options", "private_servers", "sealed_credentials"}]


def test_a_shop_moves_to_another_installation_whole_and_is_crawled_on_there(product, serve, tmp_path_factory):
    store = Store(serve, size=3)
    store.lists = [{"a": 1}]
    store.server.routes["*"] = lambda request: store.answer(request) if request.headers["X-Key"] else Reply(status=401)
    old = Product(tmp_path_factory.mktemp("old"))
    site_rules = [ITEM_RULE, ROW_RULE | {"store": False}]
    (old.folder / "shop.toml").write_text(tomli_w.dumps({"start": store.url, "groups": "人事处", "rules": site_rules}))
    old.run("crawl", "--config", "shop.toml", "--name", "Shop", "--header", "X-Key: hunter2")
    store.prices["oolong"], store.lists = 6, [{"a": 2}]
    old.run("crawl", "--site", "Shop")
    exported = old.run("export")
    assert ("1 records are on pages that are not stored" in exported.stderr, "hunter2" in exported.stdout) == (
        True,
        False,
    )
    (product.folder / "pages.jsonl").write_text(exported.stdout)
    (product.folder / "records.jsonl").write_text(before := old.run("export", "--records").stdout)
    product.run("import", "pages.jsonl", "--secret-key", old.folder / "data/secret-key")
    product.run("import", "records.jsonl")
    assert "0 new, 0 changed, 0 removed" in product.run("crawl", "--site", "Shop").stdout

    def lasting(lines):
        rows = [json.loads(line) | {"_last_seen": 0, "_site_settings": 0} for line in lines.splitlines()]
        return sorted(rows, key=lambda row: row["_key"])

    assert lasting(product.run("export", "--records").stdout) == lasting(before)
    assert sum(len(row["_history"]) for row in lasting(before)) == 2
    assert product.run("sites").stdout == old.run("sites").stdout


def test_credentials_under_another_key_pause_the_crawl_until_that_key_is_given(take_in, serve, settings, tmp_path):
    crawled([serve({"/": page("tea")}).url], FOR_HR, auth="mei:hunter2")
    rows = export()
    start_afresh()
    (tmp_path / "key").write_text(settings.SECRET_KEY + "\n")
    settings.SECRET_KEY = "another"
    assert "sealed with another secret key" in take_in(rows)
    paused = finish(control.start(Site.objects.get())[0])
    assert (paused.state, "another secret key" in paused.message) == ("paused", True)
    take_in(rows, "--secret-key", tmp_path / "key")
    assert Site.objects.get().options().auth == "mei:hunter2"
    assert finish(control.start(paused.site)[0]).state == "finished"
