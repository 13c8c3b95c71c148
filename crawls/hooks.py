"""The operator's own functions, named by WEBCRAWL_HOOKS. docs/scrapy.md has their signatures."""

import json
import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.utils.module_loading import import_string

from crawls.web import urls
from crawls.web.links import Link
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.reasons import Reason
from crawls.web.trail import Kind
from crawls.web.types import Reading
from crawls.web.why import Why

log = logging.getLogger(__name__)

STAGES = ("link", "request", "response", "record", "failure")


def load() -> dict[str, list[Callable[..., Any]]]:
    found: dict[str, list[Callable[..., Any]]] = {}
    for entry in settings.WEBCRAWL_HOOKS:
        stage, _, path = entry.partition("=")
        if stage not in STAGES:
            raise ImproperlyConfigured(
                f"WEBCRAWL_HOOKS: write “{entry}” as STAGE=module.function, with one of {STAGES}."
            )
        try:
            found.setdefault(stage, []).append(import_string(path))
        except ImportError as error:
            raise ImproperlyConfigured(f"WEBCRAWL_HOOKS: {error}. Is its folder on PYTHONPATH?") from None
    return found


class Hooks:
    """A hook that raises fails its visit alone."""

    def __init__(self) -> None:
        self._functions = load()

    def through(self, stage: str, value: Any, *context: Any) -> Any:
        """The value as the stage's hooks leave it; None if one drops it."""
        for function in self._functions.get(stage, ()):
            try:
                value = function(value, *context)
            except Exception as error:
                log.exception("A %s hook failed", stage)
                name = getattr(function, "__name__", stage)
                raise NoPage(Outcome.ERROR, Why.HOOK_RAISED(name=name, error=repr(error)[:200])) from error
            if value is None:
                break
        return value

    def keeping(self, stage: str, value: Any) -> Any:
        """As `through`, but raises NoPage if a hook drops the value."""
        if (kept := self.through(stage, value)) is None:
            raise NoPage(Outcome.EXCLUDED, Why.HOOK_DROPPED(stage=stage))
        return kept

    def failed(self, url: str, outcome: str, reason: str) -> None:
        for function in self._functions.get("failure", ()):
            try:
                function(url, outcome, reason.english if isinstance(reason, Reason) else reason)
            except Exception:
                log.exception("A failure hook failed")

    def amend(self, reading: Reading, url: str, judge: Callable[[str], Link]) -> Reading:
        """The reading as the link and record hooks leave it."""
        if "link" in self._functions:
            reading = replace(reading, links=[self._link(link, url, judge) for link in reading.links])
        if "record" in self._functions and reading.records:
            kept = []
            for record in reading.records:
                values = self.through("record", dict(record.values), record.kind, url)
                if values is not None:
                    kept.append(record._replace(values=_as_json(values)))
            reading = replace(reading, records=kept)
        return reading

    def _link(self, link: Link, page: str, judge: Callable[[str], Link]) -> Link:
        written = link.url if link.outcome or link.kind == Kind.PICTURE else self.through("link", link.url, page)
        if written == link.url:
            return link
        if written and (url := urls.resolve(page, written)):
            return judge(url)._replace(via=link.via)
        return Link(link.key, link.url, Outcome.EXCLUDED, Why.HOOK_DROPPED(stage="link"))


def _as_json(values: dict[str, Any]) -> Any:
    """Whatever a hook made, in a form that the batch's transaction can store."""
    filled = {name: value for name, value in values.items() if value is not None}
    return json.loads(json.dumps(filled, default=str, allow_nan=False))
