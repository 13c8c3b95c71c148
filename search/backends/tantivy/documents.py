"""The fields of the index, and what each holds of a page."""

import re
from functools import lru_cache

import tantivy

from crawls.web import urls
from search.backends import fingerprints
from search.backends.document import Document, is_folder_listing, type_of
from search.query import analysis

# Raise it when the schema or the analysis changes: older indexes are then rebuilt.
FORMAT = 3
TOKENIZER = "words"
# In these fields each line stands between two markers, so that a query can ask for a whole heading.
FIELDS_OF_NAMES = ("headline", "names", "home_of", "headings")
LINE_START = "B"
LINE_END = "E"
# Tantivy multiplies a score by log2(2 + a field), which cannot be under 1. So all scores come out this many times over.
PRIOR_SCALE = 2

# The word that opens a block, after any numbering, is often what the block defines.
_LEAD = re.compile(f"\n[0-9. ]*([^\\s{analysis.SINGLES}]{{1,60}})")
# Tantivy's BM25 has a fixed, steep penalty for length, which buries long reference pages. Adding the
# same filler to every page has the effect of a lower `b`.
_PADDING = {"content": " Z" * 3000, "leads": " Z" * 700, "headings": " Z" * 100}
_LINE_BREAK = re.compile(f"(?: {analysis.GAP} )?\\W*\\n")


def _schema() -> tantivy.Schema:
    """A field must be `fast` to be counted, sorted by or compared with a range."""
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("id", indexed=True, fast=True)
    builder.add_integer_field("site", indexed=True, fast=True)
    builder.add_integer_field("day", indexed=False, fast=True)
    builder.add_integer_field("listing", indexed=True)
    builder.add_float_field("prior", indexed=False, fast=True)
    # These hold whole values.
    builder.add_text_field("language", fast=True, tokenizer_name="raw", index_option="basic")
    builder.add_text_field("type", fast=True, tokenizer_name="raw", index_option="basic")
    builder.add_text_field("host", fast=False, tokenizer_name="raw", index_option="basic")
    # These hold words.
    for name in ("title", "headline", "names", "home_of", "headings", "leads", "content", "menus", "url"):
        builder.add_text_field(name, tokenizer_name=TOKENIZER)
    # These hold the parts of words, and symbols: those of the article, and those of the rest of the page.
    builder.add_text_field("extras", tokenizer_name=TOKENIZER, index_option="freq")
    builder.add_text_field("menu_extras", tokenizer_name=TOKENIZER, index_option="freq")
    builder.add_bytes_field("fingerprint", stored=True, indexed=False)
    return builder.build()


SCHEMA = _schema()


def tokenizer() -> tantivy.TextAnalyzer:
    """It splits what `analysis.spaced` gives, just as `analysis.split` does for a query, but much faster."""
    return tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()).build()


def to_tantivy(document: Document) -> tantivy.Document:
    indexed = tantivy.Document()
    indexed.add_integer("id", document.pk)
    indexed.add_integer("site", document.site)
    # 0 is before the first day that there is.
    indexed.add_integer("day", document.published.toordinal() if document.published else 0)
    if document.language:
        indexed.add_text("language", document.language)
    indexed.add_text("type", type_of(document.media_type))
    for host in document.hosts():
        indexed.add_text("host", host)
    indexed.add_integer("listing", int(document.listing or is_folder_listing(document.title)))
    indexed.add_float("prior", 2 ** (PRIOR_SCALE * document.prior()) - 2)
    texts = _texts(document)
    menu_words, menu_extras = _analysed_menus(texts.pop("menus"))
    indexed.add_text("menus", menu_words)
    for name, text in texts.items():
        words = _as_names(text) if name in FIELDS_OF_NAMES else analysis.spaced(text)
        indexed.add_text(name, words + analysis.closed_up(text) + _PADDING.get(name, ""))
    own_halves, other_halves = document.words_run_together()
    own_extras = analysis.extras(f"{texts['headline']}\n{texts['content']}")
    other_extras = f"{analysis.extras(document.title)} {menu_extras}"
    indexed.add_text("extras", f"{own_extras} {analysis.spaced(own_halves)}")
    indexed.add_text("menu_extras", f"{other_extras} {analysis.spaced(other_halves)}")
    indexed.add_bytes("fingerprint", b"" if document.listing else fingerprints.of(document.headline, document.article))
    return indexed


@lru_cache(maxsize=16)
def _analysed_menus(menus: str) -> tuple[str, str]:
    """Their words and their extras. A site's pages share a few menus, which may be longer than any of its articles."""
    return analysis.spaced(menus) + analysis.closed_up(menus) + _PADDING.get("menus", ""), analysis.extras(menus)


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
