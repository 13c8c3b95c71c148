"""Checking rules before a crawl starts. Every refusal names its place, and says how to write it."""

import dataclasses
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any

from django.utils.translation import gettext as _

from crawls.options import checks, selector_checks
from crawls.web import urls
from crawls.web.reasons import joined
from crawls.web.scrape import rules

MAX_RULES, MAX_FIELDS = 100, 100
TYPES = ("text", "number", "date", "url")

_SELECTOR_CHECKS = {
    "css": selector_checks.check_css,
    "xpath": selector_checks.check_xpath,
    "json": selector_checks.check_jmespath,
}


def check(given: Any) -> tuple[dict[str, Any], ...]:
    """The rules in their saved form: defaults left out, and fields in a list, since MySQL reorders keys."""
    if not isinstance(given, list | tuple) or len(given) > MAX_RULES:
        raise ValueError(_("Start each rule with [[rules]], in double brackets, and give at most %d.") % MAX_RULES)
    checked = []
    for number, rule in enumerate(given, 1):
        with _place(_("Rule %d") % number):
            checked.append(_checked_rule(rule))
    _check_placeholders(checked)
    return tuple(checked)


def check_keys(given: Iterable[str], known: Iterable[str]) -> None:
    known = list(known)
    for key in given:
        if key not in known:
            similar = get_close_matches(key, known, 1)
            advice = _("Did you mean “%s”?") % similar[0] if similar else _("The keys are: %s.") % ", ".join(known)
            raise ValueError(_("“%(key).60s” is not a key here. %(mend)s") % {"key": key, "mend": advice})


def with_normal_keys(table: dict[str, Any]) -> dict[str, Any]:
    """A key may be written in any case, and with dashes as its flag is."""
    return {key.lower().replace("-", "_"): value for key, value in table.items()}


class _PlacedError(ValueError):
    """Its message starts with the place of the mistake."""


@contextmanager
def _place(place: str) -> Iterator[None]:
    """Puts `place` before the message of a ValueError. Nested, it gives "Rule 2, fields.price, css: …"."""
    try:
        yield
    except ValueError as error:
        separator = "," if isinstance(error, _PlacedError) else ":"
        raise _PlacedError(joined(place + separator, str(error))) from None


def _check_placeholders(all_rules: list[dict[str, Any]]) -> None:
    """Each {name} in a second request must be a field that is taken from the page, or carried to it."""
    carried = {field["name"] for rule in all_rules for field in rule.get("fields", ()) if field.get("carry")}
    for number, rule in enumerate(all_rules, 1):
        fields = rule.get("fields", ())
        usable = carried | {field["name"] for field in fields if "url" not in field}
        for field in fields:
            request = str([field.get("url"), field.get("form"), field.get("data")])
            with _place(_("Rule %d") % number), _place(f"fields.{field['name']}.url"):
                check_keys(re.findall(r"\{(\w+)\}", request), sorted(usable))


def _checked_rule(given: Any) -> dict[str, Any]:
    rule = _without_defaults(given, rules.Rule)
    fields = _checked_fields(rule.pop("fields", None) or [])
    _check_link_filters(rule)
    _check_record(rule, fields)
    if fields:
        rule["fields"] = fields
    return rule


def _check_link_filters(rule: dict[str, Any]) -> None:
    """It also gives the rule's domains, tags and attributes the spelling that is saved."""
    for key in ("allow", "deny"):
        with _place(key):
            for pattern in rule.get(key, ()):
                checks.check_pattern(pattern)
    with _place("within"):
        for selector in rule.get("within", ()):
            selector_checks.check_css_or_xpath(selector)
    for key in {"domains", "deny_domains"} & rule.keys():
        with _place(key):
            rule[key] = [_domain(written) for written in rule[key]]
    for key in {"tags", "attrs"} & rule.keys():
        rule[key] = re.findall(r"[\w-]+", " ".join(rule[key]).lower())


def _domain(written: str) -> str:
    url = urls.web_url(written.lstrip("*."))
    return url.partition("//")[2].partition("/")[0]


def _check_record(rule: dict[str, Any], fields: list[dict[str, Any]]) -> None:
    """It also names the record, if the rule makes one and gives it no name."""
    from_page = [field for field in fields if "url" not in field]
    if "each" in rule:
        with _place("each"):
            if from_page and all("json" in field for field in from_page):
                selector_checks.check_jmespath(rule["each"])
            else:
                selector_checks.check_css_or_xpath(rule["each"])
    wants_record = "record" in rule or "each" in rule or fields
    if wants_record and not from_page:
        raise ValueError(_("A record needs at least one field that is taken from the page."))
    if not all(field.get("carry") for field in fields):
        rule.setdefault("record", "record")
    if "record" in rule and not re.fullmatch(r"\w[\w -]{0,49}", rule["record"]):
        raise ValueError(_("Name the record with up to 50 letters, digits, spaces and dashes."))


