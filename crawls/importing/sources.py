"""Each source yields entries, or for a bad one, a message that says which and why."""

import codecs
import gzip
import io
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, BinaryIO

import urllib3
from django.utils.translation import gettext as _

from crawls.importing import exported
from crawls.importing.exported import ExportedSite
from crawls.models import Record
from crawls.web import file_types, urls
from crawls.web.formats.document import Document
from crawls.web.markup import disposition
from crawls.web.types import Source

MAX_BYTES = 50 * 1024 * 1024

_GZIP_START = b"\x1f\x8b"
_DOCUMENT_TYPES = {each.media_type for each in file_types.DOCUMENTS}


@dataclass(frozen=True)
class Entry:
    source: Source
    site: str = ""
    depth: int = 0
    # An export has a document's text, and not the file.
    document: Document | None = None
    exported_site: ExportedSite | None = None
    changed_at: datetime | None = None
    # The part of its text that came from pictures.
    recognised: str = ""

    @property
    def size(self) -> int:
        return len(self.source.body)


@dataclass(frozen=True)
class RecordsEntry:
    exported_site: ExportedSite
    records: list[Record]

    @property
    def size(self) -> int:
        return sum(len(record.text) for record in self.records)


def of_file(file: io.BufferedReader) -> Iterator[Entry | RecordsEntry | str]:
    if file.peek(2).startswith(_GZIP_START):
        # warcio reads only one record of a file that was packed as a whole, and not record by record.
        return _of_warc(_Unpacked(file))
    return _of_warc(file) if file.peek(5).startswith(b"WARC/") else _of_jsonl(file)


