"""Start URLs with {id} in them. In a path, resolving has escaped the braces."""

import re

from crawls.web import urls

_ID = re.compile(r"(?:\{|%7B)id(?::0?(\d{0,2})d)?(?:\}|%7D)", re.I)


def is_template(url: str) -> bool:
    return bool(_ID.search(url))


def filled(template: str, number: int) -> str:
    return _ID.sub(lambda match: str(number).zfill(int(match[1] or 0)), template)


def root(url: str) -> str:
    """What a template's URLs have in common."""
    match = _ID.search(url, url.index("/", 8))
    return url[: match.start()] if match else url


def is_home(url: str, template: str, number: int) -> bool:
    """Whether a redirect from this id's URL has led back to the site's or the section's front page."""
    path, _, query = urls.target_of(url).partition("?")
    folder = urls.target_of(root(template)).partition("?")[0].rpartition("/")[0] + "/"
    front = re.sub(r"(?i)(?:index|default|home)(?:\.\w+)?$", "", path).rstrip("/") + "/"
    return folder.startswith(front) and not re.search(rf"(?<!\d)0*{number}(?!\d)", query)


def id_range(written: str) -> tuple[int, int | None]:
    """Raises ValueError."""
    match = re.fullmatch(r"(\d{1,15})\s*(?:[-–~～－]|\.\.)\s*(\d{1,15})?", written.strip() or "1-")
    if not match or (match[2] and int(match[2]) < int(match[1])):
        raise ValueError
    return int(match[1]), int(match[2]) if match[2] else None
