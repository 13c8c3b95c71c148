"""From a source's bytes to its page and its links. It tells what the bytes are, and hands them to that reader."""

import re
from dataclasses import replace

from crawls.web import file_types, links, urls
from crawls.web.discovery import finding
from crawls.web.links import LinkPolicy
from crawls.web.markup import decoding, text
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.read import content, directives, documents, html_page, sitemaps
from crawls.web.read.content import Seen
from crawls.web.sandbox import worker
from crawls.web.types import Reading, Source
from crawls.web.why import Why

_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0e-\x1a]")


def read(source: Source, policy: LinkPolicy) -> Reading:
    """Raises NoPage."""
    if policy.ignore_robots:
        source = source._replace(robots_headers=())
    body = sitemaps.unpack(source.body) if source.may_be_sitemap else source.body
    worker.allow_time_for(len(body))
    if file_types.is_document(body, source.content_type):
        if _header_says_noindex(source, policy):
            return Reading(Outcome.NOINDEX, Why.NOINDEX_HEADER())
        return of_document(source, documents.read(body, source.content_type), policy)
    encoding, decoded = decoding.decode(source.content_type, body, source.url)
    if source.may_be_sitemap and (listed := sitemaps.entries(decoded, source.url)):
        return _of_sitemap(source, *listed, policy)
    media_type = _text_type(source, decoded)
    if media_type != "text/plain":
        return html_page.read(source, decoded, media_type, encoding, policy)
    if _header_says_noindex(source, policy):
        return Reading(Outcome.NOINDEX, Why.NOINDEX_HEADER())
    seen = Seen(media_type, decoded, text.plain_text(decoded))
    return Reading(Outcome.STORED, content=content.of(source, seen, policy), encoding=encoding)


def of_document(source: Source, document: documents.Document, policy: LinkPolicy) -> Reading:
    name_in_header = text.one_line(documents.file_name(source.disposition))
    name_in_url = urls.readable(source.url).rpartition("/")[2]
    title = document.title or name_in_header or source.link_text or name_in_url
    seen = Seen(document.media_type, "", text.Text(document.puredata, [], document.headings), title)
    # It has no HTML, so its text alone tells it from others, whatever it is called.
    digest = urls.digest(document.puredata)
    page = replace(content.of(source, seen, policy), leaves=document.leaves, html_digest=digest, digest=digest)
    return Reading(Outcome.STORED, content=page)


def of_script(source: Source, base: str, policy: LinkPolicy) -> Reading:
    worker.allow_time_for(len(source.body))
    encoding, script = decoding.decode(source.content_type, source.body, source.url)
    found = finding.in_script(script, finding.Place(source.url, base, encoding, policy))
    return Reading(Outcome.SCRIPT, Why.SCRIPT_NAMES_URLS(count=len(found)), links=found)


def _of_sitemap(source: Source, pages: list[str], further_sitemaps: list[str], policy: LinkPolicy) -> Reading:
    policy = replace(policy, max_links=max(policy.max_links, sitemaps.MAX_URLS))
    to_pages = links.resolve_all(source.url, pages, "utf-8", policy)
    to_sitemaps = links.resolve_all(source.url, further_sitemaps, "utf-8", policy)
    reason = Why.LISTS_URLS(count=len(to_pages) + len(to_sitemaps))
    return Reading(Outcome.SITEMAP, reason, links=to_pages, sitemaps=to_sitemaps)


def _text_type(source: Source, decoded: str) -> str:
    """One of the types of HTML, or plain text. Raises NoPage for any other."""
    media_type = file_types.media_type(source.content_type)
    if not media_type:
        media_type = "text/html" if decoded.lstrip().startswith("<") else "text/plain"
    if not file_types.is_page_type(media_type):
        raise NoPage(Outcome.NOT_A_PAGE, Why.UNWANTED_TYPE_AND_NO_SITEMAP(media_type=media_type[:100]))
    if len(_CONTROL_CHARACTER.findall(decoded, 0, 1024)) > 16:
        raise NoPage(Outcome.NOT_A_PAGE, Why.NOT_TEXT())
    return media_type


def _header_says_noindex(source: Source, policy: LinkPolicy) -> bool:
    return "noindex" in directives.parse(source.robots_headers, policy.own_names)