class _Unpacked:
    """warcio takes gzip's error for a file that breaks off as its proper end, so that error gets another type."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = gzip.GzipFile(fileobj=file)
        self.tell = self._file.tell

    def read(self, size: int = -1) -> bytes:
        try:
            return self._file.read1(size)
        except EOFError:
            raise ValueError(_("the file ends in the middle of a record.")) from None


def _of_warc(file: Any) -> Iterator[Entry | str]:
    # Imported here for start-up time: only a WARC file needs it.
    from warcio.archiveiterator import ArchiveIterator

    try:
        for archived in ArchiveIterator(file):
            if entry := _warc_entry(archived):
                yield entry
    except Exception as error:  # warcio passes on whatever zlib and its own parsers raise.
        yield _("The rest of the archive cannot be read: %s") % str(error)[:200]


def _warc_entry(archived: Any) -> Entry | str | None:
    """None for what is neither a page nor a document."""
    headers = archived.http_headers
    if archived.rec_type != "response" or not headers or headers.get_statuscode() != "200":
        return None
    target = archived.rec_headers.get_header("WARC-Target-URI", "").strip("<>")
    url = urls.resolve("http://invalid./", target)
    if not url or url.endswith("/robots.txt"):
        return None
    content_type = headers.get_header("content-type", "")
    named = _as_latin_1(headers.get_header("content-disposition", ""))
    if not (
        file_types.is_page_type(content_type)
        or file_types.may_be_document(content_type, disposition.name_of(url, named))
    ):
        return None
    try:
        body = _body(archived)
    except urllib3.exceptions.DecodeError:
        return f"{url}: its compressed body is damaged."
    # What is still missing after this, the file does not have.
    archived.raw_stream.read(MAX_BYTES)
    if len(body) > MAX_BYTES:
        return f"{url}: it is over {MAX_BYTES >> 20} MB."
    if archived.raw_stream.limit:
        return f"{url}: the file ends in the middle of it."
    source = Source(
        url,
        body,
        content_type,
        robots_headers=tuple(value for name, value in headers.headers if name.lower() == "x-robots-tag"),
        language_header=headers.get_header("content-language", ""),
        disposition=named,
    )
    return Entry(source, changed_at=_time_or_none(archived.rec_headers.get_header("WARC-Date")))


def _body(archived: Any) -> bytes:
    """At most one byte over the limit."""
    if archived.http_headers.get_header("content-encoding", "").strip().lower() != "br":
        return bytes(archived.content_stream().read(MAX_BYTES + 1))
    # warcio can unpack brotli only with another library than the one that requests uses.
    archived.http_headers.remove_header("content-encoding")
    packed = io.BytesIO(archived.content_stream().read(MAX_BYTES + 1))
    return urllib3.HTTPResponse(packed, {"content-encoding": "br"}, preload_content=False).read(MAX_BYTES + 1)


def _as_latin_1(header: str) -> str:
    """As a crawl has it. warcio decodes a header as UTF-8 where it can, and otherwise as Latin-1."""
    return header if max(header, default=" ") <= "\xff" else header.encode().decode("latin-1")


def _time_or_none(written: Any) -> datetime | None:
    try:
        return exported.past_time(written)
    except (TypeError, ValueError, OverflowError):
        return None


def _of_jsonl(file: io.BufferedReader) -> Iterator[Entry | RecordsEntry | str]:
    # PowerShell's > writes UTF-16.
    if file.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        lines = io.TextIOWrapper(file, "utf-16", "replace")
    else:
        lines = io.TextIOWrapper(file, "utf-8-sig", "surrogateescape")
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                # Encoding fails if the line had bytes that are not UTF-8.
                row = json.loads(line.encode())
                _check_storable(row)
                yield from _entries(row)
        except UnicodeError:
            yield _("Line %d: it is not UTF-8. Save the file as UTF-8.") % number
        except _Unstorable as error:
            yield _("Line %(number)d: %(problem)s") % {"number": number, "problem": error}
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError) as error:
            said = _("Line %(number)d: it is not a JSON object with a url, and html or puredata (%(problem)s).")
            yield said % {"number": number, "problem": str(error)[:100]}
    lines.detach()


class _Unstorable(Exception):
    pass


def _check_storable(row: Any) -> None:
    """Python reads some JSON that no database takes."""
    try:
        json.dumps(row, ensure_ascii=False, allow_nan=False).encode()
    except UnicodeError:
        raise _Unstorable(_("it has half of a surrogate pair, such as \\ud83d alone.")) from None
    except ValueError:
        raise _Unstorable(_("it has a number that is infinite, or is no number.")) from None


def _entries(row: dict[str, Any]) -> list[Entry | RecordsEntry]:
    if "_record" in row:
        return [RecordsEntry(exported.site_of(row, "_"), [exported.flat_record(row)])]
    exported_site = exported.site_of(row)
    page = replace(_page_entry(row), exported_site=exported_site, changed_at=_time_or_none(row.get("changed_at")))
    page = replace(page, recognised=str(row.get("recognised") or "").replace("\0", ""))
    records = [exported.record(each) for each in row.get("records") or ()]
    return [page, RecordsEntry(exported_site, records)] if records else [page]


def _page_entry(row: dict[str, Any]) -> Entry:
    url = urls.start_url(row["url"])
    html = row.get("html") or ""
    if not html and not row.get("puredata"):
        raise ValueError(_("both are empty"))
    media_type = row.get("media_type") or "text/html"
    site = str(row.get("site") or "")[:200]
    depth = min(max(int(row.get("depth") or 0), 0), 10**6)
    if not html:
        document = _document(row, media_type)
        return Entry(Source(url, row["puredata"].encode()), site, depth, document)
    if isinstance(html, bytes):
        body, content_type = html, media_type
    else:
        body, content_type = html.encode(), f"{media_type}; charset=utf-8"
    return Entry(Source(url, body, content_type, language_header=str(row.get("language") or "")), site, depth)


def _document(row: dict[str, Any], media_type: str) -> Document:
    return Document(
        media_type=media_type if media_type in _DOCUMENT_TYPES else "text/plain",
        title=str(row.get("title") or ""),
        headings=(row.get("headings") or "").splitlines(),
        leaves=[int(start) for start in row.get("leaves") or ()],
        puredata=row["puredata"].replace("\0", ""),
    )


def of_webdata(config: dict[str, Any]) -> Iterator[Entry | str]:
    # Imported here because mysqlclient is an optional extra.
    import MySQLdb.cursors

    login = {
        "host": config["HOST"],
        "port": int(config["PORT"] or 3306),
        "user": config["USER"],
        "password": config["PASSWORD"],
    }
    with MySQLdb.connect(**login, database=config["NAME"], charset="utf8mb4", connect_timeout=5) as connection:
        cursor = connection.cursor(MySQLdb.cursors.SSCursor)
        # The server waits while each batch is stored.
        cursor.execute("SET net_write_timeout = 3600")
        cursor.execute("SELECT CONVERT(url USING utf8mb4), html, CONVERT(puredata USING utf8mb4) FROM webdata")
        for number, (url, html, puredata) in enumerate(cursor, 1):
            try:
                yield _page_entry({"url": url or "", "html": html, "puredata": puredata})
            except ValueError as error:
                yield _("Row %(number)d: %(problem)s") % {"number": number, "problem": error}
