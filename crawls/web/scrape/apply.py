"""Reading a page under a site's rules: which links to follow, what they carry, and its records."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from crawls.web import links, urls
from crawls.web.links import Link, LinkPolicy, Via
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.read import documents, extract, text
from crawls.web.scrape import record_keys, rules
from crawls.web.scrape.fields import Document
from crawls.web.scrape.rules import Rule
from crawls.web.types import Found, Lookup, Reading, Source
from crawls.web.why import Why

MAX_RECORDS = 20_000

# A value, and how many links away the page that gave it is.
Carried = dict[str, list[Any]]


def read(source: Source, policy: LinkPolicy, all_rules: Sequence[Rule], trail: dict[str, Any]) -> Reading:
    if documents.is_one(source.body[:1024]):
        return extract.read(source, policy)
    document = Document(source)
    reading = Reading(Outcome.READ, Why.IS_JSON()) if document.is_json else extract.read(source, policy)
    if document.is_json:
        extract.check_miss(source, document.text)
    number = trail["rule"] if "rule" in trail else rules.for_url(all_rules, source.url)
    rule = Rule() if number is None else all_rules[number]
    if reading.outcome in (Outcome.SITEMAP, Outcome.REDIRECTED):
        rule = Rule()
    inherited: Carried = trail.get("carried", {})
    records: list[Found] = []
    for_page: Carried = dict(inherited)
    for_link: dict[int, Carried] = {}
    rows = document.rows(rule.each, rule.fields) if rule.each else [None]
    if len(rows) > MAX_RECORDS:
        raise NoPage(Outcome.TOO_LARGE, Why.TOO_MANY_ROWS(limit=MAX_RECORDS))
    for row in rows:
        own, problems = document.take([field for field in rule.fields if not field.url], row)
        carried = {field.name: [own[field.name], 0] for field in rule.fields if field.carry and field.name in own}
        # A value that this page should have given is not made up for by one from further back.
        for field in rule.fields:
            if field.carry:
                for_page.pop(field.name, None)
        if row is None:
            for_page |= carried
        elif carried and not isinstance(row, list):
            attrs = {"href", *(name for each in all_rules for name in each.attrs)}
            for link in links.resolve_all(document.base, _attributes([row], (), attrs), document.encoding, policy):
                for_link.setdefault(link.key, carried)
        if rule.record and (own or problems):
            known = {name: value for name, (value, _) in inherited.items()} | own
            records += _record(document, rule, number or 0, known, problems)
    follows = (rule.follow or "rule" not in trail) and not reading.nofollow
    chosen = _choose(document, reading.links, policy, all_rules, for_page, for_link) if follows else []
    digest = reading.content.digest if reading.content else urls.digest(document.text)
    records = list(record_keys.keyed(rule, source.url, records))
    reading = replace(reading, links=chosen, records=records, records_digest=digest, rule=number)
    # A page that gives nothing, as in maintenance, leaves the records that it had.
    if not records and (rule.record or number is None):
        reading = replace(reading, records=None)
    if reading.content and not rule.store:
        main = text.split_menus(reading.content.puredata, reading.content.menus)[0]
        reason = Why.RULE_STORES_NO_PAGE(number=(number or 0) + 1)
        return replace(reading, outcome=Outcome.READ, reason=reason, content=None, unstored_text=main)
    return replace(reading, unstored_text=document.text) if document.is_json else reading


def _record(
    document: Document, rule: Rule, number: int, known: dict[str, Any], problems: dict[str, str]
) -> list[Found]:
    if any(field.required and not field.url and field.name not in known for field in rule.fields):
        return []
    lookups: dict[Lookup, tuple[str, ...]] = {}
    for field in rule.fields:
        try:
            if field.url:
                request = document.lookup(field, number, known)._replace(fields=())
                lookups[request] = (*lookups.get(request, ()), field.name)
        except ValueError as error:
            problems[field.name] = str(error)
    requests = [each._replace(fields=names) for each, names in lookups.items()]
    return [Found(rule.record, 0, known, problems, requests, rule=number)]


def _choose(
    document: Document,
    usual: list[Link],
    policy: LinkPolicy,
    all_rules: Sequence[Rule],
    for_page: Carried,
    for_link: dict[int, Carried],
) -> list[Link]:
    chosen: dict[int, Link] = {}
    for number, rule in enumerate(all_rules):
        candidates = usual
        if rule.looks_at_markup:
            regions = [region for selector in rule.within for region in document.select(selector)]
            tags = rule.tags or (() if rule.attrs else ("a", "area"))
            written = _attributes(regions if rule.within else [document.root], tags, {*(rule.attrs or ("href", "src"))})
            candidates = links.resolve_all(document.base, written, document.encoding, policy)
        for link in candidates:
            if link.key not in chosen and rule.matches(link.url):
                carried = (for_page | for_link.get(link.key, {})).items()
                further = {name: [value, steps + (not rule.pagination)] for name, (value, steps) in carried}
                chosen[link.key] = link._replace(via=Via(number, further, rule.pagination, rule.priority))
    rest = (link for link in usual if link.key not in chosen)
    return [*chosen.values(), *(link._replace(outcome=Outcome.EXCLUDED, reason=Why.NO_RULE_MATCHES()) for link in rest)]


def _attributes(regions: list[Any], tags: Sequence[str], names: set[str]) -> Iterator[str]:
    for region in regions:
        if isinstance(region.root, str):
            yield region.root
        elif hasattr(region.root, "iter"):
            for element in region.root.iter(*(tags or ["*"])):
                yield from (element.get(name, "") for name in sorted(names))
