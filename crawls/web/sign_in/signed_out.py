"""Telling from an answer that the crawler is not signed in, and from earlier pages whether it has been."""

import re
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from crawls.web import urls
from crawls.web.discovery import page_links, script_links
from crawls.web.markup import decoding, metadata, text
from crawls.web.net.fetch import Fetcher
from crawls.web.net.messages import MB, Request, Response
from crawls.web.outcomes import NoPage
from crawls.web.read import sign_in_pages
from crawls.web.read.sign_in_pages import SIGN_IN
from crawls.web.sandbox.pool import Limits

MAX_BYTES = 10 * MB
# A page that is only a message and a script has fewer.
NOTICE_BYTES = 3000
_MOST_WITNESSES = 10

_PASSWORD = re.compile(sign_in_pages.PASSWORD.pattern.encode(), re.I)
_MOVES_ON = re.compile(rb"location|refresh", re.I)


def html_of(response: Response) -> str:
    return decoding.decode(response.headers.get("content-type"), response.body, response.url)[1]


def path_of(url: str) -> str:
    return url.partition("?")[0]


def next_url(response: Response) -> str | None:
    """Where a redirect leads, or a page that has nothing but a refresh or a script that moves on."""
    if response.location:
        return response.location
    may_move_on = "refresh" in response.headers or _MOVES_ON.search(response.body, 0, NOTICE_BYTES)
    return Limits().run(_next_url_in_page, response) if may_move_on and len(response.body) < NOTICE_BYTES else None


def _next_url_in_page(response: Response) -> str | None:
    tree = text.parse(html_of(response))
    refreshes = [response.header_with_url("refresh"), *metadata.meta_tags(tree).get("refresh", ())]
    scripts = [script.text() for script in tree.tags("script") if not re.search(r"function|=>|\bif\b", script.text())]
    hrefs = [*map(page_links.refresh_target, refreshes), *script_links.navigations("\n".join(scripts))]
    href = next(filter(None, hrefs), None)
    return urls.resolve(response.url, href) if href and len(text.visible_text(tree).whole) < 200 else None


def leads_to_sign_in(response: Response, sign_in_url: str = "") -> bool:
    to = next_url(response)
    if to is None:
        return False
    turns_to_a_sign_in = SIGN_IN.search(path_of(to)) and not SIGN_IN.search(path_of(response.url))
    # On some sites only the query tells the sign-in page from the others.
    is_the_sign_in_page = to == sign_in_url and "?" in to
    return bool(turns_to_a_sign_in) or is_the_sign_in_page


def has_password_field(response: Response) -> bool:
    return bool(_PASSWORD.search(response.body))


def is_sign_in_page(response: Response) -> bool:
    is_likely = has_password_field(response) or is_likely_notice(response)
    return is_likely and Limits().run(sign_in_pages.is_sign_in_html, html_of(response), response.url)


def is_likely_notice(response: Response) -> bool:
    return len(response.body) < 3 * NOTICE_BYTES and sign_in_pages.may_be_notice(html_of(response))


class Witnesses:
    """Pages that have opened in a session. They tell a session that has ended from a page that is not for its user."""

    def __init__(self, fetcher: Fetcher, is_signed_out: Callable[[Response], bool]) -> None:
        self._fetcher = fetcher
        self._is_signed_out = is_signed_out
        self._untested: deque[str] = deque(maxlen=_MOST_WITNESSES)
        # One that is known not to open without the session.
        self._protected = ""

    @property
    def urls(self) -> list[str]:
        return [self._protected] if self._protected else list(self._untested)

    def add(self, url: str) -> None:
        self._untested.append(url)

    def clear(self) -> None:
        self._untested.clear()
        self._protected = ""

    @property
    def show_session(self) -> bool:
        """After `find_shut` has found none: whether the session is known to be alive."""
        return bool(self._protected)

    def find_shut(self) -> str:
        """One that opened before, and does not now. Public ones say nothing, and are forgotten."""
        if self._protected:
            return self._protected if self.is_shut(self._protected) else ""
        for _ in range(len(self._untested)):
            url = self._untested.pop()
            if self.is_shut(url):
                return url
            if self._is_shut_to_strangers(url):
                self._protected = url
                break
        return ""

    def is_shut(self, url: str, fetcher: Fetcher | None = None) -> bool:
        """Whether it asks for a sign-in, at once or after a few redirects."""
        try:
            for _hop in range(5):
                response = (fetcher or self._fetcher).send(Request(url), MAX_BYTES, cut=True)
                if self._is_signed_out(response):
                    return True
                if not response.location:
                    break
                url = response.location
        except NoPage:
            pass
        return False

    def _is_shut_to_strangers(self, url: str) -> bool:
        client = self._fetcher.client
        headers = [line for line in client.headers if not line.lower().startswith("cookie")]
        stranger = Fetcher(replace(client, cookies=(), cookie_file="", headers=headers))
        try:
            return self.is_shut(url, stranger)
        finally:
            stranger.close()
