"""What the index holds of a page."""

import re
from typing import Any

import tantivy

from crawls.web import urls
from crawls.web.file_types import DOCX, PDF, PPTX, XLSX
from crawls.web.read.text import split_menus
from search.query import analysis
from search.query.folding import fold

# Raise it when the schema or the analysis changes: older indexes are then rebuilt.
FORMAT = 1
TOKENIZER = "words"
COLUMNS = ("pk", "site", "url", "title", "headings", "menus", "puredata", "language", "media_type", "published")
TYPES = {"text/html": "html", "text/plain": "text", PDF: "pdf", DOCX: "docx", XLSX: "xlsx", PPTX: "pptx"}

# The word that opens a block, after any numbering, is often what the block defines.
_LEAD = re.compile(f"\n[0-9. ]*([^\\s{analysis.SINGLES}]{{1,60}})")
# Tantivy's BM25 has a fixed, steep penalty for length, which buries long reference pages. Adding the
# same filler to every page has the effect of a lower `b`.
_PADDING = {"content": " Z" * 3000, "leads": " Z" * 700}


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in ("id", "site", "day"):
        builder.add_integer_field(name, indexed=name != "day", fast=True)
    for name in ("language", "type", "host"):
        builder.add_text_field(name, fast=name != "host", tokenizer_name="raw", index_option="basic")
    for name in ("title", "headings", "leads", "content", "menus", "url"):
        builder.add_text_field(name, tokenizer_name=TOKENIZER)
    builder.add_text_field("extras", tokenizer_name=TOKENIZER, index_option="freq")
    return builder.build()


SCHEMA = _schema()


def document(row: dict[str, Any]) -> tantivy.Document:
    content, menus = split_menus(row["puredata"], row["menus"])
    address = urls.readable(row["url"])
    doc = tantivy.Document()
    doc.add_integer("id", row["pk"])
    doc.add_integer("site", row["site"])
    doc.add_integer("day", row["published"].toordinal() if row["published"] else 0)
    if row["language"]:
        doc.add_text("language", row["language"])
    doc.add_text("type", TYPES.get(row["media_type"], "html"))
    for host in _hosts(row["url"]) | _hosts(address):
        doc.add_text("host", host)
    texts = {"title": row["title"], "headings": row["headings"], "content": content, "menus": menus, "url": address}
    for name, text in (texts | {"leads": "\n".join(_LEAD.findall("\n" + content))}).items():
        doc.add_text(name, analysis.spaced(text) + _PADDING.get(name, ""))
    doc.add_text("extras", analysis.extras(f"{row['title']}\n{row['puredata']}"))
    return doc


def _hosts(url: str) -> set[str]:
    """All that `site:` may name: the host with and without its port, and the domains above it."""
    name, port = urls.host_and_port(url)
    labels = fold(name).split(".")
    return {".".join(labels[start:]) + end for start in range(len(labels)) for end in ("", f":{port}")}
