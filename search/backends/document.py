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
    headline: str = ""
    article: str = ""
    listing: bool = False
    run_together: str = ""
    # It is 0 until the page's article has been looked for.
    article_recipe: int = 0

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

    def own_headings(self) -> str:
        if not self.article_recipe:
            return self.headings
        own_text = f"{self.headline}\n{self.article}"
        own_lines = {line.rstrip("¶# ") for line in own_text.split("\n")}
        return "\n".join(heading for heading in self.headings.split("\n") if heading.rstrip("¶# ") in own_lines)

    def hosts(self) -> set[str]:
        """All that `site:` may name: the host with and without its port, and the domains above it."""
        return _hosts(self.url) | _hosts(urls.readable(self.url))


COLUMNS = tuple(each.name for each in fields(Document))


def _hosts(url: str) -> set[str]:
    name, port = urls.host_and_port(url)
    labels = fold(name).split(".")
    domains = {".".join(labels[start:]) for start in range(len(labels))}
    return domains | {f"{domain}:{port}" for domain in domains}
