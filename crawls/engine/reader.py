"""One request and what is read from its answer, for a crawl's threads and for previews alike."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from django.conf import settings

from crawls.hooks import Hooks
from crawls.models import Site
from crawls.options import Options
from crawls.storage.following import essence
from crawls.web import ids, links, read_step, urls
from crawls.web.links import LinkPolicy
from crawls.web.net import addresses
from crawls.web.net.cookies import Cookies
from crawls.web.net.fetch import MB, REDIRECTS, USER_AGENT, Client, Fetcher, Request, Response
from crawls.web.net.rendering import Renderer
from crawls.web.net.signing_in import SIGN_OUT, SignIn
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.read import documents, extract, memos, sitemaps
from crawls.web.reasons import joined
from crawls.web.sandbox.pool import Limits
from crawls.web.scope import Scope
from crawls.web.scrape import rules
from crawls.web.scrape.fields import answer as read_answer
from crawls.web.types import Lookup, Memo, Reading, Source
from crawls.web.why import Why

Trail = dict[str, Any]

_SHAPE_READING = (
    "rules",
    "ignore_changes",
    "max_url_length",
    "max_links",
    "max_size",
    "follow_traps",
    "miss_text",
    "render",
    "ignore_robots",
)
# Raise it when a page would give other records or keys than before: what 304 answers stand for is then read anew.
_RECORDS_VERSION = "records 2"
_ADVICE = {401: Why.TRY_CREDENTIALS(), 403: Why.TRY_COOKIE(), 429: Why.TRY_LONGER_DELAY()}


def is_transient(status: int) -> bool:
    return status in (408, 429) or status >= 500


def client_for(site: Site, options: Options) -> Client:
    own = Scope(options.scope, site.start_urls)
    in_clear = any(url.startswith("http:") for url in site.start_urls)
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
        is_own=lambda url: own.has_host(url) and (in_clear or url.startswith("https:")),
    )


def limits_for(source: Source, options: Options) -> Limits:
    if documents.is_one(source.body[:1024]):
        return Limits(options.document_seconds, options.document_memory)
    return Limits(options.extract_seconds, options.extract_memory)


def _validator(response: Response, name: str, longest: int) -> str:
    value = response.headers.get(name, "")
    return value if len(value) <= longest and value.isprintable() else ""


class Reader:
    """Safe to share between threads. Its methods raise NoPage."""

    def __init__(self, site: Site, options: Options, cookies: Cookies | None = None) -> None:
        self.options = options
        self.fetcher = Fetcher(client_for(site, options), cookies)
        self.hooks = Hooks()
        self.rules = rules.load(options.rules)
        self.limits = Limits(options.extract_seconds, options.extract_memory)
        self.policy = LinkPolicy(
            options.allow,
            (*options.deny, *[SIGN_OUT] * bool(options.login_url)),
            options.ignored_params,
            options.max_url_length,
            options.max_links,
            options.follow_traps,
            options.render,
            options.ignore_robots,
        )
        self.sign_in = self._renderer = None
        if options.login_url:
            self.sign_in = SignIn(self.fetcher, options.login_url, options.login_field, options.login_check)
        if options.render:
            self._renderer = Renderer(self.fetcher, settings.WEBCRAWL_BROWSER, options.timeout, options.wait_for)
        self._settings = repr(
            [self.policy.allow, self.policy.deny, sorted(options.ignored_params), settings.WEBCRAWL_HOOKS]
            + [json.dumps(getattr(options, name), sort_keys=True) for name in _SHAPE_READING]
            + [_RECORDS_VERSION] * bool(options.rules)
        )
        self._templates = [url for url in site.start_urls if ids.is_template(url)]

    def close(self) -> None:
        if self._renderer:
            self._renderer.close()
        self.fetcher.close()

    def judge(self, url: str) -> links.Link:
        return self.limits.run(links.judge, url, self.policy)

    def reading_key(self, trail: Trail) -> int:
        return urls.digest(self._settings + json.dumps(essence(trail), sort_keys=True))

    def usable(self, memo: Memo | None, trail: Trail) -> Memo | None:
        """With other options or rules, an unchanged page has to be read again."""
        return memo if memo and memo.reading_key == self.reading_key(trail) else None

    def fetch(
        self,
        url: str,
        trail: Trail,
        is_start: bool,
        memo: Memo | None = None,
        on_sent: Callable[[], None] = lambda: None,
    ) -> Response:
        conditions = {"If-None-Match": memo.etag, "If-Modified-Since": memo.last_modified} if memo else {}
        request = Request(url, headers={name: value for name, value in conditions.items() if value})
        if "lookup" in trail:
            lookup = Lookup(*trail["lookup"])
            headers = {"Content-Type": lookup.content_type} if lookup.body else {}
            request = Request(url, lookup.method, headers, lookup.body.encode())

        def wanted(kind: str) -> bool:
            if "lookup" in trail or (self.rules and "json" in kind.lower()):
                return True
            return extract.is_sitemap_type(kind) if is_start or "sitemap" in trail else extract.is_page_type(kind)

        most = sitemaps.MAX_BYTES if "sitemap" in trail else int(self.options.max_size * MB)
        limits: dict[str, Any] = {"wanted": wanted, "document_bytes": int(self.options.max_document_size * MB)}
        send = partial(self.fetcher.send, self.hooks.keeping("request", request), most, on_sent=on_sent, **limits)
        return self.sign_in.fetch(url, send) if self.sign_in else send()

    def read(self, url: str, trail: Trail, is_start: bool, response: Response, memo: Memo | None = None) -> Reading:
        if memo and response.status == 304:
            return self.hooks.amend(memos.recall(memo), url, self.judge)
        response = self.hooks.keeping("response", response)
        is_html = extract.media_type(response.headers.get("content-type", "")) in extract.HTML_TYPES
        if self._renderer and is_html and response.status == 200 and not trail.keys() & {"lookup", "sitemap"}:
            response = self._renderer.render(url, response)
            # Scripts can change a page whose HTML has not.
            response.headers.discard("etag")
            response.headers.discard("last-modified")
        status, headers = response.status, response.headers
        if "walk" in trail:
            self._check_id(trail, response)
        if status in REDIRECTS:
            if (location := response.location) is None:
                raise NoPage(Outcome.BAD_REDIRECT, Why.REDIRECTS_NOWHERE(status=status))
            return Reading(
                Outcome.REDIRECTED, Why.REDIRECTS(status=status, url=location), redirect=self.judge(location)
            )
        if not 200 <= status < 300:
            phrase = response.phrase[:60].rstrip()
            answer = Why.ANSWERED_WITH_PHRASE(status=status, phrase=phrase) if phrase else Why.ANSWERED(status=status)
            reason = joined(answer, _ADVICE.get(status, ""))
            raise NoPage(Outcome.HTTP_ERROR, reason, is_transient(status))
        if status in (204, 205):
            raise NoPage(Outcome.NOT_A_PAGE, Why.ANSWERED_NOTHING(status=status))
        source = Source(
            url,
            response.body,
            headers.get("content-type", ""),
            tuple(headers.getlist("x-robots-tag")),
            headers.get("refresh", ""),
            headers.get("content-language", ""),
            may_be_sitemap=is_start or "sitemap" in trail,
            miss_text=self.options.miss_text if "walk" in trail else "",
            ignored_parts=self.options.ignore_changes,
            disposition=headers.get("content-disposition", ""),
            link_text=trail.get("label", ""),
        )
        memo = Memo(
            _validator(response, "etag", 200), _validator(response, "last-modified", 60), self.reading_key(trail)
        )
        return self.hooks.amend(self._extract(source, trail, memo), url, self.judge)

    def _extract(self, source: Source, trail: Trail, memo: Memo) -> Reading:
        if "lookup" in trail:
            lookup = Lookup(*trail["lookup"])
            fields = [field for field in self.rules[lookup.rule].fields if field.name in lookup.fields]
            return self.limits.run(read_answer, source, fields)
        reading = limits_for(source, self.options).run(read_step.read, source, self.policy, self.rules, trail, memo)
        if "sitemap" in trail and reading.outcome != Outcome.SITEMAP:
            raise NoPage(Outcome.NOT_A_PAGE, Why.NOT_A_SITEMAP())
        return reading

    def _check_id(self, trail: Trail, response: Response) -> None:
        index, number = trail["walk"]
        if response.status in (404, 410):
            raise NoPage(Outcome.NO_SUCH_ID, Why.ANSWERED(status=response.status))
        if response.location and ids.is_home(response.location, self._templates[index], number):
            raise NoPage(Outcome.NO_SUCH_ID, Why.REDIRECTS_HOME(url=response.location))
