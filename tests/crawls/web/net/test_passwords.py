"""HTTP Basic, Digest and NTLM."""

import hashlib
from base64 import b64encode
from urllib.request import parse_http_list, parse_keqv_list

import pytest
from urllib3 import HTTPHeaderDict

from crawls.web.net.cookies import Cookies
from crawls.web.net.messages import Request, Response
from crawls.web.net.passwords import Password
from tests.support.crawling import crawl, outcomes, stored, visit
from tests.support.server import Reply, page

pytestmark = pytest.mark.usefixtures("db")

PATHS = [f"/{number}" for number in range(12)]
BASIC = Reply(status=401, headers={"WWW-Authenticate": 'Basic realm="a, b"'})


def is_mei(request):
    return request.headers["Authorization"] == "Basic " + b64encode(b"mei:tea").decode()


def digest_site(serve, algorithm="MD5", uses_of_a_nonce=1000):
    uses = [0]
    wrong_tries = []

    def hashed(*parts):
        return hashlib.new(algorithm.replace("-", ""), ":".join(parts).encode()).hexdigest()

    def answer(request):
        scheme, _, rest = request.headers.get("Authorization", "").encode("latin-1").decode().partition(" ")
        if scheme == "Digest":
            sent = parse_keqv_list(parse_http_list(rest))
            secret, target = hashed("梅", "docs", "tea"), hashed("GET", request.path)
            right = hashed(secret, sent["nonce"], sent["nc"], sent["cnonce"], "auth", target)
            if (sent["response"], sent["username"], sent["opaque"]) != (right, "梅", "o"):
                wrong_tries.append(request.path)
            elif uses[int(sent["nonce"])] < uses_of_a_nonce:
                uses[int(sent["nonce"])] += 1
                return page(f"inside {request.path}", *PATHS)
        with site.lock:
            uses.append(0)
            nonce = len(uses) - 1
        offer = f'Negotiate, Digest realm="docs", qop="auth-int, auth", nonce="{nonce}", opaque="o"'
        return Reply(status=401, headers={"WWW-Authenticate": f"{offer}, algorithm={algorithm}"})

    site = serve({"*": answer})
    return site, wrong_tries


@pytest.mark.parametrize(("algorithm", "uses_of_a_nonce"), [("MD5", 1000), ("SHA-256", 1)])
def test_a_digest_challenge_is_answered(serve, algorithm, uses_of_a_nonce):
    site, wrong_tries = digest_site(serve, algorithm, uses_of_a_nonce)
    assert (crawl(site.url, auth="梅:tea").stored, wrong_tries) == (13, [])


def test_a_wrong_digest_password_is_tried_once(serve):
    site, wrong_tries = digest_site(serve)
    done = crawl(*(site.origin + path for path in PATHS), auth="梅:coffee")
    assert (len(wrong_tries), done.state) == (1, "failed")
    assert "refused the user name and password" in done.message


def test_a_digest_try_that_is_refused_with_403_is_the_last_and_one_that_is_lost_is_not(serve):
    site, _wrong_tries = digest_site(serve)
    answer = site.routes["*"]
    tries = []
    for first_reply, pages in ((Reply(status=403), 0), (Reply(status=0), 13)):

        def fails_first_try(request, first_reply=first_reply):
            if request.headers.get("Authorization", "").startswith("Digest"):
                tries.append(request.path)
                if len(tries) == 1:
                    return first_reply
            return answer(request)

        tries.clear()
        site.routes["*"] = fails_first_try
        assert crawl(site.url, site.url + "1", auth="梅:tea", threads=1).stored == pages
        assert pages or len(tries) == 1


def test_a_wrong_basic_password_is_tried_once(serve):
    site = serve({"*": BASIC, "/robots.txt": BASIC})
    done = crawl(*(site.origin + path for path in PATHS), auth="mei:coffee")
    assert sum("Authorization" in request.headers for request in site.requests) == 1
    assert "refused the user name and password" in done.message


def test_a_wrong_basic_password_is_tried_once_behind_a_public_front_page_too(serve):
    site = serve({"/": page("welcome", *PATHS), "*": Reply(status=401, headers=BASIC.headers, wait=0.05)})
    done = crawl(site.url, auth="mei:coffee")
    assert sum("Authorization" in request.headers for request in site.requests if request.path in PATHS) == 1
    assert "refused the user name and password (--auth): 12" in done.message


def test_a_page_that_the_user_may_not_see_does_not_lock_the_others(serve):
    site = serve({"/0": BASIC, "*": lambda request: page(request.path, *PATHS) if is_mei(request) else BASIC})
    assert crawl(site.url, auth="mei:tea", threads=1).stored == 12


def test_a_refusal_in_one_realm_leaves_another_its_try(serve):
    staff = Reply(status=401, headers={"WWW-Authenticate": 'Basic realm="staff"'})
    site = serve({"/robots.txt": staff, "/team/": lambda request: page("inside") if is_mei(request) else BASIC})
    crawl(site.url + "team/", auth="mei:tea")
    assert list(stored()) == ["/team/"]


def test_the_next_slice_knows_of_a_refusal():
    sent = []

    def refuse(request):
        sent.append("Authorization" in request.headers)
        return Response(request.url, 401, "", HTTPHeaderDict(BASIC.headers), b"")

    saved = []
    for _slice in range(3):
        cookies = Cookies(saved)
        Password("mei:coffee", cookies).send(Request("http://a.test/"), refuse)
        saved = cookies.merged_into(saved)
    assert sent == [True, False, False]


def test_a_windows_sign_in_is_named(serve):
    site = serve({"/": Reply(status=401, headers={"WWW-Authenticate": "Negotiate, NTLM"})})
    done = crawl(site.url, auth="mei:tea")
    assert outcomes(done) == {"/": "http_error"}
    assert "NTLM" in visit(done, "/").reason
    assert "--login-url" not in done.message
