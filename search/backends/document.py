"""A page as every back end is given it."""

from dataclasses import dataclass, fields
from datetime import date

from crawls.web import file_types, urls
from crawls.web.markup.text import split_menus
from search.query.folding import fold


def type_of(media_type: str) -> str:
    return file_types.NAMES.get(media_type, "html")


@dataclass(frozen=True)
class Document:
    """Each field is read from the page's column of the same name."""

    pk: int
    site: int
    url: str
    title: str
    headings: str
    # The start and end of each menu in `puredata`.
    menus: list[tuple[int, int]]
    puredata: str
    language: str
    media_type: str
    published: date | None

    def content_and_menus(self) -> tuple[str, str]:
        return split_menus(self.puredata, self.menus)

    def hosts(self) -> set[str]:
        """All that `site:` may name: the host with and without its port, and the domains above it."""
        return _hosts(self.url) | _hosts(urls.readable(self.url))


COLUMNS = tuple(each.name for each in fields(Document))


def _hosts(url: str) -> set[str]:
    name, port = urls.host_and_port(url)
    labels = fold(name).split(".")
    domains = {".".join(labels[start:]) for start in range(len(labels))}
    return domains | {f"{domain}:{port}" for domain in domains}
