"""The fetch step: one `Target` goes in, and one `Fetched` comes out. Crawls and previews both use it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from django.conf import settings

from crawls.hooks import Hooks
from crawls.models import Site
from crawls.options import Options
from crawls.web import file_types, ids, urls
from crawls.web.browser.needs import Need, NeedCheck, Verdict
from crawls.web.browser.rendering import Renderer
from crawls.web.browser.turning import TurnLimits
from crawls.web.net import addresses
from crawls.web.net.cookies import Cookies
from crawls.web.net.fetch import Fetcher
from crawls.web.net.messages import MB, USER_AGENT, Client, Request, Response
from crawls.web.outcomes import NoPage
from crawls.web.read import sitemaps
from crawls.web.sandbox.pool import Limits
from crawls.web.scope import Scope
from crawls.web.sign_in.by_cookies import GivenSession
from crawls.web.sign_in.by_form import SignIn
from crawls.web.trail import Kind, Trail
from crawls.web.types import Memo, Rendering


@dataclass(frozen=True)
class Target:
    url: str
    trail: Trail
    # A start URL may turn out to be a sitemap or a feed.
    is_start: bool
    # With one, the server is asked whether the stored page has changed.
    memo: Memo | None = None

    @property
    def may_be_sitemap(self) -> bool:
        return (self.is_start or self.trail.sitemap) and not urls.is_in_folder(self.url)


@dataclass(frozen=True)
class Fetched:
    target: Target
    response: Response
    rendering: Rendering | None = None

    @property
    def is_incomplete(self) -> bool:
        return self.rendering is not None and self.rendering.is_incomplete

    @property
    def is_rendered(self) -> bool:
        return self.rendering is not None and not self.rendering.has_failed

    @property
    def is_unchanged(self) -> bool:
        return self.target.memo is not None and self.response.status == 304


def client_for(site: Site, options: Options) -> Client:
    scope = Scope(options.scope, site.start_urls)
    starts_in_clear = any(url.startswith("http:") for url in site.start_urls)
    folders = filter(urls.is_in_folder, site.start_urls)
    return Client(
        guard=addresses.Guard(frozenset(site.private_servers), settings.WEBCRAWL_ALLOWED_NETWORKS),
        timeout=options.timeout,
        connections=options.threads,
        user_agent=options.user_agent or USER_AGENT,
        proxies=options.proxy,
        ca_pem=options.ca_file,
        insecure=options.insecure,
        old_tls=options.old_tls,
        headers=options.header,
        cookies=options.cookie,
        cookie_file=options.cookie_file,
        auth=options.auth,
        is_own=lambda url: scope.has_host(url) and (starts_in_clear or url.startswith("https:")),
        folders=[ids.root(url).rpartition("/")[0] + "/" if ids.is_template(url) else url for url in folders],
        data_folder=str(settings.WEBCRAWL_DATA_DIR),
    )


class HostRules(NamedTuple):
    """What holds for the further requests that a page leads to."""

    gap_seconds: float = 0
    # By robots.txt.
    allows: Callable[[str], bool] = lambda url: True


_NO_RULES = HostRules()


class PageFetcher:
    """Safe to share between threads. Its methods raise NoPage."""

    def __init__(self, site: Site, options: Options, cookies: Cookies | None = None) -> None:
        # For requests that are no page's, such as that for robots.txt.
        self.network = Fetcher(client_for(site, options), cookies)
        self._options = options
        self._hooks = Hooks()
        self._renderer: Renderer | None = None
        self._need_check: NeedCheck | None = None
        if options.uses_browser:
            self._renderer = Renderer(self.network, settings.WEBCRAWL_BROWSER, options.timeout, options.wait_for)
            if not options.render:
                limits = Limits(options.extract_seconds, options.extract_memory)
                self._need_check = NeedCheck(self._renderer.script_cache, limits)
        first_urls = [ids.filled(url, ids.id_range(options.ids)[0]) for url in site.start_urls[:3]]
        self.sign_in: SignIn | GivenSession | None = None
        if options.login_url:
            self.sign_in = SignIn(
                self.network, options.login_url, options.login_field, options.login_check, first_urls, self._renderer
            )
        elif options.has_given_cookies:
            self.sign_in = GivenSession(self.network, first_urls)

    def close(self) -> None:
        if self._renderer:
            self._renderer.close()
        self.network.close()

    def fetch(self, target: Target) -> Fetched:
        """A crawl calls the two halves itself, because only the first counts for the host's pace."""
        return self.complete(target, self.request(target))

    def request(self, target: Target, on_sent: Callable[[], None] = lambda: None) -> Response:
        """The server's own answer, after signing in if that is needed."""
        if target.trail.kind == Kind.CHECK:
            # Many servers answer HEAD wrongly, so it asks for the body and hangs up.
            return self.network.send(Request(target.url), max_bytes=1, cut=True, on_sent=on_sent)
        send = partial(
            self.network.send,
            self._hooks.keeping("request", _request_for(target)),
            int(self._options.max_size * MB),
            wanted=partial(self._is_wanted, target),
            document_bytes=int(self._options.max_document_size * MB),
            sitemap_bytes=sitemaps.MAX_BYTES if target.may_be_sitemap else 0,
            on_sent=on_sent,
        )
        is_page = not target.trail.sitemap and target.trail.kind != Kind.SCRIPT
        needs_session = is_page or (isinstance(self.sign_in, SignIn) and target.trail.sitemap)
        if self.sign_in and needs_session and not urls.is_in_folder(target.url):
            return self.sign_in.fetch(target.url, send)
        return send()

    def complete(self, target: Target, response: Response, host: HostRules = _NO_RULES) -> Fetched:
        """The answer as the hooks, and then the browser, leave it."""
        fetched = Fetched(target, response)
        if fetched.is_unchanged or target.trail.kind == Kind.CHECK:
            return fetched
        fetched = Fetched(target, self._hooks.keeping("response", response))
        if self._renderer and _can_be_rendered(target, fetched.response):
            return self._in_browser(self._renderer, fetched, host)
        return fetched

    def _in_browser(self, renderer: Renderer, plain: Fetched, host: HostRules) -> Fetched:
        target, options = plain.target, self._options
        check = self._need_check
        verdict = check.of(target.url, plain.response, host.allows) if check else Verdict(Need.ALL)
        if verdict.need == Need.NONE:
            return plain
        limits = TurnLimits(options.max_turns, int(options.max_size * MB), host.gap_seconds)
        try:
            response, rendering = renderer.render_and_turn(target.url, plain.response, limits)
        except NoPage as failure:
            if verdict.need == Need.ALL or failure.transient:
                raise
            # The next crawl must try the browser again, so it must not hear that the page is unchanged.
            plain.response.headers.discard("etag")
            plain.response.headers.discard("last-modified")
            return Fetched(
                target, plain.response, Rendering(remark=failure.reason, has_failed=True, is_incomplete=True)
            )
        if check and not rendering.is_incomplete:
            check.learn(verdict, response, has_more_links=bool(rendering.links))
        return Fetched(target, response, rendering)

    def _is_wanted(self, target: Target, content_type: str) -> bool:
        if target.trail.lookup:
            return True
        if target.trail.kind in (Kind.SCRIPT, Kind.PICTURE):
            return "html" not in content_type.lower()
        if self._options.rules and "json" in content_type.lower():
            return True
        if target.may_be_sitemap:
            return file_types.is_sitemap_type(content_type)
        return file_types.is_page_type(content_type)


def _request_for(target: Target) -> Request:
    headers = {}
    if lookup := target.trail.lookup:
        if lookup.body:
            headers["Content-Type"] = lookup.content_type
        return Request(target.url, lookup.method, headers, lookup.body.encode())
    if target.memo and target.memo.etag:
        headers["If-None-Match"] = target.memo.etag
    if target.memo and target.memo.last_modified:
        headers["If-Modified-Since"] = target.memo.last_modified
    return Request(target.url, headers=headers)


def _can_be_rendered(target: Target, response: Response) -> bool:
    is_html = file_types.media_type(response.headers.get("content-type", "")) in file_types.HTML_TYPES
    is_page = not (target.trail.lookup or target.trail.sitemap or target.trail.kind == Kind.SCRIPT)
    return is_html and is_page and response.status == 200 and not urls.is_in_folder(target.url)
