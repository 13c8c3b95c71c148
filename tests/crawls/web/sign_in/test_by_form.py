from contextlib import suppress
from functools import partial
from ipaddress import ip_network
from urllib.parse import parse_qs

import pytest

from crawls.web.net.addresses import Guard
from crawls.web.net.cookies import Cookies
from crawls.web.net.fetch import Fetcher
from crawls.web.net.messages import Client, Request
from crawls.web.outcomes import NoPage
from crawls.web.sign_in.by_form import SignIn
from tests.support.crawling import crawl, outcomes, stored
from tests.support.server import Reply, page, redirect

pytestmark = pytest.mark.usefixtures("db")

FORM = "<form method=post><input type=hidden name=csrf value=t1><input name=user><input type=password name=pw></form>"


@pytest.fixture
def intranet(serve):
    """Its sessions last for three pages."""
    left = {}

    def login(request):
        if parse_qs(request.body.decode()) != {"csrf": ["t1"], "user": ["梅"], "pw": ["a&b"]}:
            return FORM
        left[session := f"s={len(left)}"] = 4
        return redirect("/", **{"Set-Cookie": session})

    def inside(request):
        if not left.get(session := request.headers["Cookie"]):
            return redirect("/login?next=" + request.path)
        left[session] -= 1
        return page(f"inside {request.path}", "/logout", "/login", *(f"/{n}" for n in range(6)))

    return serve({"*": lambda request: (login if request.path.startswith("/login") else inside)(request)})


def test_it_signs_in_again_when_the_session_ends_and_never_signs_out(intranet):
    crawl(intranet.url, login_url=intranet.url + "login", login_field=("user=梅", "pw=a&b"), threads=1)
    assert sorted(stored()) == ["/", *(f"/{n}" for n in range(6))]
    assert "/logout" not in intranet.paths
    assert sum(request.method == "POST" for request in intranet.requests) == 3


def test_a_wrong_password_stops_the_crawl_after_one_try(intranet):
    done = crawl(intranet.url, intranet.url + "1", login_url=intranet.url + "login", login_field=("user=梅", "pw=no"))
    assert (done.state, "refused" in done.message, stored()) == ("failed", True, {})
    assert sum(request.method == "POST" for request in intranet.requests) == 1


PATHS = [f"/{number}" for number in range(10)]
FIELDS = ("user=mei", "pw=tea")
WELCOME = redirect("/", **{"Set-Cookie": "s=1; Path=/"})


def guarded(serve, routes, public=()):
    def answer(request):
        is_open = request.path in public or "s=1" in request.headers.get("Cookie", "")
        return page(f"text of {request.path}", *PATHS) if is_open else redirect("/login")

    return serve({"*": answer} | routes)


def posts(site):
    return [request for request in site.requests if request.method == "POST"]


def sign_in(site, **options):
    return crawl(site.url, **{"login_url": site.url + "login", "login_field": FIELDS} | options)


def test_many_threads_share_short_sessions(intranet):
    done = crawl(intranet.url, login_url=intranet.url + "login", login_field=("user=梅", "pw=a&b"))
    assert (done.stored, done.failed) == (7, 0)


INPUTS = "<input name=ctl00$user><input type=password name=ctl00$pw>"
SEARCH = "<input type=hidden name=__EVENTTARGET><input type=submit name=search value=搜索>"


@pytest.mark.parametrize(
    ("controls", "sent"),
    [
        (
            """<a href="javascript:__doPostBack('lnkHelp','')">帮助</a>
            <a href="javascript:__doPostBack('go','')">登 录</a>""",
            {"__EVENTTARGET": ["go"]},
        ),
        (
            """<a href='javascript:WebForm_DoPostBackWithOptions(new WebForm_PostBackOptions("go", "", true))'>
            <img></a>""",
            {"__EVENTTARGET": ["go"]},
        ),
        (
            """<input type=button onclick="__doPostBack('go','1')" name=go>""",
            {"__EVENTTARGET": ["go"], "__EVENTARGUMENT": ["1"]},
        ),
        ("<input type=image name=go src=go.gif><input type=reset name=clear value=x>", {"go.x": ["1"], "go.y": ["1"]}),
        ("<input type=submit name=join value=注册><button name=do value=in>Sign in</button>", {"do": ["in"]}),
        (
            "<input type=checkbox name=keep checked><input name=old value=1 disabled><input type=submit>",
            {"keep": ["on"]},
        ),
    ],
)
def test_the_form_is_sent_by_the_control_that_a_person_would_press(serve, controls, sent):
    site = guarded(
        serve, {"/login": f"<form method=post action=check>{SEARCH}{INPUTS}{controls}</form>", "/check": WELCOME}
    )
    assert sign_in(site).stored == 11
    assert parse_qs(posts(site)[0].body.decode()) == {"ctl00$user": ["mei"], "ctl00$pw": ["tea"], **sent}


@pytest.mark.parametrize("status", [307, 308])
def test_a_redirect_keeps_the_post_and_a_script_may_finish_the_sign_in(serve, status):
    ticket = "<script>location.replace('/ticket?t=1')</script>"
    routes = {"/login/": lambda request: ticket if b"pw=tea" in request.body else FORM, "/ticket?t=1": WELCOME}
    site = guarded(serve, routes | {"/login": lambda request: redirect("/login/", status) if request.body else FORM})
    assert sign_in(site).stored == 11


def test_a_short_welcome_with_a_back_link_is_no_refusal(serve):
    welcome = Reply('Welcome. <a href="javascript:history.back()">Back</a>', headers={"Set-Cookie": "s=1"})
    assert sign_in(guarded(serve, {"/login": lambda request: welcome if request.body else FORM})).stored == 11


