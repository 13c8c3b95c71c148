"""Start URLs with {id} in them. In a path, resolving has escaped the braces."""

import re

from crawls.web import urls

_ID = re.compile(r"(?:\{|%7B)id(?::0?(?P<width>\d{0,2})d)?(?:\}|%7D)", re.I)
_RANGE = re.compile(r"(?P<first>\d{1,15})\s*(?:[-–~～－]|\.\.)\s*(?P<last>\d{1,15})?")
_INDEX_FILE = re.compile(r"(?:index|default|home)(?:\.\w+)?$", re.I)


def is_template(url: str) -> bool:
    return bool(_ID.search(url))


def filled(template: str, number: int) -> str:
    def padded(match: re.Match[str]) -> str:
        return str(number).zfill(int(match["width"] or 0))

    return _ID.sub(padded, template)


def root(url: str) -> str:
    """What a template's URLs have in common."""
    match = _ID.search(url, len(urls.origin_of(url)))
    return url[: match.start()] if match else url


def is_home(url: str, template: str, number: int) -> bool:
    """Whether a redirect from this id's URL has led back to the site's or the section's front page."""
    template_path = urls.target_of(root(template)).partition("?")[0]
    template_folder = template_path.rpartition("/")[0] + "/"
    path, _, query = urls.target_of(url).partition("?")
    path_as_folder = _INDEX_FILE.sub("", path).rstrip("/") + "/"
    query_has_the_id = re.search(rf"(?<!\d)0*{number}(?!\d)", query)
    return template_folder.startswith(path_as_folder) and not query_has_the_id


def id_range(written: str) -> tuple[int, int | None]:
    """The first id, and the last if there is one. Raises ValueError."""
    match = _RANGE.fullmatch(written.strip() or "1-")
    if not match:
        raise ValueError
    first = int(match["first"])
    last = int(match["last"]) if match["last"] else None
    if last is not None and last < first:
        raise ValueError
    return first, last
