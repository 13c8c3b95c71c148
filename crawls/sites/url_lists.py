"""Start URLs as people paste or save them: one to a line, or a column of a spreadsheet."""

import re
import unicodedata
from dataclasses import dataclass, field

from crawls.web import urls
from crawls.web.reasons import joined
from crawls.web.why import Why

MAX_URLS = 10_000

# A comma may be part of a URL, so it ends one only in a table: see `_cells`.
_CELL = re.compile(r'"((?:[^"]|"")*)"|([^\s"]+)')
_SCHEME = re.compile(r"(?:https?|file|ftp|ftpe?s):[/\\]", re.I)
# The names of folders have spaces and commas.
_ONE_FOLDER = re.compile(r"(?:file|ftp|ftpe?s):/(?!.*(?::/|\t)).*[^,;|]", re.I)
_BARE = re.compile(
    r"(?:(?:[\w-]+\.)+(?:[^\W\d]{2,}|xn--[\w-]+)|(?:\d+\.){3}\d+|localhost|[a-z][\w-]*(?=:\d{2}))(?::\d+)?(?:[/?#]|$)",
    re.I,
)


@dataclass
class UrlList:
    urls: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def parse(text: str) -> UrlList:
    """Every address in the text. Rows above the first address are its title and header."""
    lines = [line.strip() for line in text.lstrip("\ufeff").splitlines()]
    rows = [(number, line) for number, line in enumerate(lines, 1) if not _is_blank_or_comment(line)]
    separator = _separator([row for _, row in rows])
    found = UrlList()
    above: list[str] = []
    for number, row in rows:
        is_one_folder = _ONE_FOLDER.fullmatch(row) and not (separator and len(rows) > 1)
        is_one_path = len(rows) == 1 and re.match("/(?!/)", row)
        addresses = [row] if is_one_folder or is_one_path else _addresses_among(_cells(row, separator))
        try:
            if not addresses and len(rows) > 1:
                raise ValueError(Why.ROW_HAS_NO_ADDRESS(written=row[:100]))
            found.urls += [urls.start_url(address) for address in addresses or [row]]
        except ValueError as error:
            is_heading = not found.urls and not addresses and "://" not in row
            problem = joined(Why.IN_ROW(number=number), str(error)) if len(rows) > 1 else str(error)
            if is_heading:
                above.append(problem)
            else:
                found.problems.append(problem)
    found.urls = list(dict.fromkeys(found.urls))
    if not found.urls:
        found.problems = above + found.problems
    return found


def _is_blank_or_comment(line: str) -> bool:
    """An empty row of a table still has its separators."""
    return not line.strip(",;|\t\"'`- ") or line.startswith("#")


def _addresses_among(cells: list[str]) -> list[str]:
    """All that have a scheme, or else the first that looks like a host's name."""
    half_width = [unicodedata.normalize("NFKC", cell).replace("。", ".") for cell in cells]
    with_scheme = [cell for cell, plain in zip(cells, half_width, strict=True) if _SCHEME.match(plain)]
    bare = [cell for cell, plain in zip(cells, half_width, strict=True) if _BARE.match(plain)]
    return with_scheme or bare[:1]


def _separator(rows: list[str]) -> str:
    """What parts the columns, if the rows are a table: it stands in a header, or just before an address."""
    for mark in "\t,;|，":
        before_address = re.compile(rf'(?:^|(?<=\s))[^?\s]*{re.escape(mark)}\s*"?https?://|{re.escape(mark)}\s*$', re.I)
        headers = (row for row in rows[:5] if "." not in row and "/" not in row)
        everywhere = len(rows) > 1 and all(mark in row for row in rows) and not any("?" in row for row in rows)
        hinted = any(mark in row for row in headers) or any(before_address.search(row[:2000]) for row in rows[:50])
        if (everywhere or hinted) and any(mark in row and "." in row for row in rows):
            return mark
    return ""


def _cells(row: str, separator: str) -> list[str]:
    parts = re.findall(rf'\s*"(?:[^"]|"")*"|[^{re.escape(separator)}]+', row) if separator else [row]
    cells = [(quoted or plain).strip("<>'") for part in parts for quoted, plain in _CELL.findall(part)]
    return [cell.strip() for cell in cells if cell.strip()]
