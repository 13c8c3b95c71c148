"""Taking fields from a page or a JSON answer."""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlencode

from crawls.web import urls
from crawls.web.markup import decoding
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.scrape import rules, values
from crawls.web.scrape.rules import Field
from crawls.web.trail import Answers, Lookup
from crawls.web.types import Reading, Source
from crawls.web.why import Why

PLACEHOLDER = re.compile(r"\{(\w+)\}")

_JSONP_CALL = re.compile(r"(?s)^\s*[\w$.]+\((.*)\)[;\s]*$")
_VISIBLE_TEXT = "descendant::text()[not(parent::script or parent::style)]"
_OFF_THE_LINE = "(descendant::sup | descendant::sub)/descendant-or-self::*"
_CENTS = re.compile(r"\s*[.,]?(\d\d)\s*")
_ENDS_IN_WHOLE_NUMBER = re.compile(r"(?<![.\d])\d+([.,]?\s*)$")
_LONGEST_PROBLEM = 300
_LONGEST_LOOKUP_URL = 8000


class Scraper:
    """Runs selectors over one source.

    They need a tree of lxml's, because lexbor has no XPath and no ::text. It is built only when the first one runs.
    """

    def __init__(self, source: Source) -> None:
        self._source = source
        self.url = source.url
        self.is_json = "json" in source.content_type.lower()

    @cached_property
    def _decoded(self) -> tuple[str, str]:
        return decoding.decode(self._source.content_type, self._source.body, self.url)

    @property
    def encoding(self) -> str:
        return self._decoded[0]

    @property
    def text(self) -> str:
        return self._decoded[1]

    @cached_property
    def root(self) -> Any:
        # Only sites with rules need it, and it is slow to load.
        from parsel import Selector

        return Selector(text=self.text or "<html/>", type="html")

    @cached_property
    def base(self) -> str:
        return urls.resolve(self.url, self.root.css("base::attr(href)").get(""), self.encoding) or self.url

    @cached_property
    def data(self) -> list[Any]:
        """The body if it is JSON, in a JSONP call or not; else the page's JSON-LD."""
        with suppress(ValueError):
            return [json.loads(_JSONP_CALL.sub(r"\1", self.text), strict=False)]
        found: list[Any] = []
        for script in self.root.css('script[type="application/ld+json"]::text').getall():
            try:
                block = json.loads(script, strict=False)
            except ValueError:
                continue
            found.append(block)
            if isinstance(block, list):
                found += block
            elif isinstance(block, dict):
                found += block.get("@graph", [])
        return found

    def select(self, selector: str, inside: Any = None) -> Any:
        inside = self.root if inside is None else inside
        return inside.xpath(selector) if rules.is_xpath(selector) else inside.css(selector)

    def rows(self, each: str, fields: Iterable[Field]) -> list[Any]:
        """Elements; or if the fields read JSON, lists of one JSON value."""
        own = [field for field in fields if not field.url]
        if own and all(field.json for field in own):
            return [[row] for row in _search_json(each, self.data)]
        return list(self.select(each))

    def take(self, fields: Iterable[Field], row: Any = None) -> tuple[dict[str, Any], dict[str, str]]:
        """The values that were found, and why some could not be read."""
        found: dict[str, Any] = {}
        problems = {}
        for field in fields:
            try:
                texts = self._texts(field, row)
                if texts and field.many:
                    found[field.name] = [self._typed(field, each) for each in texts]
                elif texts:
                    found[field.name] = self._typed(field, texts[0])
            except ValueError as error:
                problem = str(error)
                # Only a library's message can be that long, and cutting a reason would lose its code.
                problems[field.name] = problem[:_LONGEST_PROBLEM] if len(problem) > _LONGEST_PROBLEM else problem
        return found, problems

    def _texts(self, field: Field, row: Any) -> list[str]:
        if field.json:
            matches = _search_json(field.json, row if isinstance(row, list) else self.data)
            texts = [each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in matches]
        elif field.css or field.xpath:
            inside = self.root if row is None else row
            nodes = inside.css(field.css) if field.css else inside.xpath(field.xpath)
            read = _number_text_of if field.type == "number" and not field.regex else _text_of
            texts = [read(node) for node in nodes]
        else:
            texts = [self.text if row is None else row.get()]
        if field.regex:
            texts = _search_texts(field.regex, texts)
        # JSON can hold half a character, or a NUL, which no database takes.
        return [text.strip().replace("\0", "").encode(errors="replace").decode() for text in texts if text.strip()]

    def _typed(self, field: Field, raw: str) -> Any:
        if field.type == "number":
            return values.number(raw)
        if field.type == "date":
            return values.day(raw)
        if field.type != "url":
            return raw
        if url := urls.resolve(self.base, raw, self.encoding):
            return url
        raise ValueError(Why.NOT_A_WEB_ADDRESS(written=raw[:60]))

    def lookup(self, field: Field, rule: int, known: dict[str, Any]) -> Lookup:
        """The second request for a field. Raises ValueError if it cannot be made."""
        written = _filled(field.url, known, escape=lambda value: quote(value, safe=""))
        url = urls.resolve(self.base, str(written), self.encoding)
        if url is None or len(url) > _LONGEST_LOOKUP_URL:
            raise ValueError(Why.REQUEST_HAS_BAD_ADDRESS())
        body = content_type = ""
        if field.form is not None:
            body = urlencode(_filled(field.form, known), doseq=True)
            content_type = "application/x-www-form-urlencoded"
        elif field.data is not None:
            body = json.dumps(_filled(field.data, known))
            content_type = "application/json"
        method = field.method or ("POST" if content_type else "GET")
        return Lookup(url, method, body, content_type, rule, (field.name,))


