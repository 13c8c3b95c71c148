"""The scripts and styles that a site's pages share. Each is fetched once, whether it arrives or not."""

import threading
from collections import OrderedDict
from concurrent.futures import Future

from crawls.web.net import answers
from crawls.web.net.fetch import Fetcher
from crawls.web.net.messages import MB, Request, Response
from crawls.web.outcomes import NoPage

MAX_BODY_BYTES = 20 * MB
_MOST_BYTES = 50 * MB
# So that the count of entries is bounded too.
_BYTES_OF_AN_ENTRY = 2000


class ScriptCache:
    """Safe to share between threads."""

    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher
        self._lock = threading.Lock()
        self._answers: OrderedDict[str, Future[Response | None]] = OrderedDict()
        self._sizes: dict[str, int] = {}
        self._bytes = 0

    def get(self, request: Request) -> Response | None:
        url = request.url
        with self._lock:
            is_first = url not in self._answers
            answer = self._answers.setdefault(url, Future())
            self._answers.move_to_end(url)
        if is_first:
            response = None
            try:
                response = self._fetcher.send(request, MAX_BODY_BYTES)
            except NoPage:
                pass
            finally:
                answer.set_result(response)
                self._keep_or_drop(url, response)
        return answer.result()

    def clear(self) -> None:
        with self._lock:
            for url in list(self._sizes):
                self._drop(url)

    def _keep_or_drop(self, url: str, response: Response | None) -> None:
        # The site's own server may do better next time. Another that is out of reach would delay every page.
        has_failed = response is None or answers.is_transient(response.status)
        is_data = response and "?" in url and "no-store" in response.headers.get("cache-control", "")
        with self._lock:
            self._sizes[url] = _BYTES_OF_AN_ENTRY + (len(response.body) if response else 0)
            self._bytes += self._sizes[url]
            if is_data or (has_failed and self._fetcher.client.is_own(url)):
                self._drop(url)
            while self._bytes > _MOST_BYTES:
                self._drop(next(each for each in self._answers if each in self._sizes))

    def _drop(self, url: str) -> None:
        del self._answers[url]
        self._bytes -= self._sizes.pop(url)
