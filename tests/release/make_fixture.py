"""Has the release crawl the sites of web.py, and keeps what it stored. make.py runs this."""

import json

from tests.release import dumps, web
from tests.release.client import Client
from tests.release.released import FOLDER, PASSWORD, SITE_IDS, Released
from tests.support.waiting import eventually

USERS = f"""
from django.contrib.auth.models import Group, User
crawlers = Group.objects.get(name="Crawlers")
personnel = Group.objects.create(name="人事 HR")
User.objects.create_superuser("admin", password={PASSWORD!r})
User.objects.create_user("lin", password={PASSWORD!r}).groups.set([crawlers])
User.objects.create_user("mei", password={PASSWORD!r}).groups.set([personnel])
"""


def _cell(number):
    return {"css": f"td:nth-child({number})"}


BOOKS = {
    "allow": "/book/",
    "record": "book",
    "fields": {"title": {"css": "h1"}, "id": {"css": "b"}, "price": {"url": "/price/{id}", "json": "price"}},
}
AUTHORS = {"allow": "/author/", "record": "author", "fields": {"name": {"css": "h1"}, "town": {"css": "i"}}}
ROWS_BY_SKU = {
    "allow": "/stock",
    "record": "stock",
    "each": "tr",
    "fields": {"name": _cell(1), "sku": _cell(2), "price": _cell(3) | {"type": "number"}},
}
ROWS_BY_URL = {
    "allow": "/branches",
    "record": "branch",
    "each": "tr",
    "fields": {"name": _cell(1), "map": {"css": "a::attr(href)", "type": "url"}},
}
ROWS_BY_FIRST_FIELD = {
    "allow": "/hours/",
    "record": "hours",
    "each": "tr",
    "fields": {"day": _cell(1), "open": _cell(2)},
}
NOTES = {"allow": "/[a-z]+$", "record": "note", "fields": {"topic": {"css": "h1"}}}

SITES = {
    "shop": {
        "start_urls": [web.SHOP],
        "options": {
            "depth": 3,
            "rules": [BOOKS, AUTHORS, ROWS_BY_SKU, ROWS_BY_URL, ROWS_BY_FIRST_FIELD],
            "schedule": "weekly mon 03:00 Asia/Shanghai",
            "auth": web.SHOP_AUTH,
            "cookie": [web.SHOP_COOKIE],
            "header": [f"X-Key: {web.SHOP_KEY}"],
        },
    },
    "news": {
        "start_urls": [web.OFFICE, web.OFFICE + "news"],
        "access": "public",
        "options": {"embed_origin": ["https://example.com"], "ignore_changes": [".clock"]},
    },
    "hr": {
        "start_urls": [web.OFFICE, web.OFFICE + "hr"],
        "access": "groups",
        "groups": ["人事 HR"],
        "options": {
            "login_url": web.OFFICE + "login",
            "login_field": [f"{name}={value}" for name, value in web.HR_FIELDS.items()],
        },
    },
    "archive": {"start_urls": [web.ARCHIVE], "options": {"rules": [NOTES]}},
    "wiki": {"start_urls": [web.WIKI], "options": {"rules": [NOTES]}},
    # Its requests are left unanswered on purpose, and must not time out.
    "market": {"start_urls": [web.MARKET], "options": {"rules": [BOOKS], "timeout": 600}},
}


def make_fixture(release, sites):
    """`release` is a Product that runs the released code, and `sites` is the Web that it crawls."""
    released = Released(release)
    released.install_secret_key()
    release.run("shell", "-c", USERS)
    tokens = {name: release.run("token", name).stdout.strip() for name in ("admin", "lin", "mei")}
    server = release.serve()
    admin = Client(release, tokens["admin"])
    for name, site in SITES.items():
        assert admin.post("sites", **site)["id"] == SITE_IDS[name]
    # A schedule that came due would start crawls in the middle of a test.
    release.sql("UPDATE crawls_site SET next_run_at = '2999-01-06 19:00:00' WHERE next_run_at IS NOT NULL")
    _crawl_both_editions(admin, sites)
    _begin_the_unfinished_crawl(admin)
    answers = [json.dumps([path, admin.get(path)], ensure_ascii=False) + "\n" for path in _api_paths(admin)]
    (FOLDER / "shop.toml").write_text(_site_file(release), encoding="utf-8")
    server.terminate()
    server.wait()
    released.write("tokens.json", json.dumps(tokens, indent=2) + "\n")
    released.write("answers.jsonl", "".join(answers))
    released.write("pages.jsonl", release.run("export").stdout)
    released.write("records.jsonl", release.run("export", "--records").stdout)
    # A worker's row has the name of the machine.
    release.sql("DELETE FROM crawls_worker")
    assert release.sql("SELECT holder FROM crawls_host WHERE holder <> ''") == []
    released.write("dump.sql", dumps.dump(release))


def _crawl_both_editions(admin, sites):
    for first_edition in (True, False):
        sites.first_edition = first_edition
        for name in ("shop", "news", "hr", "archive", "wiki"):
            admin.crawl(SITE_IDS[name])


def _begin_the_unfinished_crawl(admin):
    admin.post(f"sites/{SITE_IDS['market']}/crawls")
    eventually(lambda: admin.items(f"sites/{SITE_IDS['market']}/records"))


def _api_paths(admin):
    for site_id in SITE_IDS.values():
        site = f"sites/{site_id}"
        yield from (site, f"{site}/pages", f"{site}/records", f"{site}/crawls")
        for page in admin.items(f"{site}/pages"):
            yield f"pages/{page['id']}"
        for crawl in admin.items(f"{site}/crawls"):
            yield from (f"crawls/{crawl['id']}/visits", f"crawls/{crawl['id']}/changes")


def _site_file(release):
    browser = Client(release)
    browser.submit("/login/", username="lin", password=PASSWORD)
    return browser.page(f"/sites/{SITE_IDS['shop']}/site.toml")
