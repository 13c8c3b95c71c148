"""From a source's bytes to its page and its links. It tells what the bytes are, and hands them to that reader."""

from dataclasses import replace

from crawls.web import file_types, links, urls
from crawls.web.discovery import finding
from crawls.web.links import LinkPolicy
from crawls.web.markup import decoding, disposition, text
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.read import content, directives, documents, html_page, naming, pictured, sitemaps
from crawls.web.read.content import Seen
from crawls.web.sandbox import worker
from crawls.web.types import Content, Reading, Source
from crawls.web.why import Why


def read(source: Source, policy: LinkPolicy) -> Reading:
    """Raises NoPage."""
    if policy.ignore_robots:
        source = source._replace(robots_headers=())
    body = sitemaps.unpack(source.body) if source.may_be_sitemap else source.body
    worker.allow_time_for(len(body))
    if is_document(source._replace(body=body)):
        if _header_says_noindex(source, policy):
            return Reading(Outcome.NOINDEX, Why.NOINDEX_HEADER())
        name = disposition.name_of(source.url, source.disposition)
        document = documents.read(body, source.content_type, name, keeps_scans=bool(policy.scanned_pages))
        return of_document(source._replace(body=body), document, policy)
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


def is_document(source: Source) -> bool:
    if file_types.media_type(source.content_type) in file_types.HTML_TYPES:
        # Nearly all are pages, and their names are not worth decoding.
        return file_types.is_document(source.body)
    if source.may_be_sitemap and file_types.begins_as_sitemap(source.body):
        return False
    return file_types.is_document(source.body, source.content_type, disposition.name_of(source.url, source.disposition))


def of_document(source: Source, document: documents.Document, policy: LinkPolicy) -> Reading:
    whole = text.Text(document.puredata, [], document.headings)
    page = content.of(source, Seen(document.media_type, "", whole, naming.best(document, source)), policy)
    # It has no HTML, so its text alone tells it from others, whatever it is called.
    digest = urls.digest(document.puredata)
    page = replace(page, leaves=document.leaves, html_digest=digest, digest=digest)
    if document.media_type == file_types.ZIP:
        return _of_archive(source, page)
    if document.scanned_leaves:
        return pictured.with_scanned_pages(source, document, page, policy)
    return Reading(Outcome.STORED, content=page)


def _of_archive(source: Source, page: Content) -> Reading:
    """Its own text is only the names of its files, which many archives share."""
    # An export has that text, and not the archive.
    is_the_file = file_types.signed_start(source.body) is not None
    digest = urls.digest_of_bytes(source.body) if is_the_file else urls.digest(source.url)
    page = replace(page, html_digest=digest, digest=digest, canonical_digest=digest)
    if not is_the_file:
        return Reading(Outcome.STORED, content=page)
    # Imported here for start-up time, as the other formats are.
    from crawls.web.formats import archives

    return Reading(Outcome.STORED, content=page, packed=archives.files_in(source.body))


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
    if file_types.is_binary(decoded):
        raise NoPage(Outcome.NOT_A_PAGE, Why.NOT_TEXT())
    return media_type


def _header_says_noindex(source: Source, policy: LinkPolicy) -> bool:
    return "noindex" in directives.parse(source.robots_headers, policy.own_names)
