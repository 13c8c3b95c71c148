"""A session that the user began in their own browser. The crawler cannot renew it, and says when it has ended."""

import threading
from collections.abc import Callable, Sequence

from crawls.web.net import passwords
from crawls.web.net.fetch import Fetcher
from crawls.web.net.messages import Response
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.read.sign_in_pages import SIGN_IN
from crawls.web.sign_in import signed_out
from crawls.web.why import Why


class GivenSession:
    """Shared by a slice's threads."""

    def __init__(self, fetcher: Fetcher, start_urls: Sequence[str]) -> None:
        self._is_own = fetcher.client.is_own
        self._start_urls = start_urls
        self._witnesses = signed_out.Witnesses(fetcher, _is_signed_out)
        self._lock = threading.Lock()
        self._has_ended = False
        self._has_checked_start = False

    def fetch(self, url: str, send: Callable[[], Response]) -> Response:
        response = send()
        if SIGN_IN.search(signed_out.path_of(url)) or not self._is_own(url):
            return response
        if not _is_signed_out(response):
            if response.status in (200, 304):
                self._witnesses.add(url)
            return response
        with self._lock:
            self._has_ended = self._has_ended or bool(self._witnesses.find_shut()) or self._opens_nothing()
        if self._has_ended:
            raise NoPage(Outcome.SIGN_IN_FAILED, Why.SESSION_ENDED())
        reason = Why.NOT_FOR_THIS_ACCOUNT() if self._witnesses.show_session else Why.COOKIES_DO_NOT_OPEN_IT()
        raise NoPage(Outcome.SIGN_IN, reason)

    def _opens_nothing(self) -> bool:
        if self._has_checked_start or self._witnesses.show_session:
            return False
        self._has_checked_start = True
        return all(map(self._witnesses.is_shut, self._start_urls))


def _is_signed_out(response: Response) -> bool:
    if response.status == 401:
        # With a challenge, it is a password that the server wants.
        return all(challenge.scheme.lower() == "bearer" for challenge in passwords.challenges(response))
    return signed_out.leads_to_sign_in(response) or signed_out.is_sign_in_page(response)
