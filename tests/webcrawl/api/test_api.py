import json
import os
import re
import subprocess

import schemathesis
from django.contrib.auth.models import User
from django.core.handlers.wsgi import WSGIHandler
from hypothesis import HealthCheck, given, settings

from crawls.sites import saving
from tests.support.crawling import crawl, start, update_index
from tests.support.product import ROOT
from tests.support.server import page
from tests.support.waiting import eventually
from webcrawl.models import Token


def bearer(user):
    return {"Authorization": f"Bearer {Token.issue(user, 'test')}"}


def test_the_manuals_curl_example_works(product, serve):
    product.serve()
    script = re.search(r"```sh\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.S)[1]
    given = {
        "WEBCRAWL": product.address,
        "TOKEN": product.run("token").stdout.strip(),
        "START": serve({"/": page("绿茶")}).url,
    }

    def total():
        return json.loads(subprocess.check_output(["bash", "-ec", script], env=os.environ | given, timeout=90))["total"]

    assert eventually(total) == 1


def test_a_token_is_stored_hashed_has_its_users_rights_and_can_be_revoked(client, crawler):
    hidden = start("http://secret.test/", access="groups", trusted=False)
    secret = client.post("/account/", {"name": "script"}).context["secret"]
    headers = {"Authorization": f"Bearer {secret}"}
    assert secret not in str(Token.objects.values())
    made = client.post(
        "/api/sites", {"start_urls": ["a.test"], "options": {"depth": "all"}}, "application/json", headers=headers
    )
    assert made.json()["options"] == {"depth": None}
    assert client.get("/api/sites", headers=headers).json()["count"] == 1
    assert client.get(f"/api/crawls/{hidden.pk}", headers=headers).status_code == 404
    assert client.delete(f"/api/sites/{made.json()['id']}", headers=headers).status_code == 403
    assert client.get("/api/sites", headers=bearer(User.objects.create_user("mei"))).status_code == 403
    client.post("/account/", {"revoke": crawler.tokens.get().pk})
    assert client.get("/api/sites", headers=headers).status_code == 401


def test_a_session_alone_cannot_write_and_errors_have_one_shape(client, admin):
    bad = {"start_urls": ["a.test"], "options": {"threads": 0}}
    responses = [
        client.post("/api/sites", bad, "application/json"),
        client.post("/api/sites", bad, "application/json", headers=bearer(admin)),
        client.get("/api/sites?limit=0"),
        client.get("/api/nothing"),
    ]
    assert [(each.status_code, list(each.json())) for each in responses] == [
        (n, ["error"]) for n in (401, 400, 400, 404)
    ]
    assert "GET /api/search" in client.get("/api/docs").text


def test_anonymous_searches_are_limited(client, settings, db):
    settings.WEBCRAWL_SEARCHES_PER_MINUTE = 2
    assert [client.get("/api/search?q=a").status_code for _ in range(3)] == [200, 200, 429]
    assert client.get("/api/search?q=a", headers=bearer(User.objects.create_user("mei"))).status_code == 200


def test_the_embedded_box_searches_from_a_named_origin_only(product, serve, browser):
    site, stranger = serve({"/": page("green 绿茶", title="Tea")}), serve({})
    product.run("crawl", site.url, "--public", "--embed-origin", site.origin)
    product.serve()
    tab = browser.new_page()
    for host, expected in ((site, "green 绿茶"), (stranger, "not available")):
        host.routes["/box"] = f'<body><script src="{product.address}/static/webcrawl/embed.js" data-site="1"></script>'
        tab.goto(host.url + "box")
        tab.fill("input", "绿茶")
        tab.keyboard.press("Enter")
        tab.get_by_text(expected).last.wait_for()


def test_the_embedded_box_says_when_it_corrects_a_query(product, serve, browser):
    site = serve({"/": page("green 绿茶", title="Tea")})
    product.run("crawl", site.url, "--public", "--embed-origin", site.origin)
    product.serve()
    site.routes["/box"] = f'<body><script src="{product.address}/static/webcrawl/embed.js" data-site="1"></script>'
    tab = browser.new_page()
    tab.goto(site.url + "box")
    tab.fill("input", "grean")
    tab.keyboard.press("Enter")
    tab.get_by_text("These are the results for “green”.").wait_for()
    tab.get_by_role("button", name="Search as typed").press("Enter")
    tab.get_by_text("Nothing was found.").last.wait_for()
    tab.get_by_role("button", name="green").click()
    tab.get_by_role("link", name="Tea").wait_for()
    assert tab.input_value("input") == "green"


def test_no_generated_request_is_a_server_error(serve, admin, monkeypatch):
    """No worker runs, and made-up hosts are not looked up, so nothing leaves the process."""
    crawl(serve({"/": page("tea")}).url)
    update_index()
    monkeypatch.setattr(saving, "private_servers", lambda *args: [])
    schema, headers, sent = schemathesis.openapi.from_wsgi("/api/openapi.json", WSGIHandler()), bearer(admin), []
    operations = [each.ok() for each in schema.get_all_operations()]
    for operation in sorted(operations, key=lambda each: each.method == "delete"):
        for mode in schemathesis.GenerationMode:

            @settings(max_examples=25, suppress_health_check=list(HealthCheck))
            @given(operation.as_strategy(generation_mode=mode))
            def ask(case):
                sent.append(case.call(headers=headers).status_code)
                assert sent[-1] < 500

            ask()
    assert {200, 400, 404} <= set(sent)
