"""Pages as Markdown: one at a time, or all of them in a zip archive."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

from django.http import StreamingHttpResponse

from crawls.articles import recipes
from crawls.database import by_key
from crawls.models import Page, Site
from crawls.web.article import markdown
from crawls.web.outcomes import NoPage
from crawls.web.read import stored
from crawls.web.sandbox.pool import Limits
from crawls.web.types import Recipe, StoredPage

_COLUMNS = ("id", "headline", "article", "published", "sections", "recognised", *StoredPage._fields)
_NOT_IN_A_NAME = re.compile(r"[^\w-]+")


def of_page(page: Page, recipe: Recipe, may_wait: bool = False) -> str:
    """Its address and date come last. A page that cannot be converted is given as paragraphs of plain text.

    Unless it `may_wait`, it raises NoPage when the child processes are busy.
    """
    written = markdown.of_text(str(page), page.article or page.puredata, page.sections)
    if page.media_type == "text/html" and page.html:
        run = Limits().run if may_wait else Limits().run_if_spare
        try:
            written = run(stored.as_markdown, StoredPage(*(getattr(page, name) for name in StoredPage._fields)), recipe)
            written += "\n" + markdown.of_lines(page.recognised) if page.recognised else ""
        except NoPage as failure:
            if failure.transient and not may_wait:
                raise
    day = f" {page.published.isoformat()}" if page.published else ""
    return f"{written}\n---\n\n<{page.url}>{day}\n"


def archive(sites: Iterable[Site]) -> Iterator[bytes]:
    """A folder for each site and a file for each page, a piece at a time."""
    written = _Pieces()
    with zipfile.ZipFile(written, "w", zipfile.ZIP_DEFLATED) as zipped:
        for site in sites:
            recipe = recipes.of(site)
            for row in by_key(Page.objects.filter(site=site), *_COLUMNS, step=10):
                page = Page(**row)
                # The numbers keep the names apart, also where a file system ignores case.
                name = f"{site.pk}-{_as_name(site.name)}/{page.pk}-{_as_name(str(page))}.md"
                zipped.writestr(name, of_page(page, recipe, may_wait=True))
                yield written.take()
    yield written.take()


def download(sites: Iterable[Site]) -> StreamingHttpResponse:
    headers = {"Content-Disposition": 'attachment; filename="pages.zip"'}
    return StreamingHttpResponse(archive(sites), "application/zip", headers=headers)


def _as_name(words: str) -> str:
    # 60 Chinese characters still fit into the 255 bytes of a file's name.
    return _NOT_IN_A_NAME.sub("-", words)[:60].strip("-")


class _Pieces(io.RawIOBase):
    """A file that cannot seek, which makes `zipfile` write straight on."""

    def __init__(self) -> None:
        self._waiting = bytearray()

    def write(self, data: Any) -> int:
        self._waiting += data
        return len(data)

    def take(self) -> bytes:
        taken = bytes(self._waiting)
        self._waiting.clear()
        return taken
