"""What becomes of a page or a PDF whose text is in pictures: a remark or, with OCR, scans to be recognised."""

import re
from dataclasses import replace
from typing import Any

from w3lib.url import parse_data_uri

from crawls.web import file_types, links, urls
from crawls.web.discovery.finding import Place
from crawls.web.formats.document import Document
from crawls.web.links import LinkPolicy
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.reasons import joined
from crawls.web.types import Content, Reading, ScanFile, Source
from crawls.web.why import Why

# JPEG, PNG, WebP, BMP, GIF and TIFF.
_PICTURE_SIGNATURE = re.compile(rb"\xff\xd8|\x89PNG|RIFF|BM|GIF8|II\*|MM\0\*")
# Less is a stand-in for a picture that is loaded later.
_LEAST_INLINE_CHARS = 2000


def with_pictures(reading: Reading, addresses: list[str], place: Place) -> Reading:
    keys, to_fetch, inline = [], [], []
    for address in addresses:
        if url := urls.resolve(place.base, address, place.encoding):
            to_fetch.append(links.to_picture(url, place.policy))
            keys.append(to_fetch[-1].key)
        elif body := _inline_picture(address):
            keys.append(urls.digest_of_bytes(body))
            inline.append(ScanFile(keys[-1], keys[-1], body, []))
    if not keys or reading.content is None:
        return reading
    if not place.policy.scanned_pages:
        return replace(reading, reason=joined(reading.reason, Why.TEXT_IN_A_PICTURE()))
    content = replace(reading.content, scans=keys)
    return replace(reading, content=content, links=[*reading.links, *to_fetch], scan_files=inline)


def _inline_picture(address: str) -> bytes:
    try:
        return parse_data_uri(address).data if len(address) >= _LEAST_INLINE_CHARS else b""
    except ValueError:
        return b""


def with_scanned_pages(source: Source, document: Document, page: Content, policy: LinkPolicy) -> Reading:
    """Until their text is recognised, only the pictures tell one scan from another, or from its earlier self."""

    def with_pictures(digest: int) -> int:
        return urls.digest(f"{digest} {document.scans_digest}")

    names = ("digest", "html_digest", "canonical_digest", "text_digest", "watched_digest")
    digests: dict[str, Any] = {name: with_pictures(getattr(page, name)) for name in names}
    article = page.article and page.article._replace(digest=with_pictures(page.article.digest))
    page = replace(page, article=article, **digests)
    count, limit = len(document.scanned_leaves), policy.scanned_pages
    if not limit:
        return Reading(Outcome.STORED, Why.HAS_SCANNED_PAGES(count=count), page)
    key = with_pictures(min(count, limit))
    body = source.body[file_types.signed_start(source.body) :]
    file = ScanFile(key, key, body, document.scanned_leaves[:limit])
    remark = Why.OVER_SCAN_LIMIT(limit=limit, count=count) if count > limit else ""
    return Reading(Outcome.STORED, remark, replace(page, scans=[key]), scan_files=[file])


def of_picture(source: Source, first_url: str) -> Reading:
    """Raises NoPage if it is none, so that an error text does not take the place of what was recognised before."""
    if not _PICTURE_SIGNATURE.match(source.body):
        raise NoPage(Outcome.UNREADABLE, Why.UNKNOWN_FORMAT())
    file = ScanFile(links.picture_key(first_url), urls.digest_of_bytes(source.body), source.body, [])
    return Reading(Outcome.PICTURE, scan_files=[file])
