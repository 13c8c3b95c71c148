"""One tab, in a browser context of its own. It stays open from page to page, and keeps the site's scripts compiled."""

import asyncio
import json
import re
import time
import zlib
from base64 import b64decode
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from crawls.web.browser.network import Activity, Network
from crawls.web.browser.script_cache import ScriptCache
from crawls.web.discovery import pager_words
from crawls.web.net.fetch import Fetcher
from crawls.web.net.messages import MB, Response
from crawls.web.why import Why

FOR_PAGES = ("storage", "elements", "quiet", "staying", "snapshot", "pagers", "rows")
FOR_SIGNING_IN = ("elements", "quiet", "snapshot", "signing_in")
# The name of the crawl's note that holds what a sign-in left in the browser's storage.
STORAGE_NOTE = "browser storage"
# A page that keeps making requests is taken as it is after this long.
MOST_RESTLESS_SECONDS = 5

# The most that --max-size allows, with room for the last turn.
_MOST_HTML_BYTES = 120 * MB
_DOCUMENT_IS_GONE = re.compile("context was destroyed|Cannot find (?:default execution )?context|target navigated")
_VIEWPORT = {"width": 1280, "height": 720}


class ScriptError(Exception):
    """One of our scripts has failed in the page."""


class Tab:
    def __init__(self, context: Any, page: Any, cdp: Any, network: Network, seconds: float) -> None:
        self.network = network
        # For loading a page, and for each step after that.
        self.seconds = seconds
        self.pages_loaded = 0
        # What the page has said in dialogs, which are dismissed.
        self.alerts: list[str] = []
        self._context = context
        self._page = page
        self._cdp = cdp
        page.on("dialog", self._dismiss)
        page.on("popup", lambda popup: popup.close())

    @classmethod
    async def open(
        cls, browser: Any, fetcher: Fetcher, cache: ScriptCache, seconds: float, scripts: tuple[str, ...]
    ) -> "Tab":
        context = await browser.new_context(
            service_workers="block", accept_downloads=False, bypass_csp=True, viewport=_VIEWPORT
        )
        storage = json.dumps(fetcher.cookies.noted(STORAGE_NOTE))
        await context.add_init_script(f"if (window === top) {{ const STORAGE = {storage}; {_source(scripts)} }}")
        page = await context.new_page()
        cdp = await context.new_cdp_session(page)
        # Otherwise a sixth of all the work goes into painting a toolbar.
        window_id = (await cdp.send("Browser.getWindowForTarget"))["windowId"]
        await cdp.send("Browser.setWindowBounds", {"windowId": window_id, "bounds": {"windowState": "fullscreen"}})
        frame_id = (await cdp.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        network = Network(cdp, frame_id, fetcher, cache)
        await network.start()
        return cls(context, page, cdp, network, seconds)

    async def close(self) -> None:
        """This also ends a page whose script never yields."""
        with suppress(Exception):
            await asyncio.wait_for(self._context.close(), 5)

    @property
    def url(self) -> str:
        return str(self._page.url)

    async def load(self, url: str, page: Response, activity: Activity = Activity.LOADING, wait_for: str = "") -> None:
        """`page` is the server's answer for `url`, which may end in a route."""
        self.pages_loaded += 1
        self.alerts.clear()
        async with asyncio.timeout(self.seconds):
            if "#" in url:
                # Going from one route to another would not load the page anew.
                await self._cdp.send("Page.navigate", {"url": "about:blank"})
            await self.network.cookies.to_tab(url)
            self.network.begin(activity, page)
            if error := (await self._cdp.send("Page.navigate", {"url": url})).get("errorText"):
                raise ScriptError(error)
        await self.settle()
        if b"shadowrootmode" in page.body:
            await self.call("expectShadows")
        if wait_for and not await self.call("wantsToLeave"):
            await self._page.wait_for_selector(wait_for, state="attached", timeout=1000 * self.seconds)
            await self.settle()

    async def settle(self) -> None:
        """Wait until the page has no request under way, no timer due, and a tree that keeps still."""
        began = time.monotonic()
        patient_until = began + 0.75 * self.seconds
        async with asyncio.timeout(self.seconds):
            while time.monotonic() < patient_until:
                await self.network.wait(patient_until - time.monotonic())
                requests = self.network.requests
                try:
                    await self.call("quiet")
                    if self.network.is_busy:
                        if time.monotonic() - began > MOST_RESTLESS_SECONDS and requests != self.network.requests:
                            return
                    elif requests == self.network.requests and not await self.call("hurry"):
                        return
                except Exception as error:
                    # A reload or a post-back has replaced the document.
                    if not _DOCUMENT_IS_GONE.search(str(error)):
                        raise
            if self.network.is_busy:
                self.network.failure = self.network.failure or Why.TIMED_OUT(seconds=self.seconds)
                self.network.give_up_waiting()

    async def call(self, name: str, *args: object) -> Any:
        """Call one of the functions that the scripts put on `crawler`."""
        expression = f"__webcrawl.{name}(...{json.dumps(args)})"
        asked = self._cdp.send(
            "Runtime.evaluate", {"expression": expression, "awaitPromise": True, "returnByValue": True}
        )
        answer = await asyncio.wait_for(asked, self.seconds)
        if details := answer.get("exceptionDetails"):
            raise ScriptError(details.get("exception", {}).get("description") or details["text"])
        return answer["result"].get("value")

    async def html(self, name: str, *args: object) -> str:
        """As `call`, for a function that gives a page."""
        packed = b64decode(await self.call(name, *args))
        html = zlib.decompressobj(wbits=31).decompress(packed, _MOST_HTML_BYTES + 1)
        if len(html) > _MOST_HTML_BYTES:
            raise ScriptError(f"it grew to over {_MOST_HTML_BYTES // MB} MB")
        return html.decode(errors="replace")

    async def take_destinations(self) -> list[str]:
        """Where the page has wanted to go since the last call."""
        from_network, self.network.destinations = self.network.destinations, []
        return [*await self.call("takeDestinations"), *from_network]

    async def rest(self) -> None:
        self.network.begin(Activity.IDLE)
        await self.call("freeze")
        await self.network.cookies.from_tab()

    async def _dismiss(self, dialog: Any) -> None:
        self.alerts = [*self.alerts[-9:], dialog.message]
        with suppress(Exception):
            # Dismissing this one would keep the tab from its next page.
            await (dialog.accept() if dialog.type == "beforeunload" else dialog.dismiss())


@cache
def _source(names: tuple[str, ...]) -> str:
    words = {name: value for name, value in vars(pager_words).items() if name.isupper() and isinstance(value, str)}
    files = "\n".join((Path(__file__).parent / "scripts" / f"{name}.js").read_text("utf-8") for name in names)
    start = "const crawler = {}; Object.defineProperty(window, '__webcrawl', { value: crawler });"
    return f"(() => {{ const WORDS = {json.dumps(words)}; {start}\n{files}\n}})();"
