from urllib.parse import parse_qs

import pytest

from tests.support.crawling import crawl, stored
from tests.support.server import page, redirect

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
