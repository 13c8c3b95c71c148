"""Storing a reason: its English text in one column, for SQL users, and its code and arguments in the next."""

import json
from functools import lru_cache
from typing import Any, TypeGuard

from django.db import models
from django.db.models.query_utils import DeferredAttribute

from crawls.web import reasons
from crawls.web.reasons import Reason


class _Code(DeferredAttribute):
    """The code has no value of its own. It is read from the reason, and given back to it when a row is loaded."""

    field: "ReasonCodeField"

    def __get__(self, instance: Any, cls: Any = None) -> Any:
        if instance is None:
            return self
        return _code_of(getattr(instance, self.field.of))

    def __set__(self, instance: models.Model, code: str | None) -> None:
        loaded = instance.__dict__
        # Django takes a field that is missing here for a deferred one, and would not save it.
        loaded[self.field.attname] = None
        if text := loaded.get(self.field.of):
            loaded[self.field.of] = _with_code(text, code)


class ReasonCodeField(models.TextField):
    """Makes the field named by `of` give a `Reason`, or a dictionary of them. Declare it after that field."""

    descriptor_class = _Code

    def __init__(self, of: str) -> None:
        self.of = of
        super().__init__(null=True, editable=False)

    def deconstruct(self) -> Any:
        name, path, args, _kwargs = super().deconstruct()
        return name, path, args, {"of": self.of}


def reason_columns(field: str, reason: str) -> dict[str, str | None]:
    """Both columns, for `QuerySet.update`, which passes the model by."""
    return {field: reason, f"{field}_code": _code_of(reason)}


def _code_of(value: str | dict[str, str]) -> str | None:
    if isinstance(value, dict):
        codes = {name: reasons.dump_code(each) for name, each in value.items() if _has_code(each)}
        return json.dumps(codes) if codes else None
    return value.code_as_json if _has_code(value) else None


def _has_code(reason: str) -> TypeGuard[Reason]:
    return bool(reason) and isinstance(reason, Reason) and reason.code != reasons.UNCODED


def _with_code(value: str | dict[str, str], code: str | None) -> Reason | dict[str, Reason]:
    if isinstance(value, dict):
        codes = json.loads(code or "{}")
        return {name: _as_reason(each, codes.get(name)) for name, each in value.items()}
    return _as_reason(value, _parsed(code) if code else None)


def _as_reason(text: str, code: dict[str, Any] | None) -> Reason:
    return text if isinstance(text, Reason) else reasons.load_code(code, text)


# Thousands of a crawl's visits have one and the same reason.
_parsed = lru_cache(maxsize=256)(json.loads)
