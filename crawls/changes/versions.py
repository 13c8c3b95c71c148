"""A whole page or record in one compressed value, as a change keeps it."""

import json
import zlib
from collections.abc import Collection
from datetime import date
from typing import Any, TypeVar

from django.db.models import BinaryField, Model

from crawls.models import Page, Record

Row = TypeVar("Row", Page, Record)

# What lets a crawl do without a page that has not changed. A version that is put back must be read anew.
FOR_REUSE = ("etag", "last_modified", "reading_key", "memo")


def pack(row: Model, without: Collection[str] = ()) -> bytes:
    values: dict[str, Any] = {
        field.attname: field.value_to_string(row) if isinstance(field, BinaryField) else getattr(row, field.attname)
        for field in row._meta.fields
        if field.name not in without
    }
    return zlib.compress(json.dumps(values, ensure_ascii=False, default=_in_iso_form).encode(), 3)


def unpack(model: type[Row], content: bytes | memoryview) -> Row:
    """Fields that the version lacks get their defaults, and those that the model no longer has are ignored."""
    values = json.loads(zlib.decompress(content))
    known = [field for field in model._meta.fields if field.attname in values]
    return model(**{field.attname: field.to_python(values[field.attname]) for field in known})


def _in_iso_form(value: date) -> str:
    return value.isoformat()
