"""The types of file that become pages. Links, fetching, reading, import and the search's type filter all go by this.

To add a type, give it an entry in `DOCUMENTS`, and a reader in `formats/`.
"""

import re
from typing import NamedTuple

from crawls.web import names


class FileType(NamedTuple):
    # What the search's type filter calls it.
    name: str
    media_type: str
    extensions: str
    # What else servers call it.
    other_media_types: str = ""


_OFFICE = "application/vnd.openxmlformats-officedocument."
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument."
PDF = "application/pdf"
DOCX = _OFFICE + "wordprocessingml.document"
XLSX = _OFFICE + "spreadsheetml.sheet"
PPTX = _OFFICE + "presentationml.presentation"
ZIP = "application/zip"
# What a folder's transport gives for a folder.
FOLDER = "inode/directory"

DOCUMENTS = (
    FileType("pdf", PDF, "pdf"),
    FileType("docx", DOCX, "docx docm dotx dotm"),
    FileType("xlsx", XLSX, "xlsx xlsm xlsb xltx xltm"),
    FileType("pptx", PPTX, "pptx pptm ppsx ppsm potx potm"),
    # WPS Office's own files are these three under other names.
    FileType("doc", "application/msword", "doc dot wps wpt"),
    FileType("xls", "application/vnd.ms-excel", "xls xlt et ett"),
    FileType("ppt", "application/vnd.ms-powerpoint", "ppt pps pot dps dpt"),
    FileType("odt", _OPEN_DOCUMENT + "text", "odt ott fodt"),
    FileType("ods", _OPEN_DOCUMENT + "spreadsheet", "ods ots fods"),
    FileType("odp", _OPEN_DOCUMENT + "presentation", "odp otp fodp"),
    FileType("odg", _OPEN_DOCUMENT + "graphics", "odg otg fodg"),
    FileType("rtf", "application/rtf", "rtf", "text/rtf"),
    FileType("epub", "application/epub+zip", "epub"),
    FileType("ofd", "application/ofd", "ofd"),
    FileType("csv", "text/csv", "csv tsv", "application/csv text/comma-separated-values text/tab-separated-values"),
    FileType("md", "text/markdown", "md markdown", "text/x-markdown"),
    FileType("zip", ZIP, "zip", "application/x-zip-compressed application/x-zip"),
)
# It is a document only where it comes as a file, and not as a server's page of text/plain.
TEXT = FileType("text", "text/plain", "txt text log rst")

HTML_TYPES = ("text/html", "application/xhtml+xml", "application/vnd.wap.xhtml+xml")
BY_NAME = {each.name: each for each in (*DOCUMENTS, TEXT)}
# The name of each stored page's type, by its `media_type`.
NAMES = {"text/html": "html", "text/plain": "text"} | {each.media_type: each.name for each in DOCUMENTS}
_BY_EXTENSION = {extension: each for each in BY_NAME.values() for extension in each.extensions.split()}
_BY_MEDIA_TYPE = {name: each for each in DOCUMENTS for name in (each.media_type, *each.other_media_types.split())}
# Those that mark a link as one to an attachment. Manuals and scripts are full of names that end in .md.
DOCUMENT_EXTENSIONS = tuple(name for name, each in _BY_EXTENSION.items() if each.name not in ("md", "text"))
# A link to one of these is recorded, and not fetched.
SKIPPED_EXTENSIONS = frozenset(
    "7z aac apk avi avif bin bmp bz2 cab css deb dll dmg eot exe flac flv gif gz ico img iso jar jpeg "
    "jpg m4a m4v mkv mov mp3 mp4 mpeg mpg msi ogg ogv otf png psd rar rm rmvb rpm svg svgz "
    "swf tar tgz tif tiff ttf wav webm webp whl wma wmv woff woff2 xz zst".split()
)

PDF_SIGNATURE = b"%PDF-"
RTF_SIGNATURE = b"{\\rtf"
ZIP_SIGNATURE = b"PK\x03\x04"
# Office files from before 2007, and encrypted newer ones.
OLD_OFFICE_SIGNATURE = b"\xd0\xcf\x11\xe0"
# A download script often writes a byte order mark or a blank line before the file.
_STRAY_START = re.compile(rb"(?:\xef\xbb\xbf|\s){0,1000}+")
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0e-\x1a]")

_XML_PROLOGUE = r"\s*(?:<\?.*?\?>\s*|<!.*?>\s*)*+"
SITEMAP_ROOT = re.compile(_XML_PROLOGUE + r"<(?:\w+:)?(urlset|sitemapindex|rss|feed|rdf)[\s>]", re.I | re.S)

_VAGUE_TYPE = re.compile(r"pdf|office|opendocument|octet|download|word|excel|vnd\.ms-|binary|unknown|wps|ofd|/zip")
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


def named(typed: str) -> str:
    """The name of the type that has this extension, such as doc for .WPS. Anything else is only put in lower case."""
    name = typed.lower().removeprefix(".")
    return _BY_EXTENSION[name].name if name in _BY_EXTENSION else name


def content_type_of(name: str) -> str:
    """For a file that no web server has given a type."""
    extension = names.extension_of(name)
    if extension in ("html", "htm", "shtml", "xhtml"):
        return "text/html"
    return "application/octet-stream" if extension else ""


def may_be_document(content_type: str, name: str = "") -> bool:
    """Whether a body of this type and file name is worth a look at its first bytes."""
    return claimed(content_type, name) is not None or bool(_VAGUE_TYPE.search(media_type(content_type)))


def claimed(content_type: str, name: str = "") -> FileType | None:
    """What a file's name or type says that it is. This counts only where its bytes do not tell."""
    declared = media_type(content_type)
    extension = names.extension_of(name)
    by_name = _BY_EXTENSION.get(extension)
    # gettext and Graphviz share these extensions with Office's templates.
    may_be_text = by_name is TEXT or extension in ("pot", "dot")
    # At a document's address, HTML is an error page or a viewer.
    if declared in HTML_TYPES or (may_be_text and is_page_type(declared)):
        return None
    return by_name or _BY_MEDIA_TYPE.get(declared)


def signed_start(body: bytes) -> int | None:
    """Where the signature of a document stands, if the body begins with one."""
    stray = _STRAY_START.match(body)
    start = stray.end() if stray else 0
    is_signed = body.startswith((PDF_SIGNATURE, RTF_SIGNATURE, ZIP_SIGNATURE, OLD_OFFICE_SIGNATURE), start)
    return start if is_signed else None


def is_binary(decoded: str) -> bool:
    return len(_CONTROL_CHARACTER.findall(decoded, 0, 1024)) > 16


def is_document(head: bytes, content_type: str = "", name: str = "") -> bool:
    return signed_start(head) is not None or claimed(content_type, name) is not None
