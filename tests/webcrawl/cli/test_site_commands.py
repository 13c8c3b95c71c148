"""Saved sites from the command line and the API."""

import json

import pytest
from django.contrib.auth.models import Group, User
from django.core.management import CommandError, call_command

from crawls.models import Site
from crawls.sites import audiences, site_file
from tests.support.server import Reply, page
from webcrawl.models import Token

URL = "http://127.0.0.1:9/"
SIGN_IN = ("--login-url", URL + "login", "--login-field", "user=mei", "--login-field", "password=hunter2")


@pytest.fixture
def queue(db, capsys):
    """Runs `crawl --background`, and gives what it said."""

    def run(*words):
        call_command("crawl", "--background", *map(str, words))
        return capsys.readouterr().err

    return run


def chosen():
    options = Site.objects.get().options()
    return options.chosen() | options.chosen(secret=True)


def test_a_saved_site_is_listed_and_crawled_by_name_at_its_new_address(product, serve):
    def guarded(request):
        return page("staff only") if request.headers["Authorization"] == "Basic bWVpOmh1bnRlcjI=" else Reply(status=401)

    old, new = serve({"/": guarded}), serve({"/": guarded})
    product.run("crawl", old.url, "--auth", "mei:hunter2", "--name", "内网", "--group", "searchers", "-d", 4)
    assert "Start URLs: " in product.run("crawl", "--site", "内网", new.url).stderr
    assert [result["url"] for result in product.search("staff")["results"]] == [new.url]
    [site] = json.loads(product.run("sites", "--json").stdout)
    assert (site["name"], site["groups"], site["options"], site["pages"]) == ("内网", ["Searchers"], {"depth": 4}, 1)
    listed = product.run("sites").stdout
    assert all(word in listed for word in ("内网", new.url, "Members of Searchers", "saved credentials"))
    assert "hunter2" not in listed


def test_flags_with_a_site_change_only_themselves(queue):
    queue(URL, "--name", "A", "-d", 5, "--sitemaps", "--max-pages", 9, "--auth", "mei:hunter2")
    assert "Changed" not in queue("--site", "a")
    said = queue("--site", "A", "-t", 3, "--unset", "max-pages", "--header", "X-Key: topsecret")
    assert chosen() == {
        "depth": 5,
        "sitemaps": True,
        "threads": 3,
        "auth": "mei:hunter2",
        "header": ("X-Key: topsecret",),
    }
    assert ("Threads: 10 → 3" in said, "topsecret" in said) == (True, False)


def test_by_its_address_a_site_takes_its_options_from_the_flags_and_keeps_its_credentials(queue):
    queue(URL, "-d", 5, "--schedule", "every 6 hours", "--auth", "mei:hunter2", "--cookie", "a=1", *SIGN_IN)
    before = chosen()
    queue(URL, "-t", 3)
    assert chosen() == {name: value for name, value in before.items() if name != "depth"} | {"threads": 3}
    queue(URL, "--auth", "", "--unset", "cookie", "--cookie", "b=2")
    assert ("auth" in chosen(), chosen()["cookie"]) == (False, ("b=2",))
    queue(URL, "--forget-credentials")
    assert chosen() == {"schedule": "every 6 hours"}


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--site", "nothing"], "no site is called"),
        (["--site", "A", "--unset", "dept"], "not an option"),
        (["--site", "A", "--name", "b"], "--name: Another site"),
        (["--site", "A", URL + "b"], "“B” has this address"),
        (["--site", "A", "--group", "Nobody"], "--group: No group"),
        (["--site", "A", "--group", "Searchers", "--public"], "not both"),
        ([], "Give a start URL"),
    ],
)
def test_a_refused_command_changes_nothing(queue, words, said):
    queue(URL, "--name", "A")
    queue(URL + "b", "--name", "B")
    before = list(Site.objects.values())
    with pytest.raises(CommandError, match=said):
        queue(*words, "-t", 3)
    assert list(Site.objects.values()) == before


