"""The read step: one `Fetched` goes in, and one `Reading` comes out. Only a child process parses anything."""

import json
from dataclasses import replace

from django.conf import settings

from crawls.articles import recipes
from crawls.engine.fetcher import Fetched
from crawls.hooks import Hooks
from crawls.models import Site
from crawls.options import Options
from crawls.web import agents, archive_step, ids, links, read_step, urls
from crawls.web.archive_step import ArchiveLimits
from crawls.web.links import Link, LinkPolicy
from crawls.web.net import answers
from crawls.web.net.messages import REDIRECTS, Response
from crawls.web.outcomes import GONE_STATUSES, NoPage, Outcome
from crawls.web.read import directives, extract, memos
from crawls.web.read.sign_in_pages import SIGN_OUT
from crawls.web.read_step import ReadJob
from crawls.web.sandbox.pool import Limits
from crawls.web.scrape import rules
from crawls.web.trail import Kind, Trail, WalkStep
from crawls.web.types import Memo, Reading, Recipe, Source
from crawls.web.why import Why

# With another value of one of these options, a page that has not changed must still be read again.
_OPTIONS_THAT_SHAPE_A_READING = (
    "rules",
    "ignore_changes",
    "max_url_length",
    "max_links",
    "max_size",
    "follow_traps",
    "miss_text",
    "render",
    "render_when_needed",
    "user_agent",
    "ignore_robots",
    "ocr",
    "max_ocr_pages",
)
# Raise it when a page would give other records or keys than before: what 304 answers stand for is then read anew.
_RECORDS_VERSION = "records 3"
# The same, for when a page would give other links, or a document other text.
_LINKS_VERSION = "links 4"


def limits_for(source: Source, options: Options) -> Limits:
    if extract.is_document(source):
        return Limits(options.document_seconds, options.document_memory, are_for_documents=True)
    return Limits(options.extract_seconds, options.extract_memory)


def archive_limits(options: Options) -> ArchiveLimits:
    for_reading = Limits(options.document_seconds, options.document_memory, are_for_documents=True)
    return ArchiveLimits(options.max_archive_files, options.max_archive_size, options.max_document_size, for_reading)


