"""The network as one tab has it. Chromium pauses every request, and the crawler answers or refuses it."""

import asyncio
import re
import threading
from base64 import b64decode, b64encode
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from enum import Enum, auto
from functools import partial
from typing import Any

from crawls.web import file_types, urls
from crawls.web.browser import documents
from crawls.web.browser.cookie_sync import CookieSync
from crawls.web.browser.script_cache import MAX_BODY_BYTES, ScriptCache
from crawls.web.net import answers
from crawls.web.net.fetch import Fetcher, redirected
from crawls.web.net.messages import Request, Response
from crawls.web.outcomes import NoPage
from crawls.web.why import Why

MAX_REQUESTS = 300
# A script on another host may be out of reach from here, and the page would wait for it.
OTHER_HOSTS_SECONDS = 5
_AT_ONCE = 6
_MOST_RELOADS = 2

_SHARED_TYPES = ("Script", "Stylesheet")
_DATA_TYPES = ("XHR", "Fetch", "Preflight")
# A crawl is no visitor to be counted, and a channel for live updates never falls quiet.
_NEEDLESS = re.compile(
    r"//(?:[\w.-]*\.)?(?:google-analytics\.com|googletagmanager\.com|doubleclick\.net|hm\.baidu\.com|cnzz\.com|51\.la)/"
    r"|/(?:piwik|matomo)\.(?:js|php)|/(?:socket\.io/\?|signalr/(?:poll|connect)|sockjs|long-?poll|cometd)"
)
_COUNTER = re.compile(r"count(?!r)|hits|click|visit|\bstats?\b|\blog\b|track|analytic", re.I)
_NOT_SENT = {"cookie", "user-agent", "accept-encoding", "host", "content-length", "if-none-match", "if-modified-since"}
_NOT_PASSED_BACK = {"set-cookie", "content-length", "content-encoding", "transfer-encoding", "connection"}


class Activity(Enum):
    """What the tab is doing decides which of its requests are made."""

    IDLE = auto()
    LOADING = auto()
    TURNING = auto()
    OPENING_ROWS = auto()
    SIGNING_IN = auto()


