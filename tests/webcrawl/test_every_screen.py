"""All the screens that links lead to, as each kind of user sees them, and in Chinese."""

import re
from collections import Counter
from urllib.parse import parse_qs, urljoin, urlsplit

import pytest
from bs4 import BeautifulSoup
from django.contrib.auth.models import Group, User

from crawls.models import Site
from tests.support.crawling import crawl, update_index
from tests.support.server import Reply, page, redirect

pytestmark = pytest.mark.usefixtures("db")

RULES = ({"allow": "/1", "record": "书", "store": True, "fields": [{"name": "名", "css": "title::text"}]},)
# Names of products, formats and protocols, which Chinese text has too.
NAMES = """
Webcrawl English Django API URL HTML CSV JSON JSONL XLSX PDF Markdown ZIP TOML CSS XPath HTTP HTTPS TLS DNS FTP
CPU MB KB GB ID OCR Atom RSS MCP AI Cookie Chromium PEM Basic Digest User Agent JavaScript GBK UTF robots txt
nofollow Excel Disallow noindex
Python cron SQLite MySQL Redis Celery CA PNG JPEG GIF WebP SVG Slack Webhook Apprise JMESPath GET POST LDAP
Control Command Mac xx
""".lower().split()
# What is typed or copied, rather than read.
VERBATIM = "script, style, code, pre, textarea, kbd"
# The admin shows stored values and the names of file types as they are, and Django's icons have fixed names.
STORED = ".readonly, .field-language, #changelist-filter [data-filter-title=类型], img[src*='/admin/']"
QUOTED = re.compile(r"“all”|Name: value|sku=\S+|\{.*\}|Crawlers|Searchers|Group.permission.*")


@pytest.fixture
def site(serve):
    links = {"/1": "一", "/2": "二", "/3": "三", "/4": "四", "/5": "五", "/6": "六", "http://1.2.test/": "外"}
    home = "<title>首页</title><p>绿茶</p>" + "".join(f'<a href="{url}">{text}</a>' for url, text in links.items())
    routes = {"/": home, "/1": page("绿茶和红茶", title="茶"), "/3": redirect("/1"), "/4": Reply(status=0)}
    server = serve(routes | {"/6": page("乌龙茶", title="乌龙"), "/robots.txt": "User-agent: *\nDisallow: /5"})
    options = {"access": Site.Access.PUBLIC, "retries": 0, "rules": RULES, "schedule": "0 3 * * *"}
    crawl(server.url, **options)
    server.routes |= {"/1": page("绿茶和白茶", title="新茶"), "/6": None}
    crawl(server.url, **options)
    update_index()
    return server


def screens(client, site, language):
    """Gives each link's address, the page that has it, and the answer. Of links of one shape, it follows a few."""
    starts = [
        "/",
        "/?q=绿茶",
        "/?q=咖啡",
        "/no/such/page/",
        *(f"/explain/?url={site.url}{n}&q=咖啡" for n in range(1, 8)),
    ]
    waiting, seen, shapes = [(each, "") for each in starts], set(starts), Counter()
    while waiting:
        address, holder = waiting.pop(0)
        response = client.get(address, headers={"Accept-Language": language})
        is_page = response.get("Content-Type", "").startswith("text/html") and not response.streaming
        shown = BeautifulSoup(response.text if is_page else "", "lxml")
        # A download holds one of a few places until it is closed.
        response.close()
        yield address, holder, response, shown
        for link in shown.select("a[href]"):
            target = urljoin(address, link["href"]).partition("#")[0]
            parts = urlsplit(target)
            shape = (re.sub(r"\d+", "", parts.path), frozenset(parse_qs(parts.query)))
            is_wanted = not parts.scheme and not (parts.path.startswith("/admin/") and parts.query)
            if is_wanted and target not in seen and shapes[shape] < 3:
                seen.add(target)
                shapes[shape] += 1
                waiting.append((target, address))


@pytest.mark.parametrize("role", ["visitor", "Searchers", "Crawlers", "staff", "superuser"])
def test_nobody_sees_a_link_that_they_may_not_follow(client, site, role):
    if role != "visitor":
        user = User.objects.create(
            username="林", is_staff=role in ("staff", "superuser"), is_superuser=role == "superuser"
        )
        user.groups.set(Group.objects.filter(name=role))
        client.force_login(user)
    answers = [
        (holder, address, response) for address, holder, response, _shown in screens(client, site, "en") if holder
    ]
    refused = [
        (holder, address)
        for holder, address, response in answers
        if response.status_code >= 400 or "login/?next" in response.get("Location", "")
    ]
    assert (refused, len(answers) > 3) == ([], True)


def english_in(shown):
    for each in shown.select(f"{VERBATIM}, {STORED}"):
        each.decompose()
    spoken = [each.get(name, "") for name in ("title", "aria-label", "alt", "data-label") for each in shown.select("*")]
    for text in [*shown.stripped_strings, *spoken]:
        # Addresses, file names and the like.
        words = re.findall(r"[A-Za-z]{2,}", re.sub(r"[!-~]*[/@=_.:][A-Za-z0-9][!-~]*", "", QUOTED.sub("", text)))
        if {word.lower() for word in words} - {*NAMES}:
            yield text


def test_a_chinese_reader_meets_no_english(client, site):
    client.force_login(User.objects.create_superuser("林"))
    english, count = {}, 0
    for address, _holder, _response, shown in screens(client, site, "zh-CN"):
        count += 1
        # The reference for programmers is made from the source.
        if address != "/api/docs":
            english |= dict.fromkeys(english_in(shown), address)
    assert count > 80
    assert not english, english


def test_that_check_sees_english():
    assert list(english_in(BeautifulSoup('<p title="Close">共 3 pages</p><p>见 a.test/news</p>', "lxml"))) == [
        "共 3 pages",
        "Close",
    ]
