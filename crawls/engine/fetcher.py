"""The fetch step: one `Target` goes in, and one `Fetched` comes out. Crawls and previews both use it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from django.conf import settings

from crawls.hooks import Hooks
from crawls.models import Site
from crawls.options import Options
from crawls.web import file_types
from crawls.web.net import addresses
from crawls.web.net.cookies import Cookies
from crawls.web.net.fetch import Fetcher
from crawls.web.net.messages import MB, USER_AGENT, Client, Request, Response
from crawls.web.net.rendering import Renderer
from crawls.web.net.signing_in import SignIn
from crawls.web.read import sitemaps
from crawls.web.scope import Scope
from crawls.web.trail import Trail
from crawls.web.types import Memo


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
        return self.is_start or self.trail.sitemap


@dataclass(frozen=True)
class Fetched:
    target: Target
    response: Response

    @property
    def is_unchanged(self) -> bool:
        return self.target.memo is not None and self.response.status == 304


def client_for(site: Site, options: Options) -> Client:
    scope = Scope(options.scope, site.start_urls)
    starts_in_clear = any(url.startswith("http:") for url in site.start_urls)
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
        auth=options.auth,
        is_own=lambda url: scope.has_host(url) and (starts_in_clear or url.startswith("https:")),
    )


class PageFetcher:
    """Safe to share between threads. Its methods raise NoPage."""

    def __init__(self, site: Site, options: Options, cookies: Cookies | None = None) -> None:
        # For requests that are no page's, such as that for robots.txt.
        self.network = Fetcher(client_for(site, options), cookies)
        self._options = options
        self._hooks = Hooks()
        self.sign_in: SignIn | None = None
        self._renderer: Renderer | None = None
        if options.login_url:
            self.sign_in = SignIn(self.network, options.login_url, options.login_field, options.login_check)
        if options.render:
            self._renderer = Renderer(self.network, settings.WEBCRAWL_BROWSER, options.timeout, options.wait_for)

    def close(self) -> None:
        if self._renderer:
            self._renderer.close()
        self.network.close()

    def fetch(self, target: Target) -> Fetched:
        """A crawl calls the two halves itself, because only the first counts for the host's pace."""
        return self.complete(target, self.request(target))

    def request(self, target: Target, on_sent: Callable[[], None] = lambda: None) -> Response:
        """The server's own answer, after signing in if that is needed."""
        send = partial(
            self.network.send,
            self._hooks.keeping("request", _request_for(target)),
            int(self._options.max_size * MB),
            wanted=partial(self._is_wanted, target),
            document_bytes=int(self._options.max_document_size * MB),
            sitemap_bytes=sitemaps.MAX_BYTES if target.may_be_sitemap else 0,
            on_sent=on_sent,
        )
        return self.sign_in.fetch(target.url, send) if self.sign_in else send()

    def complete(self, target: Target, response: Response) -> Fetched:
        """The answer as the hooks, and then the browser, leave it."""
        fetched = Fetched(target, response)
        if fetched.is_unchanged:
            return fetched
        response = self._hooks.keeping("response", response)
        if self._renderer and _can_be_rendered(target, response):
            response = self._renderer.render(target.url, response)
            # Scripts can change a page whose HTML has not.
            response.headers.discard("etag")
            response.headers.discard("last-modified")
        return Fetched(target, response)

    def _is_wanted(self, target: Target, content_type: str) -> bool:
        if target.trail.lookup:
            return True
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
    is_page = not (target.trail.lookup or target.trail.sitemap)
    return is_html and is_page and response.status == 200
