"""Someone who uses a running product: through the API with a token, or through its pages with a password."""

import json
from http.cookiejar import CookieJar
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

from tests.support.waiting import eventually


class Client:
    def __init__(self, product, token=""):
        self._address = product.address
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._cookies = CookieJar()
        self._opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(self._cookies))

    def page(self, path, body=None):
        with self._opener.open(Request(self._address + path, body, self._headers), timeout=60) as response:
            return response.read().decode()

    def submit(self, path, **fields):
        """Open a page, and send its form."""
        self.page(path)
        csrf_token = next(cookie.value for cookie in self._cookies if cookie.name == "csrftoken")
        return self.page(path, urlencode(fields | {"csrfmiddlewaretoken": csrf_token}).encode())

    def get(self, path):
        return json.loads(self.page(f"/api/{path}"))

    def items(self, path):
        return self.get(path)["items"]

    def post(self, path, **body):
        return json.loads(self.page(f"/api/{path}", json.dumps(body).encode()))

    def search(self, words):
        """The URLs that are found."""
        return sorted(result["url"] for result in self.get("search?" + urlencode({"q": words}))["results"])

    def crawl(self, site_id):
        return self.wait_for_crawl(self.post(f"sites/{site_id}/crawls")["id"])

    def wait_for_crawl(self, crawl_id):
        eventually(lambda: self.get(f"crawls/{crawl_id}")["state"] not in ("queued", "running"))
        crawl = self.get(f"crawls/{crawl_id}")
        assert crawl["state"] == "finished", crawl
        return crawl
