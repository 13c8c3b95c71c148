"""Signing in through a site's form, and again whenever the session ends."""

import re
import threading
from collections.abc import Callable
from urllib.parse import urlencode

from w3lib.encoding import html_to_unicode

from crawls.web import urls
from crawls.web.net.fetch import Fetcher
from crawls.web.net.messages import MB, Request, Response
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.sandbox.pool import Limits
from crawls.web.why import Why

SIGN_IN = re.compile(r"log[-_]?[io]n|sign[-_]?in|passport|oauth|\b(?:sso|cas|auth|saml)\b", re.I)
SIGN_OUT = r"(?i)log[-_]?(?:out|off)|sign[-_]?(?:out|off)|退出|注销"
PASSWORD = re.compile(r"""type\s*=\s*["']?password""", re.I)


def filled_form(page: Response, given: dict[str, str]) -> Request | None:
    """The request that sending the page's sign-in form would make, if it has one. This runs in a child."""
    # It is slow to load, and few sites have a sign-in.
    from bs4 import BeautifulSoup

    encoding, html = html_to_unicode(page.headers.get("content-type"), page.body, url=page.url)
    soup = BeautifulSoup(html, "html.parser")
    inputs = soup.find_all("input", attrs={"name": list(given), "type": re.compile("password", re.I)})
    form = next(filter(None, (each.find_parent("form") for each in inputs)), None)
    if form is None:
        shown = soup.select("form:has([type=password i]) input:not([type=hidden i])")
        if shown:
            names = ", ".join(str(each.get("name")) for each in shown)
            raise NoPage(Outcome.SIGN_IN_FAILED, Why.OTHER_SIGN_IN_FIELDS(names=names[:200]))
        return None
    kept = "input[name]:not([type=checkbox i], [type=radio i], [type=submit i], [type=button i]), input[name][checked]"
    controls = [*form.select(kept), *form.select("[type=submit i][name], button[name]:not([type])")[:1]]
    values = {str(each["name"]): str(each.get("value", "")) for each in controls}
    for menu in form.select("select[name]"):
        if chosen := menu.select_one("option[selected]") or menu.select_one("option"):
            values[str(menu["name"])] = str(chosen.get("value", chosen.text))
    action = urls.resolve(page.url, str(form.get("action", "")), encoding) or page.url
    origin = urls.origin_of(page.url)
    headers = {"Content-Type": "application/x-www-form-urlencoded", "Referer": page.url, "Origin": origin}
    return Request(action, "POST", headers, urlencode(values | given, encoding=encoding, errors="replace").encode())


class SignIn:
    """Shared by a slice's threads. A refusal is final, so that no account gets locked."""

    def __init__(self, fetcher: Fetcher, url: str, fields: tuple[str, ...], check: str) -> None:
        self.refusal: NoPage | None = None
        self._fetcher = fetcher
        self._url = url
        self._check = check
        self._given = {name.strip(): value for name, _, value in (each.partition("=") for each in fields)}
        self._lock = threading.Lock()
        # How many times it has signed in. An earlier slice's cookies count as once.
        self._session = int(bool(fetcher.cookies.header(url)))

    def fetch(self, url: str, send: Callable[[], Response]) -> Response:
        if _path(url) == _path(self._url) and SIGN_IN.search(url):
            raise NoPage(Outcome.SIGN_IN, Why.IS_SIGN_IN_PAGE())
        session = self._renew(0)
        if self._is_signed_out(response := send()):
            self._renew(session)
            if self._is_signed_out(response := send()):
                raise NoPage(Outcome.SIGN_IN, Why.STILL_SIGNED_OUT())
        return response

    def _is_signed_out(self, response: Response) -> bool:
        if to := response.location:
            turns_to_a_sign_in = SIGN_IN.search(_path(to)) and not SIGN_IN.search(_path(response.url))
            # On some sites only the query tells the sign-in page from the others.
            is_the_sign_in_page = to == self._url and "?" in to
            return bool(turns_to_a_sign_in) or is_the_sign_in_page
        return response.status == 401 or self._shows_form(response)

    def _shows_form(self, response: Response) -> bool:
        html = response.body.decode("latin-1")
        named = (re.search(rf"""name\s*=\s*["']?{re.escape(name)}["'\s>]""", html) for name in self._given)
        return bool(PASSWORD.search(html)) and all(named) and not self._has_check(response)

    def _has_check(self, response: Response) -> bool:
        seen = html_to_unicode(response.headers.get("content-type"), response.body)[1]
        return bool(self._check) and self._check.casefold() in seen.casefold()

    def _renew(self, ended: int) -> int:
        """Sign in, unless another thread has since that session ended. Returns the current session."""
        with self._lock:
            if self.refusal is None and self._session == ended:
                try:
                    self._sign_in()
                    self._session += 1
                except NoPage as failure:
                    if failure.outcome != Outcome.SIGN_IN_FAILED:
                        raise
                    self.refusal = failure
            if self.refusal:
                raise self.refusal
            return self._session

    def _sign_in(self) -> None:
        page = self._fetcher.follow(Request(self._url), 10 * MB)
        if page.status >= 500:
            raise NoPage(Outcome.HTTP_ERROR, Why.SIGN_IN_PAGE_ANSWERED(status=page.status), transient=True)
        request = Limits().run(filled_form, page, self._given)
        if request is None:
            # A site sends someone who is signed in already past its form.
            if self._session:
                return
            raise NoPage(Outcome.SIGN_IN_FAILED, Why.NO_SIGN_IN_FORM(url=self._url))
        answer = self._fetcher.follow(request, 10 * MB)
        if answer.status >= 400 or self._shows_form(answer) or (self._check and not self._has_check(answer)):
            raise NoPage(Outcome.SIGN_IN_FAILED, Why.SIGN_IN_REFUSED())


def _path(url: str) -> str:
    return url.partition("?")[0]