def _checked_fields(given: Any) -> list[dict[str, Any]]:
    """A site file has them in a table by name, where a bare text is a CSS selector. Saved rules have a list."""
    if isinstance(given, dict):
        given = [
            field | {"name": name} if isinstance(field, dict) else {"name": name, "css": field}
            for name, field in given.items()
        ]
    is_list_of_tables = isinstance(given, list) and all(isinstance(field, dict) for field in given)
    if not is_list_of_tables or len(given) > MAX_FIELDS:
        raise ValueError(
            _('Write each field as fields.price = { css = ".price::text" }, and give at most %d.') % MAX_FIELDS
        )
    fields = []
    for field in given:
        with _place(f"fields.{field.get('name', '')!s:.60}"):
            fields.append(_checked_field(field))
    if len({field["name"] for field in fields}) < len(fields):
        raise ValueError(_("Two fields have the same name."))
    return fields


def _checked_field(given: dict[str, Any]) -> dict[str, Any]:
    field = _without_defaults(_with_json_bodies_parsed(given), rules.Field)
    if not re.fullmatch(r"[^\W\d_]\w{0,49}", str(field.get("name", ""))):
        raise ValueError(_("Name the field with up to 50 letters, digits and _, starting with a letter."))
    _check_selector(field)
    if "type" in field:
        field["type"] = _one_of("type", field["type"].lower(), TYPES)
    if "method" in field:
        field["method"] = _one_of("method", field["method"].upper(), ("GET", "POST"))
    _check_second_request(field)
    return field


def _check_selector(field: dict[str, Any]) -> None:
    """A regular expression can narrow what a selector finds, or stand alone."""
    languages = [key for key in _SELECTOR_CHECKS if key in field]
    if len(languages) > 1 or not (languages or "regex" in field):
        raise ValueError(_("Give exactly one of css, xpath and json."))
    for key in languages:
        with _place(key):
            _SELECTOR_CHECKS[key](field[key])
    if "regex" in field:
        with _place("regex"):
            checks.check_pattern(field["regex"])


def _one_of(key: str, value: str, choices: tuple[str, ...]) -> str:
    if value not in choices:
        raise ValueError(f"{key}: " + _("Choose one of: %s.") % ", ".join(choices))
    return value


def _check_second_request(field: dict[str, Any]) -> None:
    if {"form", "data", "method"} & field.keys() and "url" not in field:
        raise ValueError(_("form, data and method describe a second request, so give its url too."))
    if "form" in field and ("data" in field or not isinstance(field["form"], dict)):
        raise ValueError(_('Give either form or data, as a table such as { sku = "{id}" }.'))
    if "url" in field and "carry" in field:
        raise ValueError(_("A value from a second request comes too late to be carried."))


def _with_json_bodies_parsed(given: dict[str, Any]) -> dict[str, Any]:
    """TOML has no null, so a site file may give a request's body as JSON text."""
    field = with_normal_keys(given)
    for key in ("data", "form"):
        try:
            if f"{key}_json" in field:
                field[key] = json.loads(field.pop(f"{key}_json"))
            json.dumps(field.get(key), allow_nan=False, ensure_ascii=False).encode()
        except (ValueError, TypeError, RecursionError):
            raise ValueError(f"{key}: " + _("JSON cannot hold this. Put dates and other text in quotes.")) from None
    return field


def _without_defaults(given: Any, kind: type) -> dict[str, Any]:
    """The keys of a Rule or a Field that differ from their defaults, each of its default's type."""
    if not isinstance(given, dict):
        raise ValueError(_('Write it as a table, such as { css = "h1::text" }.'))
    defaults = {field.name: field.default for field in dataclasses.fields(kind)}
    given = with_normal_keys(given)
    check_keys(given, defaults)
    kept = {}
    for key, value in given.items():
        # These two have checks of their own.
        if key not in ("fields", "name"):
            with _place(key):
                value = _typed_like(value, defaults[key])
        # An empty list is no setting, but it is a body that a request can have.
        is_empty_list = value == [] and key != "data"
        if value != defaults[key] and not is_empty_list:
            kept[key] = value
    return kept


def _typed_like(value: Any, default: Any) -> Any:
    """Where a list of texts is wanted, one text will do."""
    if default is None:
        return value
    if isinstance(default, tuple):
        items = value if isinstance(value, list | tuple) else [value]
        return [_typed_like(item, "") for item in items if item != ""]
    is_too_large = type(value) is int and abs(value) > 1000
    if type(value) is not type(default) or is_too_large:
        advice = {bool: _("Write true or false."), int: _("Write a whole number from -1000 to 1000.")}
        raise ValueError(advice.get(type(default), _("Write it as text, in quotes.")))
    return value
