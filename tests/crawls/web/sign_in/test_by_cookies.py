"""A session from the user's own browser."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from crawls.models import Crawl, Site
from crawls.sites.forms import OptionsForm
from tests.support.crawling import crawl, finish, outcomes, stored
from tests.support.server import Reply, page, redirect

pytestmark = pytest.mark.usefixtures("db")

PATHS = [f"/{number}" for number in range(8)]
FORM = "<title>统一身份认证</title><form><input name=u><input type=password name=p></form>"
NOTICE = "<title>系统提示</title><p>您尚未登录或登录已超时，请<a href=/cas/login>重新登录</a>。</p>"
COOKIES_TXT = """# Netscape HTTP Cookie File

.bank.test\tTRUE\t/\tTRUE\t0\tsid\tmillions
#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t1900000000\ts\t1
127.0.0.1\tFALSE\t/other\tFALSE\t0\tpath\t1
127.0.0.1\tFALSE\t/\tTRUE\t0\tsecure\t1
"""


def intranet(serve, pages_of_session=1000, refusal=None):
    def answer(request):
        if request.headers["Cookie"] != "s=1" or site.pages_left <= 0:
            return refusal or redirect("/cas/login")
        site.pages_left -= 1
        return page(f"text of {request.path}", *PATHS) + "<a href=/do?x=9>安全退出</a>"

    site = serve({"*": answer, "/cas/login": FORM})
    site.pages_left = pages_of_session
    return site


@pytest.mark.parametrize("pasted", ["a=1; b=x=", "Cookie: a=1; b=x=", "cookie\ta=1; b=x=", "-H 'Cookie: a=1; b=x=' \\"])
def test_a_cookie_header_is_taken_as_it_is_copied(pasted):
    form = OptionsForm({"cookie": pasted})
    assert form.is_valid()
    assert form.options().cookie == ("a=1; b=x=",)


@pytest.mark.parametrize(
    "saved",
    [
        COOKIES_TXT.encode(),
        COOKIES_TXT.replace("\n", "\r\n").encode("utf-16"),
        COOKIES_TXT.replace("\t", "  ").encode(),
    ],
)
def test_an_uploaded_file_signs_in_and_only_the_sites_own_cookies_are_kept(serve, client, admin, saved):
    site = intranet(serve)
    client.post("/crawls/new/", {"url": site.url, "cookie_file": SimpleUploadedFile("cookies.txt", saved)})
    assert finish(Crawl.objects.get()).stored == 9
    assert "/do?x=9" not in site.paths
    assert "millions" not in Site.objects.get().options().cookie_file
    options_page = f"/sites/{Site.objects.get().pk}/options/"
    client.post(options_page, {"url": site.url, "depth": 3, "cookie_file": "", "save": ""})
    assert "HttpOnly" in Site.objects.get().options().cookie_file
    assert "HttpOnly" not in client.get(options_page).text


@pytest.mark.parametrize(
    ("saved", "said"),
    [
        (b'[{"name": "s", "value": "1"}]', "not as JSON"),
        (b"", "not as JSON"),
        (COOKIES_TXT.encode(), "no cookie for a.test"),
    ],
)
def test_a_file_that_is_of_no_use_is_refused_with_its_cause(client, admin, saved, said):
    answer = client.post("/crawls/new/", {"url": "a.test", "cookie_file": SimpleUploadedFile("cookies.txt", saved)})
    assert (said in answer.text, Site.objects.count()) == (True, 0)


def test_the_command_takes_the_files_path(serve, product):
    (product.folder / "cookies.txt").write_text(COOKIES_TXT)
    assert "9 pages" in product.run("crawl", intranet(serve).url, "--cookie-file", "cookies.txt").stdout


@pytest.mark.parametrize("refusal", [None, FORM, NOTICE, Reply(status=401)], ids=["redirect", "form", "notice", "401"])
@pytest.mark.parametrize("pages_left", [0, 4])
def test_the_crawl_says_when_the_session_has_ended_and_loses_nothing(serve, refusal, pages_left):
    site = intranet(serve, refusal=refusal)
    crawl(site.url, cookie=("s=1",))
    site.pages_left = pages_left
    ended = crawl(site.url, cookie=("s=1",), threads=1)
    assert (ended.state, "session of the given cookies has ended" in ended.message) == ("failed", True)
    assert sorted(each.puredata.partition("\n")[0] for each in stored().values()) == [
        f"text of {p}" for p in ("/", *PATHS)
    ]


def test_a_page_that_is_not_for_the_account_does_not_end_the_session(serve):
    site = intranet(serve)
    site.routes["/3"] = redirect("/cas/login")
    done = crawl(site.url, cookie=("s=1",))
    assert (done.state, done.stored, done.message, outcomes(done)["/3"]) == ("finished", 8, "", "sign_in")


def test_where_the_front_page_is_public_the_crawl_says_that_the_session_may_have_ended(serve):
    site = intranet(serve, pages_of_session=0)
    site.routes["/"] = page("welcome", *PATHS)
    assert "asked for a sign-in: 8. If the cookies' session has ended" in crawl(site.url, cookie=("s=1",)).message


def test_a_run_of_403s_points_to_the_cookies(serve):
    site = intranet(serve, pages_of_session=3, refusal=Reply(status=403))
    assert "answered 403: 6. If the cookies' session has ended" in crawl(site.url, cookie=("s=1",)).message
