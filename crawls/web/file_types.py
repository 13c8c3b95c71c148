"""The types of file that become pages. Links, fetching, reading, import and the search's type filter all go by this.

To add a type, give it an entry in `DOCUMENTS`, and a reader in `read/documents.py`.
"""

import re
from typing import NamedTuple


class FileType(NamedTuple):
    # What the search's type filter calls it.
    name: str
    media_type: str
    extensions: tuple[str, ...]
    # A pattern for its first bytes, since servers call documents anything. Without one, the Content-Type decides.
    signature: bytes = b""
    # Types that share the signature of a zip archive are told apart by a file or folder at the archive's top.
    zip_member: str = ""


_OFFICE = "application/vnd.openxmlformats-officedocument."
PDF = "application/pdf"
DOCX = _OFFICE + "wordprocessingml.document"
XLSX = _OFFICE + "spreadsheetml.sheet"
PPTX = _OFFICE + "presentationml.presentation"
ZIP_SIGNATURE = b"PK\x03\x04"

# The first that fits a file counts.
DOCUMENTS = (
    FileType("pdf", PDF, ("pdf",), rb"\s*%PDF-"),
    FileType("docx", DOCX, ("docx",), ZIP_SIGNATURE, zip_member="word"),
    FileType("xlsx", XLSX, ("xlsx",), ZIP_SIGNATURE, zip_member="xl"),
    FileType("pptx", PPTX, ("pptx",), ZIP_SIGNATURE, zip_member="ppt"),
)

HTML_TYPES = ("text/html", "application/xhtml+xml", "application/vnd.wap.xhtml+xml")
# The name of each stored page's type, by its `media_type`.
NAMES = {"text/html": "html", "text/plain": "text"} | {each.media_type: each.name for each in DOCUMENTS}
DOCUMENT_EXTENSIONS = tuple(extension for each in DOCUMENTS for extension in each.extensions)
# A link to one of these is recorded, and not fetched.
SKIPPED_EXTENSIONS = frozenset(
    "7z aac apk avi avif bin bmp bz2 cab css deb dll dmg doc eot epub exe flac flv gif gz ico img iso jar jpeg "
    "jpg m4a m4v mkv mov mp3 mp4 mpeg mpg msi odp ods odt ogg ogv otf png ppt psd rar rm rmvb rpm svg svgz "
    "swf tar tgz tif tiff ttf wav webm webp whl wma wmv woff woff2 wps xls xz zip zst".split()
).difference(DOCUMENT_EXTENSIONS)
# Office files from before 2007, and encrypted newer ones. They are fetched so that their visits can say which.
OLD_OFFICE_SIGNATURE = b"\xd0\xcf\x11\xe0"

_XML_PROLOGUE = r"\s*(?:<\?.*?\?>\s*|<!.*?>\s*)*+"
SITEMAP_ROOT = re.compile(_XML_PROLOGUE + r"<(?:\w+:)?(urlset|sitemapindex|rss|feed|rdf)[\s>]", re.I | re.S)

_HEAD_BYTES = 1024
_SIGNATURES = {each: re.compile(each.signature, re.S) for each in DOCUMENTS if each.signature}
_VAGUE_TYPE = re.compile(r"pdf|officedocument|octet|download|msword|vnd\.ms-|binary|unknown", re.I)
_SITEMAP_TYPE = re.compile("xml|gzip|rss|octet-stream")


def media_type(content_type: str) -> str:
    """A Content-Type header without its parameters. Some servers send the header twice, joined by a comma."""
    return content_type.partition(";")[0].partition(",")[0].strip().lower()


def is_page_type(content_type: str) -> bool:
    return media_type(content_type) in (*HTML_TYPES, "text/plain", "")


def is_sitemap_type(content_type: str) -> bool:
    return is_page_type(content_type) or bool(_SITEMAP_TYPE.search(media_type(content_type)))


def begins_as_sitemap(head: bytes) -> bool:
    """As a sitemap or a feed, whether in XML, packed with gzip, or a plain list."""
    start = head[:4096].decode("utf-8-sig", "replace")
    return head.startswith(b"\x1f\x8b") or start.lstrip().startswith("http") or bool(SITEMAP_ROOT.match(start))


def may_be_document(content_type: str) -> bool:
    """Whether a body of this type is worth a look at its first bytes."""
    declared = media_type(content_type)
    return any(each.media_type == declared for each in DOCUMENTS) or bool(_VAGUE_TYPE.search(content_type))


def candidates(head: bytes, content_type: str = "") -> list[FileType]:
    """The types of document that a body with this start may be."""
    by_bytes = [each for each, signature in _SIGNATURES.items() if signature.match(head, 0, _HEAD_BYTES)]
    declared = media_type(content_type)
    return by_bytes or [each for each in DOCUMENTS if not each.signature and each.media_type == declared]


def is_document(head: bytes, content_type: str = "") -> bool:
    return head.startswith(OLD_OFFICE_SIGNATURE) or bool(candidates(head, content_type))
