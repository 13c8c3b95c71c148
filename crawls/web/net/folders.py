"""What the transports for folders share: finding a URL's place, and answering as a web server would."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes

import urllib3

from crawls.web import file_types, names, urls
from crawls.web.net.body import BodyLimits
from crawls.web.net.messages import Response
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.reasons import Reason
from crawls.web.why import Why


class Place(NamedTuple):
    root_url: str
    # The steps from the top to the start URL, and those from there on.
    root: list[bytes]
    below: list[bytes]

    def folder_name(self, steps: int = 0) -> str:
        """For a message: the start URL, with so many of the steps below it."""
        return urls.readable("/".join([self.root_url.rstrip("/"), *map(quote, self.below[:steps])]) + "/")


def place_of(url: str, roots: Sequence[str]) -> Place:
    """Under the nearest of the site's folders. Raises NoPage if it is in none, or is hidden."""
    steps = _steps(url)
    is_plain = not any(step in (b".", b"..") or set(step) & set(b"/\0") for step in steps)
    on_server = [root for root in roots if urls.origin_of(root) == urls.origin_of(url)]
    holders = [root for root in on_server if is_plain and steps[: len(_steps(root))] == _steps(root)]
    if not holders:
        raise NoPage(Outcome.OUT_OF_SCOPE, Why.OUTSIDE_FOLDER())
    root_url = max(holders, key=len)
    place = Place(root_url, _steps(root_url), steps[len(_steps(root_url)) :])
    if any(names.is_hidden(names.decode(step)) for step in place.below):
        raise NoPage(Outcome.EXCLUDED, Why.IS_HIDDEN())
    return place


def _steps(url: str) -> list[bytes]:
    return [unquote_to_bytes(step) for step in urls.target_of(urls.archive_of(url)).split("/") if step]


def unavailable(reason: Reason) -> NoPage:
    """Such a failure removes nothing."""
    return NoPage(Outcome.UNAVAILABLE, reason)


def listing(url: str, place: Place, entries: Iterable[tuple[bytes, bool]]) -> Response:
    """Each entry is a name, and whether it is known to be a folder. `crawls.web.read.folders` reads the answer."""
    written = sorted(quote(name, safe="") + "/" * is_folder for name, is_folder in entries)
    if not written and not place.below:
        raise unavailable(Why.FOLDER_EMPTY(folder=place.folder_name()))
    headers = urllib3.HTTPHeaderDict({"content-type": file_types.FOLDER})
    return Response(url, 200, "", headers, json.dumps(written).encode())


def unchanged(url: str) -> Response:
    return Response(url, 304, "", urllib3.HTTPHeaderDict(), b"")


def file(url: str, stamp: str, size: int | None, chunks: Iterator[bytes], limits: BodyLimits) -> Response:
    """The `stamp` stands in for an ETag."""
    name = urls.file_name(url)
    content_type = file_types.content_type_of(name)
    try:
        body = limits.download(chunks, content_type, size, name)
    except NoPage as failure:
        if failure.outcome == Outcome.NOT_A_PAGE:
            raise NoPage(Outcome.NOT_A_PAGE, Why.UNKNOWN_FORMAT()) from None
        raise
    return Response(url, 200, "", urllib3.HTTPHeaderDict({"content-type": content_type, "etag": stamp}), body)
