"""Sending a sign-in form in the browser, for one that a script builds, encrypts or sends."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from crawls.web.browser import documents
from crawls.web.browser.network import Activity
from crawls.web.browser.tab import Tab
from crawls.web.net.messages import Response
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.why import Why

# An application may show "Welcome" for a moment before it leaves its form.
_LEAVING_SECONDS = 3
_STEP_SECONDS = 0.5


class Sent(NamedTuple):
    # What the browser shows afterwards.
    page: Response
    shows_form: bool
    alerts: list[str]
    storage: dict[str, object]


async def send_form(page: Response, given: dict[str, str], on_sending: Callable[[], None], tab: Tab) -> Sent | None:
    """None if the page has no sign-in form. Raises NoPage if it has one with other fields."""
    await tab.load(page.url, page, Activity.SIGNING_IN)
    if not await tab.call("showsPasswordField"):
        return None
    if not await tab.call("fillIn", list(given.items())):
        names = ", ".join(await tab.call("fieldNames"))
        raise NoPage(Outcome.SIGN_IN_FAILED, Why.OTHER_SIGN_IN_FIELDS(names=names[:200]))
    await tab.settle()
    on_sending()
    tab.network.begin(Activity.SIGNING_IN)
    await tab.call("send")
    await tab.settle()
    for _ in range(round(_LEAVING_SECONDS / _STEP_SECONDS)):
        if tab.alerts or not await tab.call("showsPasswordField"):
            break
        await asyncio.sleep(_STEP_SECONDS)
        await tab.settle()
    await tab.network.cookies.from_tab()
    shown = replace(documents.from_browser(page, await tab.html("snapshot")), url=tab.url)
    return Sent(shown, await tab.call("showsPasswordField"), tab.alerts, await tab.call("storage"))
