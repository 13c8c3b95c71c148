"""Version 1's calls into the engine, made of today's."""

from collections.abc import Callable
from typing import Any

from crawls.articles import recipes
from crawls.changes import staging
from crawls.engine.fetcher import PageFetcher, Target
from crawls.engine.reader import PageReader
from crawls.hooks import Hooks
from crawls.models import Crawl, Page, Site
from crawls.options import Options
from crawls.web.links import Link
from crawls.web.net.cookies import Cookies
from crawls.web.net.messages import Response
from crawls.web.trail import Trail
from crawls.web.types import Memo, Reading

StoredTrail = dict[str, Any]


class Reader:
    """The fetch step and the read step in one."""

    def __init__(self, site: Site, options: Options, cookies: Cookies | None = None) -> None:
        self._fetcher = PageFetcher(site, options, cookies)
        self._reader = PageReader(site, options, recipes.of(site, options))
        self.options = options
        self.fetcher = self._fetcher.network
        self.sign_in = self._fetcher.sign_in
        self.hooks = Hooks()
        self.rules = self._reader.rules
        self.limits = self._reader.limits
        self.policy = self._reader.policy

    def close(self) -> None:
        self._fetcher.close()

    def judge(self, url: str) -> Link:
        return self._reader.judge(url)

    def reading_key(self, trail: StoredTrail) -> int:
        return self._reader.reading_key(Trail.load(trail))

    def usable(self, memo: Memo | None, trail: StoredTrail) -> Memo | None:
        return self._reader.usable(memo, Trail.load(trail))

    def fetch(
        self,
        url: str,
        trail: StoredTrail,
        is_start: bool,
        memo: Memo | None = None,
        on_sent: Callable[[], None] = lambda: None,
    ) -> Response:
        return self._fetcher.request(Target(url, Trail.load(trail), is_start, memo), on_sent)

    def read(
        self, url: str, trail: StoredTrail, is_start: bool, response: Response, memo: Memo | None = None
    ) -> Reading:
        target = Target(url, Trail.load(trail), is_start, memo)
        return self._reader.read(self._fetcher.complete(target, response))


def admit(crawl: Crawl, new: Page) -> bool:
    """Its answer was whether to write the page at once. Every rewrite is staged, so that is never."""
    staging.stage_rewrite(crawl, new)
    return False
