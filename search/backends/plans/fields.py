"""The fields of the index, and what each holds of a page."""

import re
from functools import lru_cache
from typing import NamedTuple

from crawls.web import urls
from search.backends import fingerprints
from search.backends.document import Document, is_folder_listing, type_of
from search.query import analysis

# Raise it when the fields or the analysis change: older indexes are then rebuilt.
FORMAT = 3
OF_WORDS = ("title", "headline", "names", "home_of", "headings", "leads", "content", "menus", "url")
# These hold the parts of words, and symbols: those of the article, and those of the rest. They have no positions.
EXTRAS = ("extras", "menu_extras")
# Where a word with no operator is looked for.
SEARCHED: tuple[str, ...] = ("title", "content", "menus")
# In these fields each line stands between two markers, so that a query can ask for a whole heading.
FIELDS_OF_NAMES = ("headline", "names", "home_of", "headings")
LINE_START = "B"
LINE_END = "E"
# BM25's steep penalty for length buries long reference pages. So these fields count as this many tokens longer.
PADDING = {"content": 3000, "leads": 700, "headings": 100}

# The word that opens a block, after any numbering, is often what the block defines.
_LEAD = re.compile(f"\n[0-9. ]*([^\\s{analysis.SINGLES}]{{1,60}})")
_LINE_BREAK = re.compile(f"(?: {analysis.GAP} )?\\W*\\n")


class Fields(NamedTuple):
    numbers: dict[str, int]
    # Whole values.
    keywords: dict[str, list[str]]
    # Still to be split, as `analysis.split` does.
    texts: dict[str, str]
    fingerprint: bytes


def of(document: Document) -> Fields:
    numbers = {
        "id": document.pk,
        "site": document.site,
        # 0 is before the first day that there is.
        "day": document.published.toordinal() if document.published else 0,
        "listing": int(document.listing or is_folder_listing(document.title)),
    }
    keywords = {
        "language": [document.language] if document.language else [],
        "type": [type_of(document.media_type)],
        "host": list(document.hosts()),
    }
    plain = _texts(document)
    menu_words, menu_extras = _analysed_menus(plain.pop("menus"))
    texts = {"menus": menu_words}
    for name, text in plain.items():
        words = _as_names(text) if name in FIELDS_OF_NAMES else analysis.spaced(text)
        texts[name] = words + analysis.closed_up(text)
    own_halves, other_halves = document.words_run_together()
    own_extras = analysis.extras(f"{plain['headline']}\n{plain['content']}")
    texts["extras"] = f"{own_extras} {analysis.spaced(own_halves)}"
    texts["menu_extras"] = f"{analysis.extras(document.title)} {menu_extras} {analysis.spaced(other_halves)}"
    fingerprint = b"" if document.listing else fingerprints.of(document.headline, document.article)
    return Fields(numbers, keywords, texts, fingerprint)


@lru_cache(maxsize=16)
def _analysed_menus(menus: str) -> tuple[str, str]:
    """Their words and their extras. A site's pages share a few menus, which may be longer than any of its articles."""
    return analysis.spaced(menus) + analysis.closed_up(menus), analysis.extras(menus)


def _as_names(text: str) -> str:
    if not text:
        return ""
    lines = _LINE_BREAK.sub(f" {LINE_END} {LINE_START} ", analysis.spaced(text) + "\n")
    return f"{LINE_START} {lines.removesuffix(f'{LINE_START} ')} {' '.join(analysis.joined_words(text))} "


def _texts(document: Document) -> dict[str, str]:
    content, menus = document.content_and_menus()
    headline = document.headline or document.title
    title = document.title if headline in document.title else f"{headline}\n{document.title}"
    return {
        # The operator title: looks here, and a reader takes the headline for the title.
        "title": "" if document.is_untitled() else title,
        "headline": headline,
        "names": document.other_names(),
        "home_of": document.home_of(),
        "headings": "\n".join(document.section_names()),
        "content": content,
        "menus": menus,
        "url": urls.readable(document.url),
        "leads": "\n".join(_LEAD.findall("\n" + content)),
    }
