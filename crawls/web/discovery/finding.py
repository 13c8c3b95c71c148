"""All the links of one page or script, resolved and judged, each marked with how it was found."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from crawls.web import links, urls
from crawls.web.discovery import lists, page_links, script_links, script_pagers
from crawls.web.links import Link, LinkPolicy
from crawls.web.outcomes import Outcome
from crawls.web.trail import Kind
from crawls.web.why import Why


class Place(NamedTuple):
    """Where a page is, and how its links are resolved."""

    url: str
    base: str
    encoding: str
    policy: LinkPolicy

    def resolve(self, written: Iterable[str]) -> list[Link]:
        hrefs = list(written)
        return links.resolve_all(self.base, hrefs, self.encoding, self.policy) if hrefs else []

    def guess(self, written: Iterable[str], kind: Kind) -> list[Link]:
        """A guess that would not be fetched is not worth a record."""
        found = self.resolve(islice(dict.fromkeys(written), self.policy.max_links))
        return [link._replace(kind=kind) for link in found if not link.outcome]


class Discovered(NamedTuple):
    links: list[Link]
    # Whether the page has a pager that can be followed without a browser.
    has_known_pager: bool = False
    # Why the page's list has more pages than these links reach, if it has.
    remark: str = ""


def in_page(
    tree: LexborHTMLParser, html: str, place: Place, more_hrefs: Iterable[str], is_rendered: bool
) -> Discovered:
    plain = place.resolve(chain(page_links.hrefs(tree), more_hrefs))
    plain += place.resolve(filter(None, (page_links.viewed_file(link.url) for link in plain)))
    plain = page_links.labelled(plain, tree, place.base, place.encoding)
    pager = lists.pager_links(tree, (link.url for link in plain), place.url, place.base, place.encoding)
    if kinds := dict.fromkeys(pager.every, Kind.PAGER) | dict.fromkeys(pager.further, Kind.LIST_PAGE):
        plain = [link._replace(kind=kinds[link.url]) if link.url in kinds else link for link in plain]

    inline, script_urls = scripts_of(tree, place)
    known_pagers = script_pagers.find(inline, place.url, lists.stated_count(html))
    list_pages = place.guess((href for each in known_pagers for href in each.ahead()), Kind.GUESSED_LIST_PAGE)
    literals = chain(
        script_links.guesses(inline), script_links.guesses_in_islands(html), page_links.in_data_attributes(tree)
    )
    guessed = place.guess(literals, Kind.GUESS)
    scripts = place.guess(script_urls if place.policy.reads_scripts and not is_rendered else (), Kind.SCRIPT)
    scripts = [link._replace(base=place.base) for link in scripts]

    found: dict[int, Link] = {}
    for link in chain(list_pages, plain, guessed, scripts):
        found.setdefault(link.key, link)
    if place.policy.notes_pictures:
        # The allowed patterns name pages, and seldom the pictures on them.
        for_pictures = place._replace(policy=replace(place.policy, allow=()))
        shown = (
            link for link in for_pictures.resolve(page_links.picture_sources(tree)) if link.outcome != Outcome.EXCLUDED
        )
        found |= {picture.key: picture for picture in (links.to_shown_picture(link.url) for link in shown)}
    if place.policy.avoids_sign_out:
        for link in place.resolve(page_links.sign_out_hrefs(tree)):
            found[link.key] = link._replace(outcome=Outcome.EXCLUDED, reason=Why.SIGNS_OUT())
    has_known_pager = bool(pager.every or known_pagers)
    is_cut = not is_rendered and not has_known_pager and lists.has_script_pager(tree)
    return Discovered(list(found.values()), has_known_pager, Why.LIST_TURNED_BY_SCRIPT() if is_cut else "")


def in_script(script: str, place: Place) -> list[Link]:
    return place.guess(script_links.guesses(script), Kind.GUESS)


def scripts_of(tree: LexborHTMLParser, place: Place) -> tuple[str, list[str]]:
    """The text of the page's own scripts, and the URLs of those that it loads from its host, libraries aside."""
    inline, loaded = [], []
    for script in tree.tags("script"):
        if source := script.attrs.sget("src"):
            url = urls.resolve(place.base, source, place.encoding)
            if url and urls.server_of(url) == urls.server_of(place.url) and not script_links.is_library(url):
                loaded.append(url)
        # It describes the page for search engines, and leads nowhere that the page's links do not.
        elif script.attrs.sget("type") != "application/ld+json":
            inline.append(script.text())
    return "\n".join(inline), loaded