def answer(source: Source, fields: list[Field]) -> Reading:
    """Read the answer to a second request. Raises NoPage."""
    scraper = Scraper(source)
    if all(field.json for field in fields) and not scraper.data:
        raise NoPage(Outcome.ERROR, Why.ANSWER_NOT_JSON())
    found, problems = scraper.take(fields)
    missing: dict[str, str] = {field.name: Why.ANSWER_LACKS_IT() for field in fields if field.name not in found}
    return Reading(Outcome.READ, Why.FILLS_FIELDS(), answers=Answers(values=found, problems=missing | problems))


def _text_of(node: Any) -> str:
    is_element = hasattr(node.root, "tag")
    if not is_element:
        return str(node.get())
    # A script has no visible text, but a rule that selects one wants what is in it.
    return "".join(node.xpath(_VISIBLE_TEXT).getall()) or node.root.text or ""


def _number_text_of(node: Any) -> str:
    """Raised or lowered digits are never more digits of the number before them. Two of them are its cents."""
    if not hasattr(node.root, "tag") or not node.xpath(_OFF_THE_LINE):
        return _text_of(node)
    off_the_line = set(node.root.xpath(_OFF_THE_LINE))
    text = ""
    for piece in node.root.xpath(_VISIBLE_TEXT, smart_strings=True):
        if piece.is_tail or piece.getparent() not in off_the_line:
            text += piece
        elif (cents := _CENTS.fullmatch(piece)) and (whole := _ENDS_IN_WHOLE_NUMBER.search(text[-50:])):
            text = f"{text.removesuffix(whole[1])}.{cents[1]}"
        else:
            text += f"({piece})" if text[-1:].isdigit() else piece
    return text


def _search_texts(pattern: str, texts: list[str]) -> list[str]:
    """Of each match, the first group that has text, or all of it if the pattern has no groups."""
    # Only some rules need it, and every child would have to load it.
    import regex

    matches = (match for text in texts for match in regex.finditer(pattern, text))
    return [next(filter(None, match.groups()), "") if match.groups() else match[0] for match in matches]


def _search_json(expression: str, documents: list[Any]) -> list[Any]:
    """The matches in the first document that has any."""
    # Only some rules need it, and every child would have to load it.
    import jmespath

    for document in documents:
        found = jmespath.search(expression, document)
        if found not in (None, []):
            matches = found if isinstance(found, list) else [found]
            return [each for each in matches if each is not None]
    return []


def _filled(template: Any, known: dict[str, Any], escape: Callable[[str], str] = str) -> Any:
    """With each {name} replaced by that field's value. Raises ValueError if one has none."""
    if isinstance(template, dict):
        return {key: _filled(value, known) for key, value in template.items()}
    if isinstance(template, list):
        return [_filled(value, known) for value in template]
    if not isinstance(template, str):
        return template
    for name in PLACEHOLDER.findall(template):
        if name not in known:
            raise ValueError(Why.REQUEST_NEEDS_FIELD(field=name))
    if whole := PLACEHOLDER.fullmatch(template):
        return known[whole[1]]

    def value_for(placeholder: re.Match[str]) -> str:
        value = str(known[placeholder[1]])
        # At the very start, a value is the address itself.
        return escape(value) if placeholder.start() else value

    return PLACEHOLDER.sub(value_for, template)
