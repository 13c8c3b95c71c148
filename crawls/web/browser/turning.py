"""Turning a rendered list's pages to its end, and opening the rows on each."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from crawls.web.browser.network import Activity
from crawls.web.browser.tab import Tab
from crawls.web.discovery import lists
from crawls.web.net.messages import MB
from crawls.web.reasons import joined
from crawls.web.types import Rendering
from crawls.web.why import Why

# A list that stands on this many pages belongs to the site's frame, and is not turned on any more of them.
MOST_PAGES_OF_ONE_LIST = 3
_MOST_PAGERS = 8
_MOST_REMEMBERED = 10_000
# A press that seems to have brought nothing gets this much longer, in case the page is slow to begin.
_GRACE_SECONDS = 0.3
_LONGEST_ROW = 5000


@dataclass(frozen=True)
class TurnLimits:
    turns: int = 500
    max_bytes: int = 10 * MB
    # Between two turns, as between any two requests to the host.
    gap_seconds: float = 0


class KnownLists:
    """On how many pages each list has been met, by a hash of its text."""

    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()

    def is_worn_out(self, key: int) -> bool:
        """It counts this meeting too."""
        if len(self._counts) > _MOST_REMEMBERED:
            self._counts.clear()
        self._counts[key] += 1
        return self._counts[key] > MOST_PAGES_OF_ONE_LIST


class _Stop(Exception):
    def __init__(self, remark: str = "") -> None:
        self.remark = remark


class Turner:
    """For one page, which the tab has loaded."""

    def __init__(self, tab: Tab, url: str, limits: TurnLimits, known_lists: KnownLists) -> None:
        self._tab = tab
        self._url = url
        self._limits = limits
        self._known_lists = known_lists
        self._turns = 0
        self._bytes = 0
        self._links: dict[str, None] = {}
        self._next_pages: list[str] = []
        # The rows that each turn has brought, as `joined` in snapshot.js takes them.
        self.batches: list[dict[str, Any]] = []
        # A post-back replaces the document, and with it what our scripts knew.
        self._hashes: list[int] = []
        self._row_shapes: list[str] = []
        # How the list is being turned, for when it must be turned to the same page again.
        self._turn_again: Callable[[int], Awaitable[object]] | None = None
        self._remark = ""
        self._has_broken_off = False
        # A router may have changed it while the page loaded.
        self._address_before = url
        # False once the tab has hung or crashed.
        self.is_tab_sound = True

    async def run(self, html: str) -> Rendering:
        """`html` is the page as it has loaded. What was reached is never lost."""
        self._bytes = len(html.encode(errors="replace"))
        try:
            await self._open_rows()
            await self._press_pagers()
            await self._scroll()
        except _Stop as stop:
            self._remark = stop.remark
        except Exception as error:
            self.is_tab_sound = False
            self._break_off(Why.NOT_RENDERED(detail=describe(error)))
        return Rendering(tuple(self._links), tuple(self._next_pages), self._remark, is_incomplete=self._has_broken_off)

    async def _press_pagers(self) -> None:
        list_keys = (await self._tab.call("findPagers", 2))[:_MOST_PAGERS]
        worn_out = {key for key in set(list_keys) if self._known_lists.is_worn_out(key)}
        if worn_out.issuperset(list_keys):
            return
        # A control that is at its end goes, and the next takes its place. One that stays and does nothing is skipped.
        skipped, number = 0, 1
        while skipped < len(list_keys):
            if list_keys[skipped] not in worn_out and await self._press(skipped):
                number += 1
            else:
                skipped, number = skipped + 1, 1
            list_keys = (await self._tab.call("findPagers", number + 1))[:_MOST_PAGERS]

    async def _press(self, place: int) -> bool:
        """True if it brought anything new."""
        await self._turn("press", place)
        news = await self._take_news()
        if not news["rows"]:
            await asyncio.sleep(_GRACE_SECONDS)
            await self._tab.settle()
            news = await self._take_news()
        for url in await self._tab.take_destinations():
            # It goes to an address of its own, which is crawled as any other.
            self._links[url] = None
            if lists.is_same_list(url, self._url):
                self._next_pages.append(url)
        if not lists.is_same_list(news["url"], self._address_before):
            self._links[news["url"]] = None
            raise _Stop
        if not news["rows"] and await self._tab.call("wasFormStopped"):
            self._remark = Why.LIST_TURNED_BY_FORM()

        async def press_again(number: int) -> None:
            if place < len(await self._tab.call("findPagers", number)):
                await self._turn("press", place)

        self._turn_again = press_again
        return await self._keep(news)

    async def _scroll(self) -> None:
        if not await self._tab.call("watchesScrolling"):
            return
        self._turn_again = lambda number: self._turn("scrollToEnd")
        is_first = True
        while True:
            await self._turn("scrollToEnd")
            news = await self._take_news()
            if not news["rows"] and not is_first:
                await asyncio.sleep(_GRACE_SECONDS)
                await self._turn("scrollToEnd")
                news = await self._take_news()
            if is_first:
                # Under an article, scrolling brings the next article, or the site's latest, as on every other page.
                is_a_list = len(news["rows"]) > 1 and min(map(len, news["rows"])) < _LONGEST_ROW
                if not is_a_list or self._known_lists.is_worn_out(hash(tuple(news["rows"]))):
                    self._links.update(dict.fromkeys(news["links"]))
                    return
            is_first = False
            if not await self._keep(news):
                return

    async def _turn(self, action: str, *args: object) -> None:
        if not self._hashes:
            self._address_before = (await self._take_news())["url"]
        if self._tab.network.requests:
            await asyncio.sleep(self._limits.gap_seconds)
        self._tab.network.begin(Activity.TURNING)
        await self._tab.call(action, *args)
        await self._tab.settle()

    async def _take_news(self) -> dict[str, Any]:
        if self._hashes and not await self._tab.call("hasSeenAnything"):
            await self._tab.call("remember", self._hashes)
        news: dict[str, Any] = await self._tab.call("takeNews", self.batches[-1]["path"] if self.batches else "")
        self._hashes += news["hashes"]
        return news

    async def _keep(self, news: dict[str, Any]) -> bool:
        """False if there is nothing to keep. Raises _Stop at a limit."""
        if not news["rows"]:
            if failure := self._tab.network.failure:
                self._break_off(failure)
            return False
        self._count_turn()
        self._links.update(dict.fromkeys(news["links"]))
        self._bytes += sum(len(row.encode(errors="replace")) for row in news["rows"])
        if self._bytes > self._limits.max_bytes:
            raise _Stop(Why.LIST_OVER_SIZE_LIMIT(megabytes=self._limits.max_bytes / MB))
        self.batches.append({name: news[name] for name in ("path", "tag", "rows")})
        await self._open_rows()
        return True

    def _count_turn(self) -> None:
        if self._turns >= self._limits.turns:
            raise _Stop(Why.LIST_OVER_TURN_LIMIT(limit=self._limits.turns))
        self._turns += 1

    async def _open_rows(self) -> None:
        tab = self._tab
        left = await tab.call("chooseRows", self._row_shapes)
        while left:
            await tab.call("markRow")
            await self._click_rows()
            if await tab.call("showsMarkedRow"):
                return
            await self._return_to_list()
            left_before, left = left, await tab.call("chooseRows", self._row_shapes)
            if left >= left_before:
                return

    async def _click_rows(self) -> None:
        tab = self._tab
        while True:
            tab.network.begin(Activity.OPENING_ROWS)
            clicked = await tab.call("clickRows")
            opened_shapes = clicked["shapes"]
            if clicked["awaited"]:
                await tab.settle()
                has_posted_back = bool(tab.network.destinations)
                if await tab.call("judgeRow", has_posted_back):
                    opened_shapes.append(clicked["awaited"])
                if has_posted_back:
                    await asyncio.sleep(self._limits.gap_seconds)
            self._row_shapes = list({*self._row_shapes, *opened_shapes})
            self._links.update(dict.fromkeys(await tab.take_destinations()))
            if not clicked["awaited"]:
                break
        # What the handlers have put off must be refused too.
        await tab.settle()
        await tab.call("stopOpeningRows")

    async def _return_to_list(self) -> None:
        """A router has shown a row in place of the list. When the list is back, it may be on its first page."""
        tab = self._tab
        tab.network.begin(Activity.TURNING)
        await tab.call("returnToList")
        await tab.settle()
        for number in range(2, len(self.batches) + 2):
            if not self._turn_again or await tab.call("showsMarkedRow"):
                break
            self._count_turn()
            await self._turn_again(number)

    def _break_off(self, cause: str) -> None:
        self._has_broken_off = True
        self._remark = joined(Why.LIST_BROKE_OFF(count=self._turns), cause)


def describe(error: Exception) -> str:
    return "timeout" if isinstance(error, TimeoutError) else str(error).partition("\n")[0][:200]
