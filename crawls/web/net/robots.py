"""robots.txt, by RFC 9309."""

from collections.abc import Callable

from protego import Protego

from crawls.web import PRODUCT, urls
from crawls.web.net.fetch import Fetcher
from crawls.web.net.messages import Request, Response
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.why import Why

MAX_BYTES = 512 * 1024
MAX_REDIRECTS = 5
MAX_CRAWL_DELAY = 3600


class Robots:
    def __init__(self, text: str) -> None:
        self.text = text
        self._rules = Protego.parse(text)

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(url, PRODUCT)

    @property
    def delay(self) -> float:
        asked = self._rules.crawl_delay(PRODUCT) or 0
        return min(asked, MAX_CRAWL_DELAY) if asked > 0 else 0

    @property
    def sitemaps(self) -> list[str]:
        return list(self._rules.sitemaps)


def url_for(url: str) -> str:
    return urls.origin_of(url) + "/robots.txt"


def download(fetcher: Fetcher, url: str, on_answer: Callable[[Response], None]) -> str:
    """The robots.txt that governs `url`; empty if there is none. Raises NoPage if that cannot be known."""
    target: str | None = url_for(url)
    for hop in range(MAX_REDIRECTS + 1):
        if target is None:
            break
        try:
            response = fetcher.send(Request(target), MAX_BYTES, cut=True)
        except NoPage as failure:
            if hop and failure.outcome == Outcome.PRIVATE_ADDRESS:
                break
            raise
        on_answer(response)
        if response.status == 429 or response.status >= 500:
            reason = Why.ROBOTS_UNAVAILABLE(url=urls.readable(target), status=response.status)
            raise NoPage(Outcome.ROBOTS_UNAVAILABLE, reason, transient=True)
        if response.status < 300:
            return response.body.decode("utf-8-sig", "replace").replace("\0", "")
        target = response.location
    return ""


def forbidding_line(text: str, url: str) -> tuple[int, str] | None:
    """The number and text of the Disallow line that keeps this crawler from the URL."""
    lines = text.splitlines()
    disallows = {number for number, line in enumerate(lines) if line.strip().lower().startswith("disallow")}
    fitting = [number for number in disallows if not Robots(f"User-agent: *\n{lines[number]}").allows(url)]
    longest_first = sorted(fitting, key=lambda number: -len(lines[number]))
    for number in longest_first[:50]:
        # It must also stand in the group that is meant for this crawler.
        others = disallows - {number}
        with_it_alone = ["Disallow:" if place in others else line for place, line in enumerate(lines)]
        if not Robots("\n".join(with_it_alone)).allows(url):
            return number + 1, lines[number].strip()[:200]
    return None
