"""Signing in through a site's form, and again whenever the session ends.

The password is sent a second time only when a page has shown that it was right, so that no account gets locked.
"""

import re
import threading
from collections.abc import Callable, Sequence
from functools import partial

from crawls.web.browser.rendering import Renderer
from crawls.web.browser.tab import STORAGE_NOTE
from crawls.web.net.fetch import Fetcher
from crawls.web.net.messages import Request, Response
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.read.sign_in_pages import SIGN_IN
from crawls.web.reasons import joined
from crawls.web.sandbox.pool import Limits
from crawls.web.sign_in import forms, in_browser, signed_out
from crawls.web.sign_in.signed_out import MAX_BYTES, NOTICE_BYTES, html_of, path_of
from crawls.web.why import Why

# Other threads may use up a new session before this one has had its page.
_MOST_ROUNDS = 5
_MOST_STEPS = 3
# The crawl's notes, which tell later slices how far signing in has come.
_SENT_NOTE, _REFUSED_NOTE, _WITNESSES_NOTE = "password sent", "password refused", "pages opened"

_REFUSAL = re.compile(
    r"(?:密码|口令|账[号户]|帐[号户]|用户名?|验证码)[^<>'\"，。]{0,10}(?:错误|有误|不正确|不对|不存在|不匹配|锁定)|登[录陆]失败|"
    r"(?:wrong|incorrect|invalid|bad) (?:user|password|credentials|login)|password (?:is )?(?:wrong|incorrect)|"
    r"(?:login|sign-in|authentication) failed|alert\([^<]{0,200}history\.(?:back\(|go\(-1)|"
    r"\"(?:success|ok)\"\s*:\s*false",
    re.I,
)
_CAPTCHA = re.compile(r"<(?:input|div)[^<>]*(?:captcha|验证码|yzm|(?:check|verify|validate|v|rand)_?code)", re.I)
_SCRIPT = re.compile(rb"<script|\bon(?:click|submit)\b", re.I)


