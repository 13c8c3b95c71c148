"""Reading the head of an HTTP answer as browsers do.

http.client takes every interim answer but 100 for the real one, and ignores all headers after a malformed line. Either
leaves bytes on the connection, where they pass for the answer to the next request.
"""

import re
from http.client import BadStatusLine, HTTPException, RemoteDisconnected
from typing import IO, NamedTuple

# Chromium's limit. It counts interim answers too.
MAX_BYTES = 256 * 1024

_STATUS_LINE = re.compile(r"\s*HTTP/(\d)(?:\.(\d))?\s+([1-9]\d\d)(?!\d)\s*(.*)", re.I | re.A | re.S)
_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.A)
_SWITCHING_PROTOCOLS = 101
_WITHOUT_BODY = (204, 304)


class Head(NamedTuple):
    headers: list[tuple[str, str]]
    # The status line and the headers that say where the body ends, in a form that http.client cannot misread.
    framing: bytes


def read(stream: IO[bytes]) -> Head:
    """Raises HTTPException."""
    lines = _Lines(stream)
    while True:
        first_line = lines.next()
        has_stray_lines = first_line == ""
        while first_line == "":
            first_line = lines.next()
        if first_line is None:
            raise RemoteDisconnected("the server hung up without an answer")
        status_line = _STATUS_LINE.fullmatch(first_line)
        if status_line is None:
            raise BadStatusLine(first_line[:60])
        major, minor, digits, phrase = status_line.groups()
        status = int(digits)
        headers, has_malformed_lines = _headers(lines)
        if status >= 200 or status == _SWITCHING_PROTOCOLS:
            break

    is_chunked = "chunked" in _values(headers, "transfer-encoding")
    lengths = {int(value) for value in _values(headers, "content-length") if re.fullmatch("[0-9]{1,18}", value)}
    if len(lengths) > 1 and not is_chunked:
        raise HTTPException("the answer gives two different lengths")
    has_stray_body = status in _WITHOUT_BODY and (is_chunked or any(lengths))
    # The server may disagree about where this answer ends, so its connection must carry no other.
    is_in_doubt = has_stray_lines or has_malformed_lines or has_stray_body or (is_chunked and bool(lengths))

    extent = []
    if status >= 200 and status not in _WITHOUT_BODY:
        extent = [("Transfer-Encoding", "chunked")] if is_chunked else [("Content-Length", str(n)) for n in lengths]
    others = [(name, value) for name, value in headers if name.lower() not in ("transfer-encoding", "content-length")]
    wishes = _values(headers, "connection")
    is_old = (major, minor) in (("1", "0"), ("0", "9"))
    closes = is_in_doubt or status < 200 or "close" in wishes or (is_old and "keep-alive" not in wishes)
    framing = [f"HTTP/1.1 {status} {phrase[:200]}", *(f"{name}: {value}" for name, value in extent)]
    if closes:
        framing.append("Connection: close")
    return Head(others + extent, "\r\n".join([*framing, "", ""]).encode("latin-1"))


class _Lines:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._bytes_left = MAX_BYTES

    def next(self) -> str | None:
        """Without its line break. None once the server has hung up."""
        line = self._stream.readline(self._bytes_left + 1)
        self._bytes_left -= len(line)
        if self._bytes_left < 0:
            raise HTTPException(f"the answer's headers are over {MAX_BYTES // 1024} KB")
        return line.decode("latin-1").rstrip("\r\n").replace("\r", " ").replace("\0", " ") if line else None


def _headers(lines: _Lines) -> tuple[list[tuple[str, str]], bool]:
    """The headers up to the empty line, and whether any line was malformed."""
    headers: list[tuple[str, str]] = []
    has_malformed_lines = follows_a_header = False
    while line := lines.next():
        if line[0] in " \t" and follows_a_header:
            name, start = headers.pop()
            continuation = line.strip(" \t")
            headers.append((name, f"{start} {continuation}".strip(" ")))
            continue
        written_name, colon, value = line.partition(":")
        name = written_name.rstrip(" \t")
        follows_a_header = bool(colon and _NAME.fullmatch(name))
        has_malformed_lines |= not follows_a_header or name != written_name
        if follows_a_header:
            headers.append((name, value.strip(" \t")))
    if line is None:
        raise RemoteDisconnected("the server hung up among its headers")
    return headers, has_malformed_lines


def _values(headers: list[tuple[str, str]], wanted: str) -> list[str]:
    """Of a header that holds a list, whether on one line or on several."""
    return [item.strip().lower() for name, value in headers if name.lower() == wanted for item in value.split(",")]
