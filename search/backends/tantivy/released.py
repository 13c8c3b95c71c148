"""A call of version 1 whose arguments have changed. Only the table of moved names leads here."""

from typing import Any

import tantivy

from search.backends.document import COLUMNS, Document
from search.backends.tantivy.documents import to_tantivy


def document(row: dict[str, Any]) -> tantivy.Document:
    return to_tantivy(Document(**{name: row[name] for name in COLUMNS}))
