"""What becomes of a page whose text is in pictures: a remark or, with OCR, those pictures as scans of its own."""

from dataclasses import replace

from w3lib.url import parse_data_uri

from crawls.web import links, urls
from crawls.web.discovery.finding import Place
from crawls.web.reasons import joined
from crawls.web.types import Reading, ScanFile
from crawls.web.why import Why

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
