import pytest

from crawls.models import Page
from crawls.web.read.sign_in_pages import is_sign_in_html
from tests.support.crawling import crawl, found, outcomes, stored, update_index
from tests.support.server import page, redirect

BOX = "<form>用户名 <input name=u> 密码 <input type=password name=p><button>登录</button></form>"
MENU = "".join(f"<a href=/{number}>栏目{number}</a>" for number in range(30))
NOTICE = "<h1>放假通知</h1><p>寒假自一月十五日起，至二月二十日止，请各单位做好值班安排。</p>"


@pytest.mark.parametrize(
    ("path", "html", "is_sign_in"),
    [
        ("/", f"<title>OA</title><h1>办公系统</h1>{BOX}<p>版权所有 © 2009 青川大学，建议使用IE8以上浏览器</p>", True),
        ("/u.php", f"<title>会员登录</title>{MENU}{BOX}<p>首次使用的老师，请先到信息中心开通账号。</p>", True),
        ("/account/login", f"<title>The library</title>{MENU}{BOX}", True),
        ("/", f"<title>青川大学</title>{MENU}{BOX}", False),
        ("/n1.html", NOTICE + BOX, False),
        ("/blog-index", NOTICE + BOX, False),
        ("/", f"<p>Hello</p><div id=box style='display:none'>{BOX}</div>", False),
        ("/help/login", f"<title>How to log in</title>{BOX}<p>{'Type your name, and then go on. ' * 60}</p>", False),
        ("/vpn", f"<title>How to log in to the VPN</title>{BOX}<p>{'Open the program first. ' * 20}</p>", False),
        ("/", f"<title>青川大学</title><h1>用户登录</h1>{BOX}{MENU}", False),
        ("/", f"<title>统一身份认证平台-青川大学</title>{BOX}{MENU}", True),
        ("/", f"<title>通知</title>{BOX}" + "<li><a href=/1>关于第一次会议的通知</a>" * 5, False),
        ("/a", "<p>Your session has expired. <a href=/>Go back</a>", True),
        ("/a", NOTICE * 2 + "<p>如果登录已超时，请重新登录。", False),
        ("/docs", "<p>Write <code>&lt;input type=password&gt;</code>.", False),
    ],
)
def test_a_sign_in_page_is_told_from_a_page_with_a_sign_in_box(path, html, is_sign_in):
    assert is_sign_in_html(html, "http://a.test" + path) == is_sign_in


def test_a_site_that_wants_a_sign_in_leaves_nothing_in_search(db, serve):
    done = crawl(serve({"/": redirect("/portal"), "/portal": BOX}).url)
    assert (stored(), "--login-url" in done.message) == ({}, True)


def test_a_sign_in_page_that_was_stored_goes_and_a_real_page_that_now_asks_for_one_stays(db, serve):
    site = serve({"/": page("portal"), "/notice": NOTICE})
    crawl(site.url, site.url + "notice")
    # As the first release stored it.
    Page.objects.filter(url=site.url).update(html=BOX)
    site.routes = {"*": BOX}
    done = crawl(site.url, site.url + "notice")
    update_index()
    assert (outcomes(done), done.held) == ({"/": "sign_in", "/notice": "sign_in"}, "")
    assert (found("portal"), found("寒假")) == ([], ["notice"])