def test_an_old_site_file_neither_opens_a_site_again_nor_moves_it(queue, tmp_path):
    queue(URL, "--public", "--auth", "mei:hunter2")
    (file := tmp_path / "site.toml").write_text(site_file.dump(Site.objects.get()))
    queue(URL, "--group", "Searchers")
    assert "its access stays" in queue("--config", file)
    assert (Site.objects.get().access, chosen()) == ("groups", {"auth": "mei:hunter2"})
    file.write_text(file.read_text().replace(":9/", ":10/"))
    with pytest.raises(CommandError, match="with other start URLs"):
        queue("--config", file)
    queue("--config", file, "--site", URL, "--public")
    assert list(Site.objects.values_list("start_urls", "access")) == [(["http://127.0.0.1:10/"], "public")]


@pytest.fixture
def send(client, admin):
    def request(method, path, user=admin, **body):
        headers = {"Authorization": f"Bearer {Token.issue(user, 'test')}"}
        return client.generic(method, f"/api/sites{path}", json.dumps(body), "application/json", headers=headers)

    return request


def test_patch_changes_only_the_keys_that_it_is_given(send):
    options = {"depth": 5, "deny": ["x"], "auth": "mei:hunter2", "rules": [{"allow": "a"}]}
    made = send("POST", "", start_urls=[URL], name="A", groups=["Searchers"], options=options).json()
    path, before = f"/{made['id']}", chosen()
    assert (made["access"], made["groups"]) == ("groups", ["Searchers"])
    patched = send("PATCH", path, name="B", start_urls=[URL + "b"], options={"threads": 3}).json()
    assert (patched["changed"], patched["access"]) == (["name", "start_urls", "threads"], "groups")
    assert chosen() == before | {"threads": 3}
    assert send("PATCH", path).json()["changed"] == []
    send("PATCH", path, options={"depth": None, "deny": None, "auth": None, "rules": [], "threads": None})
    assert chosen() == {"depth": None}
    assert send("PATCH", path, access="users").json()["groups"] == []


def test_a_second_post_replaces_the_options_and_keeps_the_rest(send):
    options = {"depth": 5, "auth": "mei:hunter2", "rules": [{"allow": "a"}]}
    send("POST", "", start_urls=[URL], name="A", groups=["Searchers"], options=options)
    again = send("POST", "", start_urls=[URL], options={"threads": 3, "auth": ""}).json()
    assert (again["name"], again["access"], again["changed"]) == ("A", "groups", ["depth", "threads"])
    assert chosen().keys() == {"threads", "auth", "rules"}


@pytest.mark.parametrize("method", ["POST", "PATCH"])
def test_naming_groups_restricts_a_site_however_often_it_is_sent(send, method):
    made = send("POST", "", start_urls=[URL], access="public").json()
    for _ in range(2):
        path = f"/{made['id']}" * (method == "PATCH")
        assert send(method, path, start_urls=[URL], access="users", groups=["Searchers"]).json()["access"] == "groups"
    assert send(method, path, start_urls=[URL], access="public", groups=["Searchers"]).status_code == 400


def test_patch_has_its_users_rights_and_names_what_it_refuses(send):
    path = "/" + str(send("POST", "", start_urls=[URL], options={"auth": "mei:hunter2"}).json()["id"])
    searcher, crawler = User.objects.create_user("mei"), User.objects.create_user("lin")
    crawler.groups.add(Group.objects.get(name="Crawlers"))
    assert send("PATCH", path, searcher, name="B").status_code == 403
    for body, key in (
        ({"access": "public"}, "access"),
        ({"groups": ["X"]}, "groups"),
        ({"start_urls": ["?"]}, "start"),
    ):
        assert send("PATCH", path, crawler, **body).json()["error"].startswith(key)
    assert audiences.of(Site.objects.get()) == audiences.SIGNED_IN
    send("PATCH", path, groups=["Searchers"])
    assert send("PATCH", path, crawler, name="B").status_code == 404