class Network:
    def __init__(self, cdp: Any, frame_id: str, fetcher: Fetcher, cache: ScriptCache) -> None:
        self.cookies = CookieSync(cdp, fetcher)
        self._cdp = cdp
        self._frame_id = frame_id
        self._fetcher = fetcher
        self._cache = cache
        self._room = asyncio.Semaphore(_AT_ONCE)
        # The paths of the requests, by their ids.
        self._unanswered: dict[str, str] = {}
        self._endless: set[str] = set()
        self._all_answered = asyncio.Event()
        self._all_answered.set()
        self.activity = Activity.IDLE
        # The page that is being rendered, and whether the browser has yet to ask for it.
        self._page: Response | None = None
        self._is_page_awaited = False
        # Since the activity began.
        self.requests = 0
        self._documents = 0
        self.failure = ""
        # Where the server has sent a post-back, or where the page wanted to go in spite of `staying.js`.
        self.destinations: list[str] = []

    async def start(self) -> None:
        self._cdp.on("Fetch.requestPaused", self._on_paused)
        # These come from the page's own process, and so are in order with the results of our scripts.
        self._cdp.on("Network.requestWillBeSent", self._on_sent)
        self._cdp.on("Network.responseReceived", self._on_head)
        self._cdp.on("Network.loadingFinished", self._on_end)
        self._cdp.on("Network.loadingFailed", self._on_end)
        await self._cdp.send("Network.enable", {"maxTotalBufferSize": 1, "maxResourceBufferSize": 1})
        # Playwright's own routes would switch off the cache, and hide the steps of a redirect.
        await self._cdp.send("Fetch.enable")

    def begin(self, activity: Activity, page: Response | None = None) -> None:
        self.activity = activity
        self.requests = self._documents = 0
        self.failure = ""
        if page:
            self._page, self._is_page_awaited = page, True
            self.destinations.clear()
            self._endless.clear()
        self._forget_unanswered()

    def give_up_waiting(self) -> None:
        """What is unanswered by now is a long poll, and this page's later steps do not wait for it."""
        self._endless.update(self._unanswered.values())
        self._forget_unanswered()

    @property
    def is_busy(self) -> bool:
        return bool(self._unanswered)

    async def wait(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._all_answered.wait(), seconds)

    def _on_sent(self, event: dict[str, Any]) -> None:
        is_a_workers = not event["loaderId"]
        if event.get("type") == "Document" and event.get("frameId") == self._frame_id:
            # The old document's requests will never end.
            self._forget_unanswered()
        path = event["request"]["url"].partition("?")[0]
        is_awaited = event.get("type") in ("Document", "XHR", "Fetch", *_SHARED_TYPES) and path not in self._endless
        if is_awaited and not is_a_workers:
            self._unanswered[event["requestId"]] = path
            self._all_answered.clear()

    def _on_head(self, event: dict[str, Any]) -> None:
        # It never ends unless a script reads its body, which `quiet.js` watches.
        if event["type"] == "Fetch":
            self._on_end(event)

    def _on_end(self, event: dict[str, Any]) -> None:
        self._unanswered.pop(event["requestId"], None)
        if not self._unanswered:
            self._all_answered.set()

    def _forget_unanswered(self) -> None:
        self._unanswered.clear()
        self._all_answered.set()

    async def _on_paused(self, event: dict[str, Any]) -> None:
        # The page may have gone on, or the tab may have closed, while its answer was being fetched.
        with suppress(Exception):
            is_main = event["resourceType"] == "Document" and event["frameId"] == self._frame_id
            response = None
            try:
                if request := _request_of(event["request"]):
                    response = await (
                        self._document(request) if is_main else self._part(request, event["resourceType"])
                    )
            finally:
                await self._reply(event["requestId"], event["resourceType"], response, is_main)

    async def _document(self, request: Request) -> Response | None:
        if self._page and self._is_page_awaited:
            self._is_page_awaited = False
            return documents.for_browser(self._page)
        self._documents += 1
        if not self._may_open(request):
            if request.method == "GET" and self._page and request.url != self._page.url:
                self.destinations.append(request.url)
            return None
        response = await self._fetch(request)
        if response and response.location and self.activity == Activity.OPENING_ROWS:
            self.destinations.append(response.location)
        if response is None or self.activity == Activity.OPENING_ROWS:
            return None
        if response.status >= 400:
            self.failure = self.failure or answers.as_reason(response)
            return None
        is_html = file_types.media_type(response.headers.get("content-type", "")) in (*file_types.HTML_TYPES, "")
        return documents.for_browser(response) if is_html else response

    def _may_open(self, request: Request) -> bool:
        if self.activity == Activity.SIGNING_IN:
            return self._documents <= 20
        if self._page is None or self.activity == Activity.IDLE:
            return False
        if self.activity == Activity.LOADING:
            # A page may set a cookie, and reload itself.
            return request.method == "GET" and request.url == self._page.url and self._documents <= _MOST_RELOADS
        is_same_file = request.url.partition("?")[0] == self._page.url.partition("?")[0]
        if request.method == "GET":
            follows_a_post_back = self._documents > 1 and self.activity == Activity.TURNING
            return is_same_file and follows_a_post_back
        return urls.origin_of(request.url) == urls.origin_of(self._page.url) and b"__EVENTTARGET" in request.body

    async def _part(self, request: Request, kind: str) -> Response | None:
        self.requests += 1
        if self.activity == Activity.IDLE or self.requests > MAX_REQUESTS or _NEEDLESS.search(request.url):
            return None
        # Whatever a row's handler would tell the server, it does not get to. It may still need a file of code.
        if self.activity == Activity.OPENING_ROWS and not request.url.endswith((".js", ".css")):
            return None
        if kind in _SHARED_TYPES and request.method == "GET":
            is_own = self._fetcher.client.is_own(request.url)
            async with self._room, asyncio.timeout(None if is_own else OTHER_HOSTS_SECONDS):
                response = await _in_thread(partial(self._cache.get, request))
            if kind == "Script" and is_own and (response is None or answers.is_transient(response.status)):
                self._note_failure(request, answers.as_reason(response) if response else Why.SCRIPT_NOT_FETCHED())
            await self.cookies.to_tab()
            return response
        if kind in _DATA_TYPES and self.activity != Activity.OPENING_ROWS:
            return await self._fetch(request)
        return None

    async def _fetch(self, request: Request) -> Response | None:
        await self.cookies.from_tab()
        try:
            async with self._room:
                response = await _in_thread(partial(self._fetcher.send, request, MAX_BODY_BYTES))
            if response and response.location:
                # It refuses to let a form, which may hold the password, go on to another host.
                redirected(request, response.status, response.location)
        except NoPage as failure:
            self._note_failure(request, failure.reason)
            return None
        is_refused = response and response.status in (401, 403) and self.activity != Activity.LOADING
        if response and (answers.is_transient(response.status) or is_refused):
            self._note_failure(request, answers.as_reason(response))
        await self.cookies.to_tab()
        return response

    def _note_failure(self, request: Request, reason: str) -> None:
        """While a page loads, only what its own content may depend on counts."""
        is_own = self._fetcher.client.is_own(request.url)
        if self.activity != Activity.LOADING or (is_own and not _COUNTER.search(urls.target_of(request.url))):
            self.failure = reason

    async def _reply(self, request_id: str, kind: str, response: Response | None, is_main: bool) -> None:
        if response is None and is_main:
            # This keeps the browser on its page.
            await self._cdp.send("Fetch.fulfillRequest", {"requestId": request_id, "responseCode": 204})
            await self._cdp.send("Runtime.evaluate", {"expression": "__webcrawl.stay()"})
            return
        if response is None:
            await self._cdp.send("Fetch.failRequest", {"requestId": request_id, "errorReason": "Aborted"})
            return
        headers = {name.lower(): value for name, value in response.headers.itermerged()}
        if response.location:
            headers["location"] = response.location
        if kind in _SHARED_TYPES and response.status == 200 and "no-store" not in headers.get("cache-control", ""):
            # The tab then keeps it, compiled, and does not ask again.
            headers = {name: value for name, value in headers.items() if name not in ("pragma", "vary", "date", "age")}
            headers["cache-control"] = "max-age=86400"
        passed = [{"name": name, "value": value} for name, value in headers.items() if name not in _NOT_PASSED_BACK]
        reply = {"responseCode": response.status, "responsePhrase": "-", "responseHeaders": passed}
        body = b64encode(response.body).decode()
        await self._cdp.send("Fetch.fulfillRequest", {"requestId": request_id, "body": body, **reply})


def _request_of(paused: dict[str, Any]) -> Request | None:
    url = urls.resolve("http://invalid./", paused["url"])
    headers = {name: value for name, value in paused["headers"].items() if name.lower() not in _NOT_SENT}
    body = b"".join(b64decode(entry.get("bytes", "")) for entry in paused.get("postDataEntries", ()))
    return Request(url, paused["method"], headers, body) if url else None


async def _in_thread(fetch: Callable[[], Response | None]) -> Response | None:
    """Not in an executor, whose threads would keep a stopped process alive while a server drips."""
    result: Future[Response | None] = Future()
    result.set_running_or_notify_cancel()

    def work() -> None:
        try:
            result.set_result(fetch())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return await asyncio.wrap_future(result)