class PageReader:
    """Safe to share between threads. Its methods raise NoPage."""

    def __init__(self, site: Site, options: Options, recipe: Recipe | None = None) -> None:
        """Unless given, the recipe is the site's present one, which its stored articles have too."""
        self._recipe = recipe or recipes.of(site)
        self.rules = rules.load(options.rules)
        self.policy = link_policy(options)
        self.limits = Limits(options.extract_seconds, options.extract_memory)
        self._options = options
        self._hooks = Hooks()
        self._settings = _settings_as_text(options, self.policy)
        self._id_templates = [url for url in site.start_urls if ids.is_template(url)]

    def read(self, fetched: Fetched) -> Reading:
        target, response = fetched.target, fetched.response
        if target.trail.kind == Kind.CHECK:
            return _checked(response)
        if target.memo and fetched.is_unchanged:
            return self._hooks.amend(self._unchanged(target.memo, response), target.url, self.judge)
        if target.trail.walk:
            self._check_id(target.trail.walk, response)
        if response.status in REDIRECTS:
            return self._redirect(response, target.trail)
        answers.check(response, is_for_fields=bool(target.trail.lookup), has_password=bool(self._options.auth))
        source = self._source(fetched)
        job = ReadJob(source, self.policy, self.rules, target.trail, self._memo(fetched))
        limits = self.limits if target.trail.lookup else limits_for(source, self._options)
        reading = limits.run(read_step.read_page, job)
        if reading.packed or source.url != target.url:
            reading = self._unpacked(target.url, reading, job)
        return self._hooks.amend(reading, target.url, self.judge)

    def _unpacked(self, url: str, archive: Reading, job: ReadJob) -> Reading:
        limits = archive_limits(self._options)
        if url == job.source.url:
            return memos.noted(archive_step.with_members(archive, job.source, self.policy, limits), job.memo)
        if not archive.packed:
            raise NoPage(Outcome.NOT_A_PAGE, Why.NOT_IN_ARCHIVE())
        return archive_step.of_member(url, archive, job.source, self.policy, limits)

    def judge(self, url: str) -> Link:
        """For a URL that came from no page. It runs in a child, as the user's patterns always do."""
        return self.limits.run(links.judge, url, self.policy)

    def reading_key(self, trail: Trail) -> int:
        return urls.digest(self._settings + json.dumps(trail.reading_inputs, sort_keys=True))

    def usable(self, memo: Memo | None, trail: Trail) -> Memo | None:
        """With other options or rules, an unchanged page has to be read again."""
        return memo if memo and memo.reading_key == self.reading_key(trail) else None

    def _unchanged(self, memo: Memo, response: Response) -> Reading:
        """The headers of a 304 replace those that the page came with."""
        reading = memos.recall(memo)
        headers = () if self._options.ignore_robots else response.headers.getlist("x-robots-tag")
        asked = directives.parse(headers, self.policy.own_names)
        if "nofollow" in asked:
            reading = replace(reading, links=[], nofollow=True)
        if "noindex" in asked:
            return Reading(Outcome.NOINDEX, Why.NOINDEX_HEADER(), links=reading.links, nofollow=reading.nofollow)
        return reading

    def _check_id(self, step: WalkStep, response: Response) -> None:
        if response.status in GONE_STATUSES:
            raise NoPage(Outcome.NO_SUCH_ID, Why.ANSWERED(status=response.status))
        if response.location and ids.is_home(response.location, self._id_templates[step.number], step.id):
            raise NoPage(Outcome.NO_SUCH_ID, Why.REDIRECTS_HOME(url=response.location))

    def _redirect(self, response: Response, trail: Trail) -> Reading:
        location = response.location
        if location is None:
            raise NoPage(Outcome.BAD_REDIRECT, Why.REDIRECTS_NOWHERE(status=response.status))
        reason = Why.REDIRECTS(status=response.status, url=location)
        if trail.kind == Kind.SCRIPT and not location.partition("?")[0].endswith(".js"):
            # Sites send every missing address to their front page, which must not be taken for a script.
            return Reading(Outcome.WRONG_GUESS, reason)
        if trail.kind == Kind.PICTURE:
            moved = self.limits.run(links.to_picture, location, self.policy, trail.base)
            return Reading(Outcome.REDIRECTED, reason, redirect=moved)
        return Reading(Outcome.REDIRECTED, reason, redirect=self.judge(location))

    def _source(self, fetched: Fetched) -> Source:
        target, headers = fetched.target, fetched.response.headers
        return Source(
            url=urls.archive_of(target.url),
            body=fetched.response.body,
            content_type=headers.get("content-type", ""),
            robots_headers=tuple(headers.getlist("x-robots-tag")),
            refresh_header=fetched.response.header_with_url("refresh"),
            language_header=headers.get("content-language", ""),
            may_be_sitemap=target.may_be_sitemap,
            miss_text=self._options.miss_text if target.trail.walk else "",
            is_of_an_id=target.trail.walk is not None,
            ignored_parts=self._options.ignore_changes,
            disposition=headers.get("content-disposition", ""),
            link_text=target.trail.label,
            recipe=self._recipe,
            rendering=fetched.rendering,
        )

    def _memo(self, fetched: Fetched) -> Memo:
        return Memo(
            etag=_storable_header(fetched.response, "etag", longest=200),
            last_modified=_storable_header(fetched.response, "last-modified", longest=60),
            reading_key=self.reading_key(fetched.target.trail),
        )


def _checked(response: Response) -> Reading:
    if location := response.location:
        reason = Why.REDIRECTS(status=response.status, url=location)
        return Reading(Outcome.REDIRECTED, reason, redirect=links.to_check(location))
    if response.status >= 300:
        raise NoPage(Outcome.HTTP_ERROR, answers.as_reason(response), answers.is_transient(response.status))
    return Reading(Outcome.CHECKED)


def link_policy(options: Options) -> LinkPolicy:
    return LinkPolicy(
        allow=options.allow,
        deny=(*options.deny, SIGN_OUT) if options.has_session else tuple(options.deny),
        ignored_params=options.ignored_params,
        max_url_length=options.max_url_length,
        max_links=options.max_links,
        follow_traps=options.follow_traps,
        routes=options.uses_browser,
        ignore_robots=options.ignore_robots,
        own_names=agents.names(options.user_agent),
        # Rules choose the links themselves.
        reads_scripts=not options.rules,
        avoids_sign_out=options.has_session,
        notes_pictures=options.check_links,
        scanned_pages=options.max_ocr_pages if options.ocr else 0,
    )


def _settings_as_text(options: Options, policy: LinkPolicy) -> str:
    """Its hash is stored with every page. If its form changes, every page is downloaded once more."""
    parts: list[object] = [policy.allow, policy.deny, sorted(options.ignored_params), settings.WEBCRAWL_HOOKS]
    parts.append(_LINKS_VERSION)
    parts += [json.dumps(getattr(options, name), sort_keys=True) for name in _OPTIONS_THAT_SHAPE_A_READING]
    if options.check_links:
        parts.append("pictures")
    if options.rules:
        parts.append(_RECORDS_VERSION)
    return repr(parts)


def _storable_header(response: Response, name: str, longest: int) -> str:
    value = response.headers.get(name, "")
    return value if len(value) <= longest and value.isprintable() else ""
