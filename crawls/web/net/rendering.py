"""Pages as Chromium builds them. The browser has no network: every request it makes is fetched by our own door."""

import contextlib
import importlib.util
import os
import queue
import shutil
import signal
import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from typing import Any

from crawls.web import urls
from crawls.web.net.fetch import Fetcher
from crawls.web.net.messages import MB, Request, Response
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.why import Why

BROWSERS = 3
MAX_REQUESTS = 300
_FETCHED = {"script", "stylesheet", "xhr", "fetch"}
_NOT_PASSED_ON = {
    "cookie",
    "user-agent",
    "accept-encoding",
    "host",
    "content-length",
    "content-encoding",
    "transfer-encoding",
}
_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
]
# Counts the short timers that are still to fire, since pages often build themselves in one.
_WATCH_TIMERS = """
delete window.RTCPeerConnection; delete window.webkitRTCPeerConnection; delete window.WebTransport;
window.timersDue = 0;
const later = window.setTimeout;
window.setTimeout = (work, wait, ...rest) => {
  if (!(wait > 2000)) { timersDue++; later(() => timersDue--, wait); }
  return later(work, wait, ...rest);
};
"""


def find_browser(setting: str) -> str:
    """Raises ValueError, saying how to get what is missing."""
    if importlib.util.find_spec("playwright") is None:
        raise ValueError(Why.NEEDS_PLAYWRIGHT())
    names = [setting] if setting else ["chromium", "chromium-browser", "google-chrome", "chrome"]
    if path := next(filter(None, map(shutil.which, names)), None):
        return path
    raise ValueError(Why.NEEDS_CHROMIUM())


@dataclass
class _Job:
    url: str
    page: Response
    answer: "Future[Response]" = field(default_factory=Future)
    requests: int = 0
    moved_to: str | None = None


class Renderer:
    """Playwright objects belong to one thread, so a few threads of its own each run a browser."""

    def __init__(self, fetcher: Fetcher, setting: str, seconds: float, wait_for: str) -> None:
        self._fetcher = fetcher
        self._setting = setting
        self._seconds = seconds
        self._wait_for = wait_for
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._lock = threading.Lock()
        # A site's pages share their scripts and styles.
        self._shared: dict[str, Response] = {}

    def render(self, url: str, page: Response) -> Response:
        """The page after its scripts have run, or a redirect if they led elsewhere."""
        try:
            path = find_browser(self._setting)
        except ValueError as error:
            raise NoPage(Outcome.NOT_RENDERED, str(error)) from None
        with self._lock:
            if len(self._threads) < BROWSERS:
                self._threads.append(threading.Thread(target=self._work, args=(path,), daemon=True))
                self._threads[-1].start()
        self._jobs.put(job := _Job(url, page))
        return job.answer.result()

    def close(self) -> None:
        for _ in self._threads:
            self._jobs.put(None)
        for thread in self._threads:
            thread.join(3)

    def _work(self, path: str) -> None:
        # It is an extra.
        from playwright.sync_api import sync_playwright

        with sync_playwright() as playwright:
            browser, pid = None, 0
            while job := self._jobs.get():
                watchdog = None
                try:
                    if browser is None or not browser.is_connected():
                        # Chromium's sandbox cannot start as root.
                        browser = playwright.chromium.launch(
                            executable_path=path, args=_FLAGS, chromium_sandbox=os.geteuid() != 0
                        )
                        processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
                        pid = next(each["id"] for each in processes if each["type"] == "browser")
                    # A script that never yields blocks Playwright's calls, timeouts or not.
                    watchdog = threading.Timer(self._seconds + 3, _kill, [pid])
                    watchdog.start()
                    with browser.new_context(service_workers="block", accept_downloads=False) as context:
                        built = self._build(context, job)
                    job.answer.set_result(built)
                except Exception as error:
                    first_line = str(error).partition("\n")[0]
                    reason = Why.NOT_RENDERED(detail=first_line[:200])
                    job.answer.set_exception(NoPage(Outcome.NOT_RENDERED, reason))
                finally:
                    if watchdog:
                        watchdog.cancel()

    def _build(self, context: Any, job: _Job) -> Response:
        context.set_default_timeout(self._seconds * 1000)
        context.add_init_script(_WATCH_TIMERS)
        tab = context.new_page()
        context.route("**/*", lambda route: self._answer(route, tab, job))
        tab.goto(job.url, wait_until="domcontentloaded")
        if self._wait_for:
            tab.wait_for_selector(self._wait_for, state="attached")
        began = time.monotonic()
        seen = None
        calm_checks = 0
        while calm_checks < 2 and not job.moved_to and time.monotonic() - began < min(5, self._seconds / 2):
            tab.wait_for_timeout(75)
            size, timers = tab.evaluate("[document.documentElement.outerHTML.length, timersDue]")
            waits_for_timers = timers and time.monotonic() - began <= 2.5
            is_still = (size, job.requests) == seen and not waits_for_timers
            calm_checks = calm_checks + 1 if is_still else 0
            seen = (size, job.requests)
        headers = job.page.headers.copy()
        if job.moved_to:
            headers["location"] = job.moved_to
            return replace(job.page, status=302, headers=headers, body=b"")
        tab.evaluate("document.querySelectorAll('noscript').forEach(each => each.remove())")
        headers["content-type"] = "text/html; charset=utf-8"
        return replace(job.page, headers=headers, body=tab.content().encode(errors="replace"))

    def _answer(self, route: Any, tab: Any, job: _Job) -> None:
        asked, response = route.request, None
        job.requests += 1
        url = urls.resolve(job.url, asked.url)
        if asked.is_navigation_request() and job.requests == 1:
            response = job.page
        elif asked.is_navigation_request() and asked.frame == tab.main_frame:
            job.moved_to = url if url != job.page.url else None
            # 204 keeps the browser on the page.
            route.fulfill(status=204)
            return
        elif url and asked.resource_type in _FETCHED and job.requests <= MAX_REQUESTS:
            response = self._fetch(url, asked)
        if response is None:
            route.abort()
            return
        headers = {name: value for name, value in response.headers.items() if name.lower() not in _NOT_PASSED_ON}
        route.fulfill(status=response.status, headers=headers, body=response.body)

    def _fetch(self, url: str, asked: Any) -> Response | None:
        if url in self._shared:
            return self._shared[url]
        headers = {name: value for name, value in asked.headers.items() if name not in _NOT_PASSED_ON}
        try:
            response = self._fetcher.follow(Request(url, asked.method, headers, asked.post_data_buffer or b""), 20 * MB)
        except NoPage:
            return None
        room = sum(len(each.body) for each in list(self._shared.values())) < 50 * MB
        if room and response.status == 200 and asked.resource_type in ("script", "stylesheet"):
            self._shared[url] = response
        return response


def _kill(pid: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)
