"""What a line's links say about it: whether they lead to documents, or announce another page."""

import re

from crawls.web import file_types, urls
from crawls.web.article.outline import HEADINGS, Line, line_of

# Also those that are not read, since a reader still wants to know of them.
_EXTENSIONS = "|".join([*file_types.DOCUMENT_EXTENSIONS, "rar", "7z"])
_FILE_NAME = re.compile(rf"\.(?:{_EXTENSIONS})(?![\w./])", re.I)
_DOWNLOAD = re.compile(
    r"(?:download|attach|down|getfile|downfile)\w{0,30}(?:\.(?:jsp|php|aspx?|ashx|do|action))?\?\w+=", re.I
)


def attachments(line: Line, base: str, encoding: str) -> list[str]:
    found = []
    # Looking at each link's own text is slow, and seldom needed.
    names_a_file = bool(line.links) and _FILE_NAME.search(line.text)
    for link in line.links:
        href = link.attrs.sget("href")
        if not names_a_file and href.partition("#")[0].endswith(".html") and "?" not in href:
            continue
        is_a_file = _FILE_NAME.search(href) or ("?" in href and _DOWNLOAD.search(href))
        if is_a_file or (names_a_file and _FILE_NAME.search(line_of(link.text()))):
            found.append(urls.resolve(base, href, encoding))
    return [url for url in found if url]


def is_teaser(line: Line, base: str, encoding: str) -> bool:
    """Whether it is a heading that links to another page, as above the opening of that page's text."""
    if line.linked < 0.9 or not line.links or not (line.box.tag in HEADINGS or "title" in line.box.names):
        return False
    target = urls.resolve(base, line.links[0].attrs.sget("href"), encoding)
    return target is not None and urls.target_of(target).rstrip("/") != urls.target_of(base).rstrip("/")
