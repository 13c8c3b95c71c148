"""One browser with a few tabs, for all of a slice's threads."""

import asyncio
import os
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from crawls.web import extras, urls
from crawls.web.browser import chromium, documents
from crawls.web.browser.script_cache import ScriptCache
from crawls.web.browser.tab import FOR_PAGES, FOR_SIGNING_IN, STORAGE_NOTE, Tab
from crawls.web.browser.turning import KnownLists, Turner, TurnLimits, describe
from crawls.web.net.fetch import Fetcher
from crawls.web.net.messages import Response
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.reasons import joined
from crawls.web.types import Rendering
from crawls.web.why import Why

T = TypeVar("T")

# How many pages are rendered at once.
BROWSERS = 3
# Chromium and Playwright hold on to something of every page, until its context is closed.
PAGES_OF_A_TAB = 100

_NO_TURNS = TurnLimits(turns=0)


class Rendered(NamedTuple):
    # The page after its scripts have run, or a redirect if they led elsewhere.
    response: Response
    rendering: Rendering = Rendering()


class Renderer:
    """Safe to share between threads. Playwright belongs to one thread, which begins with the first page."""

    def __init__(self, fetcher: Fetcher, setting: str, seconds: float, wait_for: str) -> None:
        self.script_cache = ScriptCache(fetcher)
        self._fetcher = fetcher
        self._setting = setting
        self._seconds = seconds
        self._wait_for = wait_for
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        # Why there is no browser, and will be none.
        self._trouble = ""
        # The rest belongs to the loop's thread.
        self._playwright: Any = None
        self._browser: Any = None
        self._launching = asyncio.Lock()
        self._room = asyncio.Semaphore(BROWSERS)
        self._idle_tabs: list[tuple[Tab, object]] = []
        self._jobs: set[asyncio.Task[Any] | None] = set()
        self._known_lists = KnownLists()

    def render(self, url: str, page: Response) -> Response:
        """With no list turned. Raises NoPage."""
        return self.render_and_turn(url, page, _NO_TURNS).response

    def render_and_turn(self, url: str, page: Response, limits: TurnLimits) -> Rendered:
        """Raises NoPage."""
        return self._run(lambda: self._render(url, page, limits))

    def in_sign_in_tab(self, work: Callable[[Tab], Coroutine[Any, Any, T]]) -> T:
        """In a tab that may go anywhere and send forms. Raises NoPage."""

        async def with_tab() -> T:
            tab = await self._new_tab(FOR_SIGNING_IN)
            try:
                return await work(tab)
            finally:
                await tab.close()
                self.script_cache.clear()

        return self._run(with_tab)

    def close(self) -> None:
        with self._lock:
            loop, self._loop = self._loop, None
            self._trouble = Why.CANCELLED()
        if loop:
            with suppress(Exception):
                asyncio.run_coroutine_threadsafe(self._shut_down(), loop).result(10)
            loop.call_soon_threadsafe(loop.stop)

    def _run(self, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        async def job() -> T:
            self._jobs.add(asyncio.current_task())
            try:
                return await work()
            finally:
                self._jobs.discard(asyncio.current_task())

        with self._lock:
            result = asyncio.run_coroutine_threadsafe(job(), loop) if (loop := self._started_loop()) else None
        if result is None:
            raise NoPage(Outcome.NOT_RENDERED, self._trouble)
        try:
            return result.result()
        except NoPage:
            raise
        except (Exception, CancelledError) as error:
            # Another page may have brought the browser down.
            has_crashed = bool(self._browser) and not self._browser.is_connected()
            raise NoPage(Outcome.NOT_RENDERED, Why.NOT_RENDERED(detail=describe(error)), has_crashed) from None

    def _started_loop(self) -> asyncio.AbstractEventLoop | None:
        if self._loop is None and not self._trouble:
            try:
                chromium.find_browser(self._setting)
                extras.install("render", module="playwright")
            except ValueError as error:
                self._trouble = str(error)
                return None
            self._loop = asyncio.new_event_loop()
            threading.Thread(target=_run_and_close, args=(self._loop,), daemon=True).start()
        return self._loop

    async def _render(self, url: str, page: Response, limits: TurnLimits) -> Rendered:
        async with self._room:
            storage = self._fetcher.cookies.noted(STORAGE_NOTE)
            tab = await self._idle_tab(storage) or await self._new_tab(FOR_PAGES)
            is_reusable = False
            try:
                rendered, is_sound = await self._build(tab, url, page, limits)
                if is_sound and tab.pages_loaded < PAGES_OF_A_TAB:
                    with suppress(Exception):
                        await tab.rest()
                        is_reusable = True
                return rendered
            finally:
                if is_reusable:
                    self._idle_tabs.append((tab, storage))
                else:
                    await tab.close()

    async def _build(self, tab: Tab, url: str, page: Response, limits: TurnLimits) -> tuple[Rendered, bool]:
        """The page, and whether the tab can be used again."""
        await tab.load(url, page, wait_for=self._wait_for)
        elsewhere = [each for each in await tab.take_destinations() if urls.resolve(url, each) not in (None, page.url)]
        if elsewhere:
            headers = page.headers.copy()
            headers["location"] = elsewhere[-1]
            return Rendered(replace(page, status=302, headers=headers, body=b"")), True
        html = await tab.html("snapshot")
        load_failure = tab.network.failure
        turner = Turner(tab, url, limits, self._known_lists)
        rendering = await turner.run(html) if limits.turns else Rendering()
        if load_failure and not rendering.is_incomplete:
            rendering = rendering._replace(remark=joined(Why.PART_FAILED(), load_failure), is_incomplete=True)
        if turner.batches:
            html = await self._joined(tab if turner.is_tab_sound else None, html, turner.batches)
        return Rendered(documents.from_browser(page, html), rendering), turner.is_tab_sound

    async def _joined(self, tab: Tab | None, html: str, batches: list[dict[str, Any]]) -> str:
        """If the list's own tab has hung, another does the work."""
        if tab:
            return await tab.html("joined", html, batches)
        spare = await self._new_tab(FOR_PAGES)
        try:
            return await spare.html("joined", html, batches)
        finally:
            await spare.close()

    async def _idle_tab(self, storage: object) -> Tab | None:
        """One that began with the present session's storage."""
        while self._idle_tabs:
            tab, its_storage = self._idle_tabs.pop()
            if its_storage is storage and self._browser.is_connected():
                return tab
            await tab.close()
        return None

    async def _new_tab(self, scripts: tuple[str, ...]) -> Tab:
        # It is an extra.
        from playwright.async_api import async_playwright

        async with self._launching:
            self._playwright = self._playwright or await async_playwright().start()
            if self._browser is None or not self._browser.is_connected():
                self._idle_tabs.clear()
                self._browser = await self._playwright.chromium.launch(
                    executable_path=chromium.find_browser(self._setting),
                    args=chromium.FLAGS,
                    # Chromium's sandbox cannot start as root.
                    chromium_sandbox=os.geteuid() != 0,
                    # The crawl decides when it stops.
                    handle_sigint=False,
                )
        async with asyncio.timeout(60):
            return await Tab.open(self._browser, self._fetcher, self.script_cache, self._seconds, scripts)

    async def _shut_down(self) -> None:
        jobs = [job for job in self._jobs if job]
        for job in jobs:
            job.cancel()
        await asyncio.gather(*jobs, return_exceptions=True)
        if self._browser:
            with suppress(Exception):
                await self._browser.close()
        if self._playwright:
            await self._playwright.stop()


def _run_and_close(loop: asyncio.AbstractEventLoop) -> None:
    loop.run_forever()
    left = asyncio.all_tasks(loop)
    for task in left:
        task.cancel()
    if left:
        loop.run_until_complete(asyncio.wait(left, timeout=2))
    loop.close()
