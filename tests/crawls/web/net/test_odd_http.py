"""Answers that are odd, and that browsers take."""

import gzip
import random

import pytest

from crawls.web.net.addresses import Guard
from crawls.web.net.cookies import Cookies
from crawls.web.net.fetch import Fetcher
from crawls.web.net.messages import Client, Request
from crawls.web.outcomes import NoPage
from tests.support.crawling import crawl, outcomes, stored, visit
from tests.support.raw_server import HANG_UP, RawServer
from tests.support.server import Reply, in_turn, page

pytestmark = pytest.mark.usefixtures("db")

OK = "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
HINTS = "HTTP/1.1 103 Early Hints\r\nLink: </a.css>; rel=preload\r\n\r\n"
ANOTHER_ANSWER = OK + "Content-Length: 8\r\n\r\nintruder"


def whole(body, before=""):
    return f"{OK}{before}Content-Length: {len(body)}\r\n\r\n{body}"


def in_chunks(body, header="Transfer-Encoding: chunked"):
    return f"{OK}{header}\r\n\r\n{len(body):x};note=1\r\n{body}\r\n0\r\nX-Trailer: 1\r\n\r\n"


def packed(body):
    data = gzip.compress(body.encode())
    return [f"{OK}Content-Encoding: GZIP\r\nContent-Length: {len(data)}\r\n\r\n", 0.002, data]


ODDITIES = {
    "plain": lambda body: [whole(body)],
    "early hints": lambda body: [HINTS, 0.03, whole(body)],
    "many interim answers": lambda body: ["HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 102\r\n\r\n", HINTS, whole(body)],
    "a space in a name": lambda body: [whole(body, "Cache Control: no-cache\r\n")],
    "a space before a colon": lambda body: [whole(body, "X-A : b\r\n").replace("Length:", "Length :")],
    "no colon": lambda body: [whole(body, "powered by tea\r\n: empty\r\n")],
    "a folded line": lambda body: [whole(body, "X-A: b\r\n\tContent-Length: 1\r\n")],
    "Chinese in a header": lambda body: [whole(body, "服务器: 茶\r\nServer: 全\r\n")],
    "150 headers": lambda body: [whole(body, "X-A: b\r\n" * 150)],
    "bare line feeds": lambda body: [whole(body).replace("\r\n", "\n")],
    "a blank line first": lambda body: ["\r\n", whole(body)],
    "a short status line": lambda body: [whole(body).replace("HTTP/1.1 200 OK", "http/1.1 200")],
    "the length twice": lambda body: [whole(body, f"Content-Length: {len(body)}, {len(body)}\r\n")],
    "no length": lambda body: [f"{OK}\r\n{body}", HANG_UP],
    "a length that is no number": lambda body: [f"{OK}Content-Length: -1\r\n\r\n{body}", HANG_UP],
    "HTTP/1.0": lambda body: [whole(body).replace("1.1", "1.0", 1), 0.02, HANG_UP],
    "chunks": lambda body: [in_chunks(body)],
    "chunks said twice": lambda body: [in_chunks(body, "Transfer-Encoding: Chunked \r\nTransfer-Encoding: chunked")],
    "chunks and a length": lambda body: [in_chunks(body, "Content-Length: 3\r\nTransfer-Encoding: chunked")],
    "gzip": packed,
    "a second answer": lambda body: [whole(body) + ANOTHER_ANSWER],
    "a surplus, and more later": lambda body: [whole(body) + "\r\n", 0.03, ANOTHER_ANSWER],
}


def fetcher_for(site):
    return Fetcher(Client(Guard(frozenset({site.url.split("/")[2]})), timeout=3))


@pytest.mark.parametrize("seed", range(3))
def test_every_stored_body_belongs_to_its_url(seed):
    paths = [f"/{number}" for number in range(5 * len(ODDITIES))]
    oddities = dict(zip(random.Random(seed).sample(paths, len(paths)), 5 * list(ODDITIES.values()), strict=True))

    def answer(path, headers):
        if path == "/robots.txt":
            return [HINTS, 0.3, whole("User-agent: *\nDisallow: /private")]
        return [whole(page("", "/private", *paths))] if path == "/" else oddities[path](f"<p>text of {path}")

    with RawServer(answer) as site:
        done = crawl(site.url, threads=3, retries=0)
    texts = {path: each.puredata for path, each in stored().items() if path != "/"}
    assert texts == {path: f"text of {path}" for path in paths}
    assert outcomes(done)["/private"] == "robots"


@pytest.mark.parametrize(
    ("first", "is_reused"),
    [
        (ODDITIES["plain"]("a"), True),
        (ODDITIES["early hints"]("a"), True),
        (ODDITIES["chunks"]("a"), True),
        (["HTTP/1.1 304 Not Modified\r\n\r\n"], True),
        (ODDITIES["no colon"]("a"), False),
        (ODDITIES["chunks and a length"]("a"), False),
        (["HTTP/1.1 304 Not Modified\r\nContent-Length: 8\r\n\r\n", 0.1, "intruder"], False),
        (["HTTP/1.1 101 Switching Protocols\r\n\r\n", 0.1, ANOTHER_ANSWER], False),
        (["HTTP/1.1 404 Not Found\r\nTransfer-Encoding: chunked\r\n\r\n", 0.1, "0\r\n\r\n"], False),
    ],
)
def test_a_connection_is_reused_only_if_its_state_is_sure(first, is_reused):
    with RawServer(lambda path, headers: first if path == "/1" else [whole("second")]) as site:
        fetcher = fetcher_for(site)
        fetcher.send(Request(site.url + "1"), 1000)
        assert fetcher.send(Request(site.url + "2"), 1000).body == b"second"
    assert (len({port for port, _path in site.requests}) == 1) == is_reused


