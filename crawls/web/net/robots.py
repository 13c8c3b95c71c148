"""robots.txt, by RFC 9309."""

import re
from collections.abc import Callable
from urllib.parse import quote

from protego import Protego

from crawls.web import agents, urls
from crawls.web.net.fetch import Fetcher
from crawls.web.net.messages import Request, Response
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.why import Why

MAX_BYTES = 512 * 1024
MAX_REDIRECTS = 5
MAX_CRAWL_DELAY = 3600

_OURS = "ours"
_LINE_BREAK = re.compile(r"\r\n|\r|\n")
# With the misspellings that Protego takes.
_USER_AGENT_LINE = re.compile(r"\s*user[- ]?agent(?:\s*:|\s)([^#]*)", re.I)
_SITEMAP_LINE = re.compile(r"\s*site-?map", re.I)
_BYTE_OVER_127 = re.compile(rb"%([89a-fA-F][0-9a-fA-F])|([\x80-\xff])")
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


class Robots:
    """One host's rules. Crawls that share them may have different user agents, and "" stands for the product's."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._by_user_agent: dict[str, Protego] = {}

    def allows(self, url: str, user_agent: str = "") -> bool:
        return self._rules(user_agent).can_fetch(_bytewise(url), _OURS)

    def delay_for(self, user_agent: str) -> float:
        asked = self._rules(user_agent).crawl_delay(_OURS) or 0
        return min(asked, MAX_CRAWL_DELAY) if asked > 0 else 0

    @property
    def delay(self) -> float:
        return self.delay_for("")

    @property
    def sitemaps(self) -> list[str]:
        return list(self._rules("").sitemaps)

    def _rules(self, user_agent: str) -> Protego:
        if user_agent not in self._by_user_agent:
            self._by_user_agent[user_agent] = Protego.parse(_for_protego(self.text, user_agent))
        return self._by_user_agent[user_agent]


def _for_protego(text: str, user_agent: str) -> str:
    """Protego takes "Web" for "Webcrawl", and not "Webcrawl/1.0". So it is told which groups are ours."""
    lines = _LINE_BREAK.split(text)
    tokens = {place: _token(match[1]) for place, line in enumerate(lines) if (match := _USER_AGENT_LINE.match(line))}
    own_token = next((name for name in agents.names(user_agent) if name in tokens.values()), "*")
    for place, line in enumerate(lines):
        if place in tokens:
            lines[place] = f"User-agent: {_OURS if tokens[place] == own_token else 'another'}"
        elif not _SITEMAP_LINE.match(line):
            lines[place] = _bytewise(line)
    return "\n".join(lines)


def _token(written: str) -> str:
    return "*" if written.split()[:1] == ["*"] else agents.product_token(written)


def _bytewise(text: str) -> str:
    """With each byte over 127 as an escaped character of its own. Protego takes all that are not UTF-8 for one."""

    def as_character(match: re.Match[bytes]) -> bytes:
        byte = int(match[1], 16) if match[1] else match[2][0]
        return quote(chr(byte)).encode()

    return _BYTE_OVER_127.sub(as_character, text.encode(errors="replace")).decode()


def _as_text(body: bytes) -> str:
    """Bytes that are not UTF-8, such as those of a path in GBK, become the escapes that stand for them in a URL."""
    text = body.decode("utf-8-sig", "surrogateescape").replace("\0", "")
    return _UNDECODED_BYTE.sub(lambda match: quote(match[0], errors="surrogateescape"), text)


def url_for(url: str) -> str:
    return urls.origin_of(url) + "/robots.txt"


def download(fetcher: Fetcher, url: str, on_answer: Callable[[Response], None]) -> str:
    """The robots.txt that governs `url`; empty if there is none. Raises NoPage if that cannot be known."""
    if urls.is_in_folder(url):
        # It has none. But the caller also learns from this whether the host is up.
        if not urls.is_local(url):
            fetcher.send(Request(url, "HEAD"), 0)
        return ""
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
            return _as_text(response.body)
        target = response.location
    return ""


def forbidding_line(text: str, url: str, user_agent: str = "") -> tuple[int, str] | None:
    """The number and text of the Disallow line that keeps this crawler from the URL."""
    lines = _LINE_BREAK.split(text)
    disallows = {number for number, line in enumerate(lines) if line.strip().lower().startswith("disallow")}
    fitting = [number for number in disallows if not Robots(f"User-agent: *\n{lines[number]}").allows(url)]
    longest_first = sorted(fitting, key=lambda number: -len(lines[number]))
    for number in longest_first[:50]:
        # It must also stand in the group that is meant for this crawler.
        others = disallows - {number}
        with_it_alone = ["Disallow:" if place in others else line for place, line in enumerate(lines)]
        if not Robots("\n".join(with_it_alone)).allows(url, user_agent):
            return number + 1, lines[number].strip()[:200]
    return None
