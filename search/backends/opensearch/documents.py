"""The fields of the index in OpenSearch's terms. Text is split here, so the cluster needs no plug-in."""

from typing import Any

from search.backends.document import Document
from search.backends.plans import fields
from search.query import analysis

# Every page has it in every field, so that a field's average length is over all pages, as in the embedded index.
_FILLER = "Z"
# Lucene refuses a page that has a token of over 32,766 bytes.
_LONGEST_TOKEN = 8000
_LONGEST_COMPLETION = 40
# The most results that can be paged through, and the most ids in one query.
_MOST_PAGES = 100_000_000
# BM25 without its factor of rarity, so no shard's own statistics can skew a score.
_SIMILARITY = """
double average = (double) field.sumTotalTermFreq / field.docCount - 1 + PADDING;
double length = doc.length - 1 + PADDING;
return query.boost * 2.2 * doc.freq / (doc.freq + 0.3 + 0.9 * length / Math.max(average, 0.001));
"""


def definition(shards: int) -> dict[str, Any]:
    paddings = {name: fields.PADDING.get(name, 0) for name in (*fields.OF_WORDS, *fields.EXTRAS)}
    similarities = {
        f"padded_{tokens}": {"type": "scripted", "script": {"source": _SIMILARITY.replace("PADDING", str(tokens))}}
        for tokens in paddings.values()
    }
    texts = {
        name: {
            "type": "text",
            "analyzer": "words",
            "similarity": f"padded_{tokens}",
            "index_options": "freqs" if name in fields.EXTRAS else "positions",
        }
        for name, tokens in paddings.items()
    }
    others = {
        **dict.fromkeys(["id", "site", "day", "listing"], {"type": "long"}),
        **dict.fromkeys(["language", "type", "host"], {"type": "keyword"}),
        # `words` is for completing one, since OpenSearch cannot list a text field's words.
        **dict.fromkeys(["fingerprint", "words"], {"type": "keyword", "index": False}),
        "prior": {"type": "float", "index": False},
    }
    settings = {
        "number_of_shards": shards,
        "auto_expand_replicas": "0-1",
        # The writer asks for that at each commit.
        "refresh_interval": -1,
        # For so long, a late write cannot bring a deleted page back.
        "gc_deletes": "1h",
        "max_result_window": _MOST_PAGES,
        "max_terms_count": _MOST_PAGES,
        "similarity": similarities,
        "analysis": {
            "tokenizer": {"spaces": {"type": "whitespace", "max_token_length": _LONGEST_TOKEN}},
            "analyzer": {"words": {"tokenizer": "spaces"}},
        },
    }
    # The database has the pages, so the cluster keeps no copy of their text.
    mappings = {"dynamic": "strict", "_source": {"enabled": False}, "properties": texts | others}
    return {"settings": settings, "mappings": mappings}


def to_opensearch(document: Document) -> dict[str, Any]:
    held = fields.of(document)
    tokens = {name: analysis.split(text) for name, text in held.texts.items()}
    words = {*tokens["title"], *tokens["content"]}
    return {
        **held.numbers,
        **held.keywords,
        **{name: " ".join([*each, _FILLER]) for name, each in tokens.items()},
        "words": [word for word in words if 1 < len(word) <= _LONGEST_COMPLETION and not word.isupper()],
        "prior": document.prior(),
        "fingerprint": held.fingerprint.hex(),
    }
