"""A site's rules, as `crawls.options.rule_checks` has approved them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from crawls.web import links, urls


@dataclass(frozen=True)
class Field:
    name: str
    css: str = ""
    xpath: str = ""
    json: str = ""
    regex: str = ""
    type: str = "text"
    many: bool = False
    required: bool = False
    carry: bool = False
    url: str = ""
    method: str = ""
    form: dict[str, Any] | None = None
    data: Any = None


@dataclass(frozen=True)
class Rule:
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    domains: tuple[str, ...] = ()
    deny_domains: tuple[str, ...] = ()
    within: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    attrs: tuple[str, ...] = ()
    follow: bool = True
    store: bool = True
    priority: int = 0
    pagination: bool = False
    record: str = ""
    each: str = ""
    fields: tuple[Field, ...] = ()

    def matches(self, url: str) -> bool:
        if (self.domains and not _is_under(url, self.domains)) or _is_under(url, self.deny_domains):
            return False
        return not links.exclusion(url, tuple(self.allow), tuple(self.deny))

    @property
    def looks_at_markup(self) -> bool:
        return bool(self.within or self.tags or self.attrs)


def load(saved: Iterable[dict[str, Any]]) -> tuple[Rule, ...]:
    rules = []
    for rule in saved:
        fields = tuple(Field(**field) for field in rule.get("fields", ()))
        rules.append(replace(Rule(**rule), fields=fields))
    return tuple(rules)


def for_url(rules: Iterable[Rule], url: str) -> int | None:
    """The rule for a URL that no link led to.

    A rule that picks links by their place alone says nothing about such a URL, unless it leads to more of the same.
    """
    for number, rule in enumerate(rules):
        picks_by_place_alone = rule.looks_at_markup and not rule.allow
        if rule.matches(url) and (rule.pagination or not picks_by_place_alone):
            return number
    return None


def is_xpath(selector: str) -> bool:
    return selector.lstrip().startswith(("/", "./", "../", "(")) or selector.strip() == "."


def _is_under(url: str, domains: Iterable[str]) -> bool:
    names = (f".{urls.host_and_port(url)[0]}", f".{urls.host_of(url)}")
    return any(name.endswith(f".{domain}") for domain in domains for name in names)