def test_the_browser_takes_the_password_to_no_other_host_either(renders, serve, settings):
    settings.WEBCRAWL_ALLOWED_NETWORKS = (ip_network("127.0.0.1/32"),)
    other = serve({"*": WELCOME})
    elsewhere = redirect(other.url.replace("127.0.0.1", "localhost"), 307)
    site = guarded(serve, {"/login": lambda request: elsewhere if request.body else FORM + "<script></script>"})
    assert (sign_in(site, render_when_needed=True).state, len(posts(site)), other.requests) == ("failed", 1, [])


def test_the_password_follows_no_redirect_to_another_host(serve, settings):
    settings.WEBCRAWL_ALLOWED_NETWORKS = (ip_network("127.0.0.1/32"),)
    other = serve({"*": WELCOME})
    elsewhere = redirect(other.url.replace("127.0.0.1", "localhost"), 307)
    done = sign_in(guarded(serve, {"/login": lambda request: elsewhere if request.body else FORM}))
    assert (done.state, other.requests) == ("failed", [])
    assert "sent on to" in done.message


@pytest.mark.parametrize("public", [(), ("/", "/0")], ids=["all closed", "partly public"])
@pytest.mark.parametrize(
    "refusal",
    [
        "<script>alert('密码错误');history.back()</script>",
        Reply('{"code": 17}', type="application/json"),
        page("Nope.", "/logout"),
        redirect("/", **{"Set-Cookie": "flash=no"}),
        Reply(status=500),
        Reply(status=0),
    ],
    ids=["alert", "json", "page", "redirect", "error", "no answer"],
)
def test_a_refused_password_is_tried_once_however_it_is_worded(serve, refusal, public):
    site = guarded(serve, {"/login": lambda request: refusal if request.body else FORM}, public)
    done = sign_in(site)
    assert len(posts(site)) == 1
    assert "refused" in done.message or "is not sent again" in done.message
    assert done.state == "failed" or public


def test_later_slices_do_not_try_a_doubtful_password_again(serve):
    site = guarded(serve, {"/login": lambda request: "Nope." if request.body else FORM}, public=["/"])
    saved = []
    for path in ("", "1", "2", "3"):
        fetcher = Fetcher(Client(Guard(frozenset({site.origin.partition("//")[2]}))), Cookies(saved))
        with suppress(NoPage):
            send = partial(fetcher.send, Request(site.url + path), 10_000)
            SignIn(fetcher, site.url + "login", FIELDS, "", [site.url]).fetch(site.url + path, send)
        saved = fetcher.cookies.merged_into(saved)
    assert len(posts(site)) == 1


def test_a_page_that_is_not_for_the_account_costs_no_further_sign_in(serve):
    routes = {"/login": lambda request: WELCOME if request.body else FORM, "/3": redirect("/login")}
    site = guarded(serve, routes | {"/4": "<script>alert('请先登录');location='/login'</script>"})
    done = sign_in(site)
    assert (done.stored, outcomes(done)["/3"], outcomes(done)["/4"]) == (9, "sign_in", "sign_in")
    assert (len(posts(site)), done.message) == (1, "")


def test_a_captcha_is_named_with_the_way_round_it(serve):
    done = sign_in(guarded(serve, {"/login": FORM.replace("</form>", "<input name=checkCode></form>")}))
    assert "CAPTCHA" in done.message
    assert "--cookie" in done.message


ENCRYPTING = """<form method=post onsubmit="pw.value = btoa(pw.value)">
<input name=user><input type=password name=pw><button>登录</button></form>"""
BUILT = """<div id=app></div><script>setTimeout(() => {
  app.innerHTML = "<input placeholder=账号><input type=password><div class=button>登 录</div>";
  const [user, password] = app.querySelectorAll("input");
  app.lastChild.addEventListener("click", async () => {
    const answer = await fetch("/login", {method: "POST", body: `user=${user.value}&pw=${btoa(password.value)}`});
    if (!answer.redirected) return app.append("不对");
    localStorage.token = "secret";
    location = "/";
  });
}, 100)</script>"""


@pytest.mark.parametrize("form", [ENCRYPTING, BUILT], ids=["encrypted", "built"])
def test_a_browser_sends_a_form_that_a_script_builds_or_encrypts(renders, serve, form):
    site = guarded(serve, {"/login": lambda request: WELCOME if request.body == b"user=mei&pw=dGVh" else form})
    site.routes["/9"] = "<div id=app></div><script>app.textContent = localStorage.token ?? 'none'</script>"
    assert "--render-when-needed" in sign_in(site).message
    assert sign_in(site, render_when_needed=True).stored == 11
    assert stored()["/9"].puredata == ("secret" if form is BUILT else "none")
    site.requests.clear()
    refused = sign_in(site, render_when_needed=True, login_field=("user=mei", "pw=coffee"))
    assert (len(posts(site)), "refused" in refused.message, len(stored())) == (1, True, 11)


def test_it_gets_into_a_real_django_admin(product):
    product.run(
        "createsuperuser", "--noinput", "--username=mei", "--email=m@a.test", DJANGO_SUPERUSER_PASSWORD="tea 42"
    )
    product.serve()
    admin = product.address + "/admin/"
    fields = ("username=mei", "password=tea 42")
    # The admin marks its pages noindex and nofollow.
    crawl(
        admin,
        depth=1,
        scope="folder",
        ignore_robots=True,
        login_url=admin + "login/",
        login_field=fields,
        login_check="Log out",
    )
    assert "m@a.test" in stored()["/admin/auth/user/"].puredata
    assert not [path for path in stored() if "login" in path]
