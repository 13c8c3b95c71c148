"""Applying a site's rules to a page that has been read: which links to follow, what they carry, and its records."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from crawls.web import links, urls
from crawls.web.links import Link, LinkPolicy, Via
from crawls.web.markup import text
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.scrape import record_keys, rules
from crawls.web.scrape.fields import Scraper
from crawls.web.scrape.rules import Rule
from crawls.web.trail import Carried, Lookup, Trail
from crawls.web.types import Found, Reading
from crawls.web.why import Why

MAX_RECORDS = 20_000


@dataclass
class _Taken:
    """What a rule's fields give on one page."""

    # The values that all of the page's links carry.
    for_page: dict[str, Carried]
    # By a link's key, the values that it carries from its own row.
    for_link: dict[int, dict[str, Carried]] = field(default_factory=dict)
    records: list[Found] = field(default_factory=list)


def rules_to(
    reading: Reading, scraper: Scraper, all_rules: Sequence[Rule], trail: Trail, policy: LinkPolicy
) -> Reading:
    """Raises NoPage."""
    was_chosen_by_a_rule = trail.rule is not None
    number = trail.rule if was_chosen_by_a_rule else rules.for_url(all_rules, scraper.url)
    is_a_page = reading.outcome not in (Outcome.SITEMAP, Outcome.REDIRECTED)
    rule = all_rules[number] if number is not None and is_a_page else Rule()
    taken = _take(scraper, rule, number or 0, all_rules, trail, policy)

    follows = (rule.follow or not was_chosen_by_a_rule) and not reading.nofollow
    chosen = _choose_links(scraper, reading.links, all_rules, taken, policy) if follows else []
    records: list[Found] | None = list(record_keys.keyed(rule, scraper.url, taken.records))
    if not records and (rule.record or number is None):
        # A page that gives nothing, as in maintenance, leaves the records that it had.
        records = None
    digest = reading.content.digest if reading.content else urls.digest(scraper.text)
    reading = replace(reading, links=chosen, records=records, records_digest=digest, rule=number)

    if scraper.is_json:
        return replace(reading, unstored_text=scraper.text)
    if reading.content and not rule.store:
        main, _menus = text.split_menus(reading.content.puredata, reading.content.menus)
        reason = Why.RULE_STORES_NO_PAGE(number=(number or 0) + 1)
        return replace(reading, outcome=Outcome.READ, reason=reason, content=None, unstored_text=main)
    return reading


def _take(
    scraper: Scraper, rule: Rule, number: int, all_rules: Sequence[Rule], trail: Trail, policy: LinkPolicy
) -> _Taken:
    # None stands for the whole page.
    rows = scraper.rows(rule.each, rule.fields) if rule.each else [None]
    if len(rows) > MAX_RECORDS:
        raise NoPage(Outcome.TOO_LARGE, Why.TOO_MANY_ROWS(limit=MAX_RECORDS))
    page_fields = [each for each in rule.fields if not each.url]
    carried_names = [each.name for each in rule.fields if each.carry]
    link_attributes = {"href", *(name for each in all_rules for name in each.attrs)}
    inherited = {name: each.value for name, each in trail.carried.items()}
    # A value that this page should have given is not made up for by one from further back.
    outdated = carried_names if rows else []
    taken = _Taken({name: each for name, each in trail.carried.items() if name not in outdated})
    for row in rows:
        own, problems = scraper.take(page_fields, row)
        carried = {name: Carried(own[name], distance=0) for name in carried_names if name in own}
        is_json_row = isinstance(row, list)
        if row is None:
            taken.for_page |= carried
        elif carried and not is_json_row:
            written = _attributes([row], (), link_attributes)
            for link in links.resolve_all(scraper.base, written, scraper.encoding, policy):
                taken.for_link.setdefault(link.key, carried)
        has_anything = own or problems
        if rule.record and has_anything and (record := _record(scraper, rule, number, inherited | own, problems)):
            taken.records.append(record)
    return taken


def _record(scraper: Scraper, rule: Rule, number: int, known: dict[str, Any], problems: dict[str, str]) -> Found | None:
    """None if a required field is missing."""
    if any(each.required and not each.url and each.name not in known for each in rule.fields):
        return None
    # Fields that ask for the same thing share one request.
    names_by_request: dict[Lookup, list[str]] = {}
    for asking in (each for each in rule.fields if each.url):
        try:
            request = scraper.lookup(asking, number, known)._replace(fields=())
        except ValueError as error:
            problems[asking.name] = str(error)
        else:
            names_by_request.setdefault(request, []).append(asking.name)
    lookups = [request._replace(fields=tuple(names)) for request, names in names_by_request.items()]
    return Found(rule.record, 0, known, problems, lookups, rule=number)


def _choose_links(
    scraper: Scraper, usual: list[Link], all_rules: Sequence[Rule], taken: _Taken, policy: LinkPolicy
) -> list[Link]:
    """Each link goes to the first rule that matches it. The usual links that none matches are excluded."""
    chosen: dict[int, Link] = {}
    for number, rule in enumerate(all_rules):
        candidates = _links_in_markup(scraper, rule, policy) if rule.looks_at_markup else usual
        step = 0 if rule.pagination else 1
        for link in candidates:
            if link.key not in chosen and rule.matches(link.url):
                here = taken.for_page | taken.for_link.get(link.key, {})
                there = {name: Carried(each.value, each.distance + step) for name, each in here.items()}
                chosen[link.key] = link._replace(via=Via(number, there, rule.pagination, rule.priority))
    reason = Why.NO_RULE_MATCHES()
    excluded = [link._replace(outcome=Outcome.EXCLUDED, reason=reason) for link in usual if link.key not in chosen]
    return [*chosen.values(), *excluded]


def _links_in_markup(scraper: Scraper, rule: Rule, policy: LinkPolicy) -> list[Link]:
    regions = [scraper.root]
    if rule.within:
        regions = [region for selector in rule.within for region in scraper.select(selector)]
    # A rule that names attributes and no tags looks at every tag.
    tags = rule.tags or (() if rule.attrs else ("a", "area"))
    attributes = set(rule.attrs or ("href", "src"))
    return links.resolve_all(scraper.base, _attributes(regions, tags, attributes), scraper.encoding, policy)


def _attributes(regions: list[Any], tags: Sequence[str], names: set[str]) -> Iterator[str]:
    for region in regions:
        # A selector such as a::attr(href) gives the text itself.
        if isinstance(region.root, str):
            yield region.root
        elif hasattr(region.root, "iter"):
            for element in region.root.iter(*(tags or ["*"])):
                yield from (element.get(name, "") for name in sorted(names))
