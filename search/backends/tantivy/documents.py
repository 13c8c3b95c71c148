"""The fields of the index in Tantivy's terms."""

import tantivy

from search.backends.document import Document
from search.backends.plans import fields

FORMAT = fields.FORMAT
TOKENIZER = "words"
# Tantivy multiplies a score by log2(2 + a field), which cannot be under 1. So all scores come out this many times over.
PRIOR_SCALE = 2

# Tantivy's BM25 cannot be changed, so every page gets the same filler.
_FILLERS = {name: " Z" * tokens for name, tokens in fields.PADDING.items()}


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
    for name in fields.OF_WORDS:
        builder.add_text_field(name, tokenizer_name=TOKENIZER)
    for name in fields.EXTRAS:
        builder.add_text_field(name, tokenizer_name=TOKENIZER, index_option="freq")
    builder.add_bytes_field("fingerprint", stored=True, indexed=False)
    return builder.build()


SCHEMA = _schema()


def tokenizer() -> tantivy.TextAnalyzer:
    """It splits what `analysis.spaced` gives, just as `analysis.split` does for a query, but much faster."""
    return tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()).build()


def to_tantivy(document: Document) -> tantivy.Document:
    held, indexed = fields.of(document), tantivy.Document()
    for name, number in held.numbers.items():
        indexed.add_integer(name, number)
    for name, values in held.keywords.items():
        for value in values:
            indexed.add_text(name, value)
    for name, text in held.texts.items():
        indexed.add_text(name, text + _FILLERS.get(name, ""))
    indexed.add_float("prior", 2 ** (PRIOR_SCALE * document.prior()) - 2)
    indexed.add_bytes("fingerprint", held.fingerprint)
    return indexed