@pytest.mark.parametrize(
    ("pieces", "said"),
    [
        ([whole("abc", "Content-Length: 2\r\n")], "two different lengths"),
        ([HINTS] * 6000, "over 256 KB"),
        ([OK, HANG_UP], "hung up"),
        (["<html>\r\n"], "<html>"),
    ],
)
def test_an_answer_that_cannot_be_trusted_fails_with_its_cause(pieces, said):
    with RawServer(lambda path, headers: pieces) as site, pytest.raises(NoPage) as failure:
        fetcher_for(site).send(Request(site.url), 1000)
    assert said in failure.value.reason


def test_headers_after_a_malformed_one_count():
    moved = "HTTP/1.1 302 Found\r\nCache Control: no\r\nSet-Cookie: a=1\r\nLocation: /b\r\nContent-Length: 0\r\n\r\n"
    with RawServer(lambda path, headers: [moved if path == "/" else whole(headers.get("Cookie", ""))]) as site:
        crawl(site.url)
    assert stored()["/b"].puredata == "a=1"


@pytest.mark.parametrize("reply", [Reply("a part", 206), Reply("", 202), Reply("wait", 202), Reply("", 201)])
def test_a_success_that_is_not_the_page_neither_is_stored_nor_replaces_it(serve, reply):
    site = serve({"/": page("", "/old", "/new"), "/old": in_turn(page("the text"), reply), "/new": reply})
    crawl(site.url, retries=0)
    assert str(reply.status) in visit(crawl(site.url, retries=0), "/old").reason
    assert (stored()["/old"].puredata, "/new" in stored()) == ("the text", False)


@pytest.mark.parametrize(("tag", "kept"), [("noindex", ["/", "/b"]), ("nofollow", ["/", "/a", "/b"])])
def test_a_304_can_bring_a_new_robots_tag(serve, tag, kept):
    first = Reply(page("a", "/b", "/late"), headers={"ETag": '"1"'})
    site = serve({"/": page("", "/a", "/b"), "/b": page("b")})
    site.routes["/a"] = in_turn(first, Reply(status=304, headers={"X-Robots-Tag": tag}))
    crawl(site.url)
    again = crawl(site.url)
    assert (sorted(stored()), "/late" in outcomes(again)) == (kept, tag == "noindex")


@pytest.mark.parametrize(
    ("tag", "is_stored"),
    [
        ("max-image-preview: none", True),
        ("index, max-snippet:-1, max-image-preview : none", True),
        ("otherbot: none", True),
        ("max-image-preview: none, noindex", False),
        ("acmebot: noindex", False),
        ("Webcrawl: max-snippet: 5, none", False),
    ],
)
def test_only_a_directive_for_this_crawler_keeps_a_page_out(serve, tag, is_stored):
    site = serve({"/": Reply(page("text"), headers={"X-Robots-Tag": tag})})
    assert crawl(site.url, user_agent="AcmeBot/1.0").stored == is_stored


def test_a_refresh_header_keeps_its_bytes(serve):
    header = "0; url=/新闻".encode().decode("latin-1")
    crawl(serve({"/": Reply(headers={"Refresh": header}), "/%E6%96%B0%E9%97%BB": page("news")}).url)
    assert [each.puredata for each in stored().values()] == ["news"]


@pytest.mark.parametrize("end", ["<meta", "<META", "<meta ", "<met", "<!--"])
def test_a_body_that_ends_inside_a_tag_is_stored(serve, end):
    crawl(serve({"/": Reply("<p>text</p>" + end, type="text/html")}).url)
    assert stored()["/"].puredata == "text"


@pytest.mark.parametrize(
    ("host", "domain", "sent_to", "not_sent_to"),
    [
        ("intranet", "; Domain=intranet", "intranet", "other"),
        ("intranet", "; domain = .INTRANET ; Path=/", "intranet", "other"),
        ("10.0.0.1", "; Domain=10.0.0.1", "10.0.0.1", "10.0.0.2"),
        ("a.test", "; Domain=", "a.test", "www.a.test"),
        ("a.test", "; Domain; HttpOnly", "a.test", "www.a.test"),
        ("a.test", "", "a.test", "www.a.test"),
        ("www.a.test", "; Domain=a.test", "news.a.test", "b.test"),
    ],
)
def test_a_cookies_domain_is_read_as_browsers_read_it(host, domain, sent_to, not_sent_to):
    first_slice = Cookies()
    first_slice.set(f"http://{host}/", ["s=1" + domain])
    cookies = Cookies(first_slice.merged_into([]))
    assert (cookies.header(f"http://{sent_to}/a"), cookies.header(f"http://{not_sent_to}/")) == ("s=1", "")
