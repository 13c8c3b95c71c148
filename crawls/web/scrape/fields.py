"""Taking fields from a page or a JSON answer. This runs in the child processes."""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlencode

from w3lib.encoding import html_to_unicode

from crawls.web import urls
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.scrape import rules, values
from crawls.web.scrape.rules import Field
from crawls.web.types import Lookup, Reading, Source
from crawls.web.why import Why

PLACEHOLDER = re.compile(r"\{(\w+)\}")


class Document:
    def __init__(self, source: Source) -> None:
        # Only sites with rules need it, and it is slow to load.
        from parsel import Selector

        self.encoding, self.text = html_to_unicode(source.content_type, source.body, url=source.url)
        self.is_json = "json" in source.content_type.lower()
        self.root = Selector(text=self.text or "<html/>", type="html")
        self.base = urls.resolve(source.url, self.root.css("base::attr(href)").get(""), self.encoding) or source.url

    @cached_property
    def data(self) -> list[Any]:
        """The body if it is JSON, in a JSONP call or not; else the page's JSON-LD."""
        found: list[Any] = []
        with suppress(ValueError):
            return [json.loads(re.sub(r"(?s)^\s*[\w$.]+\((.*)\)[;\s]*$", r"\1", self.text), strict=False)]
        for script in self.root.css('script[type="application/ld+json"]::text').getall():
            with suppress(ValueError):
                found.append(block := json.loads(script, strict=False))
                found += (
                    block if isinstance(block, list) else block.get("@graph", []) if isinstance(block, dict) else []
                )
        return found

    def select(self, selector: str, inside: Any = None) -> Any:
        inside = self.root if inside is None else inside
        return inside.xpath(selector) if rules.is_xpath(selector) else inside.css(selector)

    def rows(self, each: str, fields: Iterable[Field]) -> list[Any]:
        """Elements; or if the fields read JSON, lists of one JSON value."""
        own = [field for field in fields if not field.url]
        if own and all(field.json for field in own):
            return [[row] for row in _search(each, self.data)]
        return list(self.select(each))

    def take(self, fields: Iterable[Field], row: Any = None) -> tuple[dict[str, Any], dict[str, str]]:
        """The values that were found, and why some could not be read."""
        found, problems = {}, {}
        for field in fields:
            try:
                if taken := [self._typed(field, raw) for raw in self._raw(field, row)[: None if field.many else 1]]:
                    found[field.name] = taken if field.many else taken[0]
            except ValueError as error:
                problem = str(error)
                problems[field.name] = problem if len(problem) <= 300 else problem[:300]
        return found, problems

    def _raw(self, field: Field, row: Any) -> list[str]:
        inside = self.root if row is None else row
        if field.json:
            matches = _search(field.json, row if isinstance(row, list) else self.data)
            texts = [each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in matches]
        elif field.css or field.xpath:
            nodes = inside.css(field.css) if field.css else inside.xpath(field.xpath)
            seen = "descendant::text()[not(parent::script or parent::style)]"
            texts = [
                "".join(n.xpath(seen).getall()) or n.root.text or "" if hasattr(n.root, "tag") else n.get()
                for n in nodes
            ]
        else:
            texts = [self.text if row is None else row.get()]
        if field.regex:
            import regex

            hits = (hit for text in texts for hit in regex.finditer(field.regex, text))
            texts = [next(filter(None, hit.groups()), "") if hit.groups() else hit[0] for hit in hits]
        # JSON can hold half a character, or a NUL, which no database takes.
        return [text.strip().replace("\0", "").encode(errors="replace").decode() for text in texts if text.strip()]

    def _typed(self, field: Field, raw: str) -> Any:
        if field.type == "url":
            if url := urls.resolve(self.base, raw, self.encoding):
                return url
            raise ValueError(Why.NOT_A_WEB_ADDRESS(written=raw[:60]))
        return values.number(raw) if field.type == "number" else values.day(raw) if field.type == "date" else raw

    def lookup(self, field: Field, rule: int, known: dict[str, Any]) -> Lookup:
        """The second request for a field. Raises ValueError if it cannot be made."""

        def fill(template: Any, escape: Callable[[str], str] = str) -> Any:
            if isinstance(template, dict):
                return {key: fill(value) for key, value in template.items()}
            if isinstance(template, list):
                return [fill(value) for value in template]
            if not isinstance(template, str):
                return template
            if empty := [name for name in PLACEHOLDER.findall(template) if name not in known]:
                raise ValueError(Why.REQUEST_NEEDS_FIELD(field=empty[0]))
            if whole := PLACEHOLDER.fullmatch(template):
                return known[whole[1]]
            # At the very start, a value is the address itself.
            return PLACEHOLDER.sub(lambda m: (escape if m.start() else str)(str(known[m[1]])), template)

        url = urls.resolve(self.base, str(fill(field.url, lambda value: quote(value, safe=""))), self.encoding)
        if url is None or len(url) > 8000:
            raise ValueError(Why.REQUEST_HAS_BAD_ADDRESS())
        body = kind = ""
        if field.form is not None:
            body, kind = urlencode(fill(field.form), doseq=True), "application/x-www-form-urlencoded"
        elif field.data is not None:
            body, kind = json.dumps(fill(field.data)), "application/json"
        return Lookup(url, field.method or ("POST" if kind else "GET"), body, kind, rule, (field.name,))


def _search(expression: str, documents: list[Any]) -> list[Any]:
    import jmespath

    for document in documents:
        if (found := jmespath.search(expression, document)) not in (None, []):
            return [each for each in (found if isinstance(found, list) else [found]) if each is not None]
    return []


def answer(source: Source, fields: list[Field]) -> Reading:
    """Read the answer to a second request."""
    document = Document(source)
    if all(field.json for field in fields) and not document.data:
        raise NoPage(Outcome.ERROR, Why.ANSWER_NOT_JSON())
    found, problems = document.take(fields)
    problems = {field.name: Why.ANSWER_LACKS_IT() for field in fields if field.name not in found} | problems
    return Reading(Outcome.READ, Why.FILLS_FIELDS(), answers={"values": found, "problems": problems})
