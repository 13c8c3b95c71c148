"""A page as every back end is given it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import date

from crawls.web import file_types, urls
from crawls.web.markup import metadata
from crawls.web.markup.text import split_menus
from crawls.web.types import Section
from search.query import headings
from search.query.folding import fold

_LITTLE_TEXT = 300
_LISTING_PRIOR = 0.85
_FOLDER_LISTING_PRIOR = 0.6
# A page with no date counts as one of this day.
_AVERAGE_DAY = date(2020, 1, 1)
_GAIN_IN_A_YEAR = 0.002
_MOST_YEARS = 30
_HOME = re.compile(r"[^?#]*/(?:(?:index|default|main|home)\.\w{2,5})?", re.IGNORECASE)
_FOLDER_LISTING = re.compile(r"Index of /|Directory listing for /|\S+ - /")


def type_of(media_type: str) -> str:
    return file_types.NAMES.get(media_type, "html")


def is_home(url: str, title: str) -> bool:
    """Whether it is the front page of a site or of a part of one, such as an office."""
    return bool(_HOME.fullmatch(url)) and not is_folder_listing(title)


def is_folder_listing(title: str) -> bool:
    """Whether the web server made it, to list a folder's files."""
    return bool(_FOLDER_LISTING.match(title))


@dataclass(frozen=True)
class Document:
    """Each field but the last is read from the page's column of the same name."""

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
    headline: str = ""
    article: str = ""
    listing: bool = False
    run_together: str = ""
    # It is 0 until the page's article has been looked for.
    article_recipe: int = 0
    sections: Sequence[Section] = ()
    # What the site's links call it, one text a line.
    link_texts: str | None = None

    def content_and_menus(self) -> tuple[str, str]:
        """The page's own text with its headline, and all the rest."""
        if not self.article_recipe:
            return split_menus(self.puredata, self.menus)
        own_lines = {self.headline, *self.article.split("\n")}
        rest = [line for line in self.puredata.split("\n") if line not in own_lines]
        is_named_by_its_title = self.headline == self.title and self.headline not in self.puredata
        return self.article if is_named_by_its_title else f"{self.headline}\n{self.article}", "\n".join(rest)

    def words_run_together(self) -> tuple[str, str]:
        """Those of the page's own text, and those of the rest."""
        own_text = f"{self.headline}\n{self.article}"
        pairs = self.run_together.split("\n")
        own = [pair for pair in pairs if pair.replace(" ", "") in own_text]
        return "\n".join(own), "\n".join(pair for pair in pairs if pair not in own)

    def section_names(self) -> list[str]:
        if not self.article_recipe:
            return self.headings.split("\n")
        return [name for section in self.sections for name in headings.names_in(section)]

    def other_names(self) -> str:
        """What it is called besides its headline. A home page's headline is often that of its latest news."""
        return "\n".join([self.link_texts or "", *urls.nearest_names(self.url), self.home_of()]).strip()

    def home_of(self) -> str:
        """For a home page, the names of what it is the home of. On many sites the address alone does not tell."""
        is_at_the_root = urls.target_of(self.url).count("/") == 1
        has_little_text = len(self.article) < _LITTLE_TEXT
        if not (is_home(self.url, self.title) and (self.listing or is_at_the_root or has_little_text)):
            return ""
        return "\n".join(headings.parts_of_title(self.title)[: None if is_at_the_root else 1])

    def is_untitled(self) -> bool:
        """Then its title is the opening of a paragraph, cut off anywhere."""
        opening = self.puredata[: len(self.title) + 1]
        is_cut_off = len(self.title) == metadata.OPENING_AS_TITLE and opening[-1:] != "\n" and opening != self.title
        return is_cut_off and opening.startswith(self.title) and self.headline in ("", self.title)

    def prior(self) -> float:
        """What its score is multiplied by, whatever the query. The year counts only enough to order equals."""
        years = (self.published - _AVERAGE_DAY).days / 365 if self.published else 0
        freshness = 1 + _GAIN_IN_A_YEAR * max(-_MOST_YEARS, min(years, _MOST_YEARS))
        if is_folder_listing(self.title):
            return freshness * _FOLDER_LISTING_PRIOR
        return freshness * (_LISTING_PRIOR if self.listing and not is_home(self.url, self.title) else 1)

    def hosts(self) -> set[str]:
        """All that `site:` may name: the host with and without its port, and the domains above it."""
        return _hosts(self.url) | _hosts(urls.readable(self.url))


COLUMNS = tuple(each.name for each in fields(Document) if each.name != "link_texts")


def _hosts(url: str) -> set[str]:
    name, port = urls.host_and_port(url)
    labels = fold(name).split(".")
    domains = {".".join(labels[start:]) for start in range(len(labels))}
    return domains | {f"{domain}:{port}" for domain in domains}
