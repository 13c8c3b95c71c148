"""The sites that the release crawled, served again.

A page's key is a hash of its URL, so the URLs must be the same in every run, and a port cannot be: tests run in
parallel. The sites therefore have fixed loopback addresses where nothing listens, and the test's server is their proxy.
"""

import json
import threading
from base64 import b64encode
from hashlib import sha256
from urllib.parse import parse_qs, urlsplit

from tests.support.files import pdf
from tests.support.server import Reply, Server, page, redirect

SHOP = "http://127.0.0.2/"
OFFICE = "http://127.0.0.3/"
ARCHIVE = "http://127.0.0.4/"
WIKI = "http://127.0.0.5/"
MARKET = "http://127.0.0.6/"

SHOP_AUTH = "clerk:test password"
SHOP_COOKIE = "region=test"
SHOP_KEY = "test-key"
HR_FIELDS = {"user": "梅", "password": "test&password"}

_BASIC = "Basic " + b64encode(SHOP_AUTH.encode()).decode()
_FORM = "<form method=post><input name=user><input type=password name=password></form>"
_NOTES = ("apples", "barley", "cherries", "dates")
_BEFORE_THE_STALL = ("/robots.txt", "/", "/book/1")


class Web:
    """It starts as the release last saw it. `first_edition` is how it was one crawl before that."""

    def __init__(self):
        self.first_edition = False
        self.sends_etags = True
        self.book_prices = {"1": "12.50", "2": "20.00"}
        self.tea_price = "35"
        # Until this is set, the market leaves most requests unanswered, so its crawl cannot end.
        self.market_is_open = threading.Event()
        self.server = Server({"*": self._answer})
        self.environment = {"http_proxy": self.server.origin, "no_proxy": ""}

    def close(self):
        self.market_is_open.set()
        self.server.close()

    def requests_to(self, site):
        return [request for request in self.server.requests if request.path.startswith(site)]

    def _answer(self, request):
        sites = {SHOP: self._shop, OFFICE: self._office, ARCHIVE: self._archive, WIKI: self._wiki, MARKET: self._market}
        address = urlsplit(request.path)
        reply = sites[f"http://{address.netloc}/"](address.path, request)
        if not isinstance(reply, str) or not self.sends_etags:
            return reply
        etag = f'"{sha256(reply.encode()).hexdigest()[:12]}"'
        if request.headers["If-None-Match"] == etag:
            return Reply(status=304)
        return Reply(reply, headers={"ETag": etag})

    def _edited(self, first, latest):
        return first if self.first_edition else latest

    def _shop(self, path, request):
        """Records of every sort, behind three sorts of credentials."""
        sent = (request.headers["Authorization"], request.headers["Cookie"], request.headers["X-Key"])
        if sent != (_BASIC, SHOP_COOKIE, SHOP_KEY):
            return Reply(status=401)
        branch = self._edited("Mill Lane", "Mill Road")
        pages = {
            "/book/1": _book("1", "茶经"),
            "/book/2": _book("2", "Walden"),
            "/author/lu": _author("陆羽", self._edited("竟陵", "湖州")),
            "/author/thoreau": _author("Thoreau", "Concord"),
            "/stock": _table("Stock", ("绿茶 🍵", "T-1", self._edited("30", self.tea_price)), ("Cups", "C-2", "8")),
            "/branches": _table("Branches", (branch, "<a href=/map/1>map</a>"), ("Quay", "<a href=/map/2>map</a>")),
            # A first field is not unique: it repeats on one page, and on another.
            "/hours/mill": _table("Mill", ("Mon", self._edited("9-17", "9-18")), ("Sat", "9-12"), ("Sat", "14-16")),
            "/hours/quay": _table("Quay", ("Mon", "10-16")),
        }
        prices = self.book_prices | self._edited({"1": "10.00"}, {})
        front = {"/": page("A bookshop", *pages, title="Shop")}
        return (front | pages | _prices(prices)).get(path)

    def _office(self, path, request):
        """Two sites on one host: the news for everyone, and HR behind a sign-in form."""
        if path == "/login":
            given = {name: values[0] for name, values in parse_qs(request.body.decode()).items()}
            return redirect("/hr", **{"Set-Cookie": "session=test"}) if given == HR_FIELDS else _FORM
        if path.startswith("/hr") and request.headers["Cookie"] != "session=test":
            return redirect("/login")
        closing = self._edited("Closed on Mondays", "Closed on Fridays")
        return {
            "/": page("Welcome to the office", title="Office"),
            "/news": page("Bulletins", "/news/library", "/news/fair", "/news/report.pdf", title="News"),
            "/news/library": page(
                f"青溪图书馆 📚 has a new reading room on the second floor<p>{closing}", title="图书馆"
            ),
            "/news/fair": self._edited(page("The lantern fair is in spring", title="Fair"), None),
            "/news/report.pdf": Reply(pdf(["年度报告"], ["借阅人数增加"], title="Report"), type="application/pdf"),
            "/hr": page("Personnel", "/hr/pay", title="HR"),
            "/hr/pay": page("Salaries 工资表", title="Pay"),
        }.get(path)

    def _archive(self, path, request):
        """It has lost three of its five pages."""
        lost = self._edited((), ("/barley", "/cherries", "/dates"))
        return None if path in lost else _notes("Archive").get(path)

    def _wiki(self, path, request):
        """Every page has become a maintenance page."""
        found = _notes("Wiki").get(path)
        return found and self._edited(found, page(f"Down for maintenance, so we cannot show {path}", title="Sorry"))

    def _market(self, path, request):
        """Only its front page sets the cookie that the others need."""
        if path not in _BEFORE_THE_STALL:
            self.market_is_open.wait()
        books = {"/book/1": _book("1", "Almanac"), "/book/2": _book("2", "Atlas")}
        if path == "/":
            return Reply(page("A market", *books, title="Market"), headers={"Set-Cookie": "basket=test"})
        if request.headers["Cookie"] != "basket=test":
            return Reply(status=403)
        return (books | _prices({"1": "3.00", "2": "4.00"})).get(path)


def _book(number, title):
    return f"<title>{title}</title><h1>{title}</h1><p>Number <b>{number}</b>"


def _prices(prices):
    answers = {number: json.dumps({"price": price}) for number, price in prices.items()}
    return {f"/price/{number}": Reply(answer, type="application/json") for number, answer in answers.items()}


def _author(name, town):
    return f"<title>{name}</title><h1>{name}</h1><p>One of the authors whose books we sell<p><i>{town}</i>"


def _table(title, *rows):
    lines = "".join("<tr><td>" + "<td>".join(row) for row in rows)
    return f"<title>{title}</title><p>This table is brought up to date every week by the shop<table>{lines}</table>"


def _notes(title):
    notes = {f"/{name}": f"<title>{name}</title><h1>{name}</h1><p>{title} note on growing {name}" for name in _NOTES}
    return {"/": page(f"{title} contents", *notes, title=title)} | notes