class SignIn:
    """Shared by a slice's threads."""

    def __init__(
        self,
        fetcher: Fetcher,
        url: str,
        fields: tuple[str, ...],
        check: str,
        start_urls: Sequence[str] = (),
        renderer: Renderer | None = None,
    ) -> None:
        self._fetcher = fetcher
        self._notes = fetcher.cookies
        self._url = url
        self._check = check
        self._given = {name.strip(): value for name, _, value in (each.partition("=") for each in fields)}
        self._renderer = renderer
        self._lock = threading.Lock()
        self.refusal = (
            NoPage(Outcome.SIGN_IN_FAILED, Why.SIGN_IN_REFUSED()) if self._notes.noted(_REFUSED_NOTE) else None
        )
        # How many times it has signed in. An earlier slice's session counts as once.
        self._session = int(bool(self._notes.noted(_SENT_NOTE)))
        self._witnesses = signed_out.Witnesses(fetcher, self._is_signed_out)
        for opened in self._notes.noted(_WITNESSES_NOTE) or ():
            self._witnesses.add(opened)
        # If none of these opens after a sign-in, it was refused.
        self._expected_to_open = list(start_urls)
        # What the form has that may be the cause of a refusal.
        self._advice = ""
        # The URL for whose sake it last signed in again.
        self._renewed_for = ""
        # Whether the sign-in that is under way has come as far as sending the password.
        self._is_on_its_way = False
        self._had_cookies = bool(fetcher.cookies.header(url))

    def fetch(self, url: str, send: Callable[[], Response]) -> Response:
        if path_of(url) == path_of(self._url) and SIGN_IN.search(url):
            raise NoPage(Outcome.SIGN_IN, Why.IS_SIGN_IN_PAGE())
        session = self._session_after(ended=0, url=url)
        for _ in range(_MOST_ROUNDS):
            response = send()
            if not self._is_signed_out(response):
                if response.status in (200, 304) and session == self._session:
                    self._witnesses.add(url)
                    self._notes.note(_WITNESSES_NOTE, self._witnesses.urls)
                return response
            session = self._session_after(session, url)
        raise NoPage(Outcome.SIGN_IN, Why.STILL_SIGNED_OUT())

    def _session_after(self, ended: int, url: str) -> int:
        """`url` did not open in the session `ended`, which is 0 for none. Raises NoPage if no other would open it."""
        with self._lock:
            if self.refusal is None and self._session == ended:
                try:
                    if ended:
                        self._make_sure_session_has_ended(url)
                    self._sign_in()
                    self._session += 1
                except NoPage as failure:
                    if failure.outcome != Outcome.SIGN_IN_FAILED:
                        raise
                    self.refusal = failure
                    self._notes.note(_REFUSED_NOTE, True)
            if self.refusal:
                raise self.refusal
            return self._session

    def _make_sure_session_has_ended(self, url: str) -> None:
        expected, self._expected_to_open = self._expected_to_open, []
        opens_nothing = bool(expected) and all(map(self._witnesses.is_shut, expected))
        if shut := self._witnesses.find_shut():
            self._expected_to_open = [shut]
        elif self._witnesses.show_session:
            raise NoPage(Outcome.SIGN_IN, Why.STILL_SIGNED_OUT())
        elif opens_nothing:
            raise self._refused()
        elif not self._check or url == self._renewed_for:
            raise NoPage(Outcome.SIGN_IN, Why.STILL_SIGNED_OUT() if self._check else Why.SIGN_IN_IN_DOUBT())
        self._renewed_for = url

    def _sign_in(self) -> None:
        page = self._follow(Request(self._url))
        if page.status >= 500:
            raise NoPage(Outcome.HTTP_ERROR, Why.SIGN_IN_PAGE_ANSWERED(status=page.status), transient=True)
        has_script = bool(_SCRIPT.search(page.body))
        if _CAPTCHA.search(html_of(page)):
            self._advice = Why.SIGN_IN_HAS_CAPTCHA()
        elif has_script and not self._renderer:
            self._advice = Why.TRY_SIGN_IN_BY_BROWSER()
        self._is_on_its_way = False
        try:
            has_form = (
                self._send_in_browser(self._renderer, page) if self._renderer and has_script else self._send(page)
            )
        except NoPage as failure:
            if failure.outcome == Outcome.SIGN_IN_FAILED or not self._is_on_its_way:
                raise
            raise NoPage(Outcome.SIGN_IN_FAILED, joined(failure.reason, Why.SIGN_IN_UNANSWERED())) from None
        # A site sends someone who is signed in already past its form.
        if not has_form and not self._session and not (self._had_cookies and page.url != self._url):
            raise NoPage(Outcome.SIGN_IN_FAILED, joined(self._advice, Why.NO_SIGN_IN_FORM(url=self._url)))

    def _on_sending(self) -> None:
        self._is_on_its_way = True
        self._witnesses.clear()
        self._notes.note(_SENT_NOTE, True)
        self._notes.note(_WITNESSES_NOTE, [])

    def _send(self, page: Response) -> bool:
        """False if the page has no form."""
        request = Limits().run(forms.filled_form, page, self._given)
        if request is None:
            return False
        self._on_sending()
        answer = self._follow(request)
        self._judge(answer, answer.status >= 400 or self._shows_form(answer))
        return True

    def _send_in_browser(self, renderer: Renderer, page: Response) -> bool:
        sent = renderer.in_sign_in_tab(partial(in_browser.send_form, page, self._given, self._on_sending))
        if sent is None:
            return self._send(page)
        self._notes.note(STORAGE_NOTE, sent.storage)
        self._judge(sent.page, sent.shows_form or any(map(_REFUSAL.search, sent.alerts)))
        return True

    def _follow(self, request: Request) -> Response:
        """To where its redirects end, and the pages that only send a browser on. A refusal is not followed."""
        response = self._fetcher.follow(request, MAX_BYTES)
        for _ in range(_MOST_STEPS):
            url = None if _words_a_refusal(response) else signed_out.next_url(response)
            if url is None:
                break
            response = self._fetcher.follow(Request(url), MAX_BYTES)
        return response

    def _judge(self, answer: Response, seems_refused: bool) -> None:
        is_accepted = self._has_check(answer) if self._check else not seems_refused and not _words_a_refusal(answer)
        if not is_accepted:
            raise self._refused()

    def _refused(self) -> NoPage:
        return NoPage(Outcome.SIGN_IN_FAILED, joined(Why.SIGN_IN_REFUSED(), self._advice))

    def _is_signed_out(self, response: Response) -> bool:
        if response.status == 401 or signed_out.leads_to_sign_in(response, self._url):
            return True
        if response.location:
            # The form may be on the front page, to which many other addresses lead as well.
            return path_of(response.location) == self._url and not self._url.endswith("/")
        is_notice = signed_out.is_likely_notice(response) and signed_out.is_sign_in_page(response)
        return is_notice or self._shows_form(response)

    def _shows_form(self, response: Response) -> bool:
        if not signed_out.has_password_field(response) or self._has_check(response):
            return False
        html = response.body.decode("latin-1")
        names = (rf"""(?:\b(?:name|id)\s*=\s*["']?|\$){re.escape(name)}["'\s>]""" for name in self._given)
        return all(re.search(name, html) for name in names)

    def _has_check(self, response: Response) -> bool:
        return bool(self._check) and self._check.casefold() in html_of(response).casefold()


def _words_a_refusal(answer: Response) -> bool:
    """A longer page may have such words in a script for changing one's password."""
    return len(answer.body) < NOTICE_BYTES and bool(_REFUSAL.search(html_of(answer)))
