"""A reason keeps its code from the worker to the reader, and is English wherever a program gets it."""

import ast
import json
import pickle
import re
from string import Formatter

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import translation

from crawls.models import Crawl, Record, Visit
from crawls.web import reasons
from crawls.web.reasons import Reason, joined
from crawls.web.why import Why
from crawls.wording.reasons import url_in, worded
from tests.support.crawling import crawl, visit
from tests.support.product import ROOT
from tests.support.server import page, redirect

CHINESE = {"Accept-Language": "zh-CN"}


def example(member):
    names = [name for _, name, _, _ in Formatter().parse(member.value) if name]
    return member(**{name: 404 if name == "status" else 7000 + number for number, name in enumerate(names)})


def in_chinese(reason):
    with translation.override("zh-hans"):
        return worded(reason)


def test_every_reason_can_be_shown_in_chinese():
    shown = [in_chinese(example(member)) for member in Why]
    assert [text for text in shown if re.search(r"\b(?!apt|pip|install)[a-z]+ [a-z]+\b", text)] == []
    # Two read alike, because a server's own phrase, such as "Not Found", is left out.
    assert len(set(shown)) + 1 == len(Why.__members__) > 130


def test_a_reason_without_a_code_is_shown_as_it_would_be_with_one():
    for reason in map(example, Why):
        assert in_chinese(reasons.uncoded(reason.english)) == in_chinese(reason)


def test_the_source_gives_no_reason_as_a_bare_sentence():
    given = []
    for path in (ROOT / "crawls").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Call):
                given += [each.value for each in node.keywords if each.arg == "reason"]
                given += node.args[1:2] if ast.unparse(node.func) in ("NoPage", "Reading") else []
            elif isinstance(node, ast.Assign) and ast.unparse(node.targets[0]).endswith("reason"):
                given.append(node.value)
    written = [ast.unparse(node) for node in given if isinstance(node, ast.Constant | ast.JoinedStr)]
    assert len(given) > 80
    assert [text for text in written if text != "''"] == []


def test_an_argument_is_never_taken_for_a_sentence():
    reason = Why.NO_NUMBER(written="It is encrypted. {x}")
    assert "“It is encrypted. {x}”" in in_chinese(reason)
    assert in_chinese("It is encrypted.") == "It is encrypted."


@pytest.mark.parametrize(
    "there_and_back",
    [
        lambda reason: pickle.loads(pickle.dumps(reason)),
        lambda reason: reasons.load(json.loads(json.dumps(reasons.dump(reason)))),
        lambda reason: str(ValueError(reason)),
    ],
)
def test_reasons_inside_reasons_keep_their_codes(there_and_back):
    reason = joined(Why.NOT_REFRESHED(), "plain", Why.NOT_A_DATE(written="1/2/2020", problem=Why.AMBIGUOUS_MONTH()))
    back = there_and_back(reason)
    assert back == reason
    assert back.args["parts"][2].args["problem"].code == "ambiguous_month"
    assert in_chinese(back) == in_chinese(reason) != reason


def test_a_code_from_a_newer_release_is_shown_in_english():
    assert in_chinese(Reason("It is new.", "not_known_here", {"a": 1})) == "It is new."
    assert in_chinese(Reason("It is new.", "same_content", {"other": 1})) == "It is new."


def test_sql_gets_english_and_the_code_while_a_reader_gets_their_language(client, admin, serve):
    site = serve({"/": page("", "/old"), "/old": redirect("/new", 301)})
    done = crawl(site.url)
    stored = Visit.objects.values_list("reason", "reason_code").get(url=f"{site.origin}/old")
    assert stored[0] == f"301 to {site.origin}/new"
    code = json.loads(stored[1])
    assert (code["code"], code["args"]) == ("redirects", {"status": 301, "url": f"{site.origin}/new"})
    assert url_in(visit(done, "/old").reason) == url_in(stored[0]) == f"{site.origin}/new"
    listed = client.get(f"/api/crawls/{done.pk}/visits", headers=CHINESE).json()["items"]
    assert "The server answered 404 Not Found." in [each["reason"] for each in listed]
    assert "服务器返回 404。" in client.get(f"/crawls/{done.pk}/visits/", headers=CHINESE).text


def test_version_1s_rows_are_still_shown_in_chinese(client, admin, serve):
    done = crawl(serve({"/": page("", "/gone")}).url)
    Visit.objects.update(reason_code=None)
    assert visit(done, "/gone").reason.code == reasons.UNCODED
    assert "服务器返回 404。" in client.get(f"/crawls/{done.pk}/visits/", headers=CHINESE).text


def test_a_saved_code_follows_its_reason(db, serve):
    done = crawl(serve({"/": page("tea")}).url)
    for message, code in ((Why.CANCELLED(), "cancelled"), ("Typed by a script.", reasons.UNCODED)):
        done.message = message
        done.save()
        done = Crawl.objects.get()
        assert (done.message, done.message.code) == (message, code)
    done.message = Why.CANCELLED()
    done.save()
    Crawl.objects.update(message="Stopped by a script.")
    assert in_chinese(Crawl.objects.get().message) == "Stopped by a script."
    now = {"first_seen": done.created_at, "last_seen": done.created_at}
    problems = {"price": Why.NO_NUMBER(written="free"), "stock": "From an export."}
    Record.objects.create(site=done.site, key=1, page_key=1, page_digest=1, problems=problems, **now)
    loaded = Record.objects.get().problems
    assert loaded == problems
    assert (loaded["price"].args, loaded["stock"].code) == ({"written": "free"}, reasons.UNCODED)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('start = "irc://a.test/"', "start: “irc://a.test/”不是 http 或 https 地址。"),
        ('start = "a.test"\nproxy = "socks5://a.test"', "proxy: 代理"),
        ('start = "a.test"\n[[rules]]\ndomains = "a b"', "domains: “a b”不是 http 或 https 地址。"),
    ],
)
def test_a_reason_keeps_its_code_behind_the_place_of_a_mistake(client, admin, text, said):
    file = SimpleUploadedFile("site.toml", text.encode())
    assert said in client.post("/sites/upload/", {"file": file}, headers=CHINESE, follow=True).text
