"""Each source yields entries, or for a bad one, a message that says which and why."""

import io
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, BinaryIO

from crawls.importing import exported
from crawls.importing.exported import Origin
from crawls.models import Record
from crawls.web import file_types, urls
from crawls.web.read.documents import Document
from crawls.web.types import Source

MAX_BYTES = 50 * 1024 * 1024


@dataclass(frozen=True)
class Entry:
    source: Source
    site: str = ""
    depth: int = 0
    # An export has a document's text, and not the file.
    document: Document | None = None
    origin: Origin | None = None
    changed_at: datetime | None = None

    @property
    def size(self) -> int:
        return len(self.source.body)


@dataclass(frozen=True)
class RecordsEntry:
    origin: Origin
    records: list[Record]

    @property
    def size(self) -> int:
        return sum(len(record.text) for record in self.records)


def of_file(file: io.BufferedReader) -> Iterator[Entry | RecordsEntry | str]:
    return _warc(file) if file.peek(5).startswith((b"WARC/", b"\x1f\x8b")) else _jsonl(file)


def _warc(file: BinaryIO) -> Iterator[Entry | str]:
    from warcio.archiveiterator import ArchiveIterator

    try:
        for record in ArchiveIterator(file):
            headers = record.http_headers
            if record.rec_type != "response" or not headers or headers.get_statuscode() != "200":
                continue
            url = urls.resolve("http://invalid./", record.rec_headers.get_header("WARC-Target-URI", "").strip("<>"))
            kind = headers.get_header("content-type", "")
            if (
                not url
                or url.endswith("/robots.txt")
                or not (file_types.is_page_type(kind) or file_types.may_be_document(kind))
            ):
                continue
            body = record.content_stream().read(MAX_BYTES + 1)
            record.raw_stream.read(MAX_BYTES)
            if len(body) > MAX_BYTES:
                yield f"{url}: it is over {MAX_BYTES >> 20} MB."
            elif record.raw_stream.limit:
                yield f"{url}: the file ends in the middle of it."
            else:
                said = tuple(value for name, value in headers.headers if name.lower() == "x-robots-tag")
                language, disposition = (
                    headers.get_header(name, "") for name in ("content-language", "content-disposition")
                )
                source = Source(url, body, kind, said, language_header=language, disposition=disposition)
                yield Entry(source, changed_at=_time(record.rec_headers.get_header("WARC-Date")))
    except Exception as error:  # warcio passes on whatever zlib and its own parsers raise.
        yield f"The rest of the archive cannot be read: {error!s:.200}"


def _time(written: Any) -> datetime | None:
    try:
        return exported.moment(written)
    except (TypeError, ValueError, OverflowError):
        return None


def _jsonl(file: io.BufferedReader) -> Iterator[Entry | RecordsEntry | str]:
    # PowerShell's > writes UTF-16.
    encoding = "utf-16" if file.peek(2)[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    lines = io.TextIOWrapper(file, encoding, "surrogateescape" if encoding != "utf-16" else "replace")
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield from _entries(_storable(json.loads(line.encode())))
        except UnicodeError:
            yield f"Line {number}: it is not UTF-8. Save the file as UTF-8."
        except _Unstorable as error:
            yield f"Line {number}: {error}"
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError) as error:
            yield f"Line {number}: it is not a JSON object with a url, and html or puredata ({error!s:.100})."
    lines.detach()


class _Unstorable(Exception):
    pass


def _storable(row: Any) -> Any:
    """Python reads some JSON that no database takes."""
    try:
        json.dumps(row, ensure_ascii=False, allow_nan=False).encode()
    except UnicodeError:
        raise _Unstorable("it has half of a surrogate pair, such as \\ud83d alone.") from None
    except ValueError:
        raise _Unstorable("it has a number that is infinite, or is no number.") from None
    return row


def _entries(row: dict[str, Any]) -> list[Entry | RecordsEntry]:
    if "_record" in row:
        return [RecordsEntry(exported.origin(row, "_"), [exported.flat_record(row)])]
    origin = exported.origin(row)
    page = replace(_entry(row), origin=origin, changed_at=_time(row.get("changed_at")))
    records = [exported.record(each) for each in row.get("records") or ()]
    return [page, RecordsEntry(origin, records)] if records else [page]


def _entry(row: dict[str, Any]) -> Entry:
    url, html, kind = urls.start_url(row["url"]), row.get("html") or "", row.get("media_type") or "text/html"
    if not html and not row.get("puredata"):
        raise ValueError("both are empty")
    site, depth = str(row.get("site") or "")[:200], min(max(int(row.get("depth") or 0), 0), 10**6)
    if not html:
        kind = kind if kind in [each.media_type for each in file_types.DOCUMENTS] else "text/plain"
        headings, leaves = (row.get("headings") or "").splitlines(), [int(each) for each in row.get("leaves") or ()]
        document = Document(kind, str(row.get("title") or ""), row["puredata"].replace("\0", ""), headings, leaves)
        return Entry(Source(url, row["puredata"].encode()), site, depth, document)
    body, kind = (html, kind) if isinstance(html, bytes) else (html.encode(), f"{kind}; charset=utf-8")
    return Entry(Source(url, body, kind, language_header=str(row.get("language") or "")), site, depth)


def of_webdata(config: dict[str, Any]) -> Iterator[Entry | str]:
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
                yield _entry({"url": url or "", "html": html, "puredata": puredata})
            except ValueError as error:
                yield f"Row {number}: {error}"
