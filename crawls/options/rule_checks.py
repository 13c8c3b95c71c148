"""Checking rules before a crawl starts. Every refusal names its place and the likely mend."""

import dataclasses
import json
import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import Any

from django.utils.translation import gettext as _

from crawls.options import fields as option_fields
from crawls.web import urls
from crawls.web.scrape import rules

MAX_RULES, MAX_FIELDS = 100, 100
TYPES = ("text", "number", "date", "url")


def check_keys(given: Iterable[str], known: Iterable[str]) -> None:
    known = list(known)
    for key in given:
        if key not in known:
            close = get_close_matches(key, known, 1)
            mend = _("Did you mean “%s”?") % close[0] if close else _("The keys are: %s.") % ", ".join(known)
            raise ValueError(_("“%(key).60s” is not a key here. %(mend)s") % {"key": key, "mend": mend})


def check(given: Any) -> tuple[dict[str, Any], ...]:
    """The rules in their saved form: defaults left out, and fields in a list, since MySQL reorders keys."""
    if not isinstance(given, list | tuple) or len(given) > MAX_RULES:
        raise ValueError(_("Start each rule with [[rules]], in double brackets, and give at most %d.") % MAX_RULES)
    checked = [_at(_("Rule %d") % number, _rule, rule) for number, rule in enumerate(given, 1)]
    carried = {field["name"] for rule in checked for field in rule.get("fields", ()) if field.get("carry")}
    for number, rule in enumerate(checked, 1):
        usable = carried | {field["name"] for field in rule.get("fields", ()) if "url" not in field}
        for field in rule.get("fields", ()):
            needed = re.findall(r"\{(\w+)\}", str([field.get(key) for key in ("url", "form", "data")]))
            _at(f"{_('Rule %d') % number}, fields.{field['name']}.url", check_keys, needed, sorted(usable))
    return tuple(checked)


def _at(place: str, work: Callable[..., Any], *args: Any) -> Any:
    try:
        return work(*args)
    except ValueError as error:
        inner = hasattr(error, "has_place")
        placed = ValueError(f"{place}{', ' if inner else ': '}{error}")
        placed.has_place = True  # type: ignore[attr-defined]
        raise placed from None


def _typed(given: Any, kind: type) -> dict[str, Any]:
    """The keys of a Rule or a Field that differ from their defaults, each of its default's type."""
    if not isinstance(given, dict):
        raise ValueError(_('Write it as a table, such as { css = "h1::text" }.'))
    defaults = {field.name: field.default for field in dataclasses.fields(kind)}
    given = {key.lower().replace("-", "_"): value for key, value in given.items()}
    check_keys(given, defaults)
    plain = {
        key: _at(key, _like, value, defaults[key]) for key, value in given.items() if key not in ("fields", "name")
    }
    # An empty list is no setting, but it is a body that a request can have.
    return {key: val for key, val in (given | plain).items() if val != defaults[key] and (val != [] or key == "data")}


def _like(value: Any, default: Any) -> Any:
    if isinstance(default, tuple):
        return [_like(each, "") for each in (value if isinstance(value, list | tuple) else [value]) if each != ""]
    if default is not None and (type(value) is not type(default) or (type(value) is int and abs(value) > 1000)):
        wanted = {bool: _("Write true or false."), int: _("Write a whole number from -1000 to 1000.")}
        raise ValueError(wanted.get(type(default), _("Write it as text, in quotes.")))
    return value


def _rule(given: Any) -> dict[str, Any]:
    rule = _typed(given, rules.Rule)
    named = rule.pop("fields", None) or []
    if isinstance(named, dict):
        named = [
            each | {"name": name} if isinstance(each, dict) else {"name": name, "css": each}
            for name, each in named.items()
        ]
    if not isinstance(named, list) or len(named) > MAX_FIELDS or not all(isinstance(each, dict) for each in named):
        raise ValueError(
            _('Write each field as fields.price = { css = ".price::text" }, and give at most %d.') % MAX_FIELDS
        )
    fields = [_at(f"fields.{each.get('name', '')!s:.60}", _field, each) for each in named]
    if len({field["name"] for field in fields}) < len(fields):
        raise ValueError(_("Two fields have the same name."))
    own = [field for field in fields if "url" not in field]
    for key, checker in (
        ("allow", option_fields.check_pattern),
        ("deny", option_fields.check_pattern),
        ("within", selector),
    ):
        for each in rule.get(key, ()):
            _at(key, checker, each)
    for key in {"domains", "deny_domains"} & rule.keys():
        rule[key] = [_at(key, urls.start_url, each.lstrip("*.")).split("/")[2] for each in rule[key]]
    for key in {"tags", "attrs"} & rule.keys():
        rule[key] = re.findall(r"[\w-]+", " ".join(rule[key]).lower())
    if "each" in rule:
        _at("each", _jmespath if own and all("json" in field for field in own) else selector, rule["each"])
    if ("record" in rule or "each" in rule or fields) and not own:
        raise ValueError(_("A record needs at least one field that is taken from the page."))
    if not all(field.get("carry") for field in fields):
        rule.setdefault("record", "record")
    if not re.fullmatch(r"\w[\w -]{0,49}", rule.get("record", "x")):
        raise ValueError(_("Name the record with up to 50 letters, digits, spaces and dashes."))
    return rule | ({"fields": fields} if fields else {})


def _field(given: dict[str, Any]) -> dict[str, Any]:
    field = _typed(_with_bodies_read(given), rules.Field)
    if not re.fullmatch(r"[^\W\d_]\w{0,49}", str(field.get("name", ""))):
        raise ValueError(_("Name the field with up to 50 letters, digits and _, starting with a letter."))
    sources = {"css": _css, "xpath": _xpath, "json": _jmespath}
    if len(sources.keys() & field.keys()) > 1 or not {*sources, "regex"} & field.keys():
        raise ValueError(_("Give exactly one of css, xpath and json."))
    for key, checker in (sources | {"regex": option_fields.check_pattern}).items():
        if key in field:
            _at(key, checker, field[key])
    for key, choices, case in (("type", TYPES, str.lower), ("method", ("GET", "POST"), str.upper)):
        if key in field:
            field[key] = case(field[key])
            if field[key] not in choices:
                raise ValueError(f"{key}: " + _("Choose one of: %s.") % ", ".join(choices))
    if {"form", "data", "method"} & field.keys() and "url" not in field:
        raise ValueError(_("form, data and method describe a second request, so give its url too."))
    if not isinstance(field.get("form", {}), dict) or {"form", "data"} <= field.keys():
        raise ValueError(_('Give either form or data, as a table such as { sku = "{id}" }.'))
    if "url" in field and "carry" in field:
        raise ValueError(_("A value from a second request comes too late to be carried."))
    return field


def _with_bodies_read(given: dict[str, Any]) -> dict[str, Any]:
    """TOML has no null, so a site file may give a request's body as JSON text."""
    field = {key.lower().replace("-", "_"): value for key, value in given.items()}
    for key in ("data", "form"):
        try:
            if f"{key}_json" in field:
                field[key] = json.loads(field.pop(f"{key}_json"))
            json.dumps(field.get(key), allow_nan=False, ensure_ascii=False).encode()
        except (ValueError, TypeError, RecursionError):
            raise ValueError(f"{key}: " + _("JSON cannot hold this. Put dates and other text in quotes.")) from None
    return field


def selector(written: str) -> None:
    (_xpath if rules.is_xpath(written) else _css)(written)


def _css(written: str) -> None:
    mend = (
        _("It looks like XPath; use xpath.")
        if rules.is_xpath(written)
        else _("Write it like h1::text or a::attr(href).")
    )
    _try(written, "CSS", mend, lambda page: page.css(written))


def _xpath(written: str) -> None:
    _try(
        written,
        "XPath",
        _("Write it like //h1/text(), and check its brackets and quotes."),
        lambda page: page.xpath(written),
    )


def _jmespath(written: str) -> None:
    import jmespath

    _try(
        written, "JMESPath", _('Write it like offers.price, [0].p or "@type".'), lambda page: jmespath.compile(written)
    )


def _try(written: str, language: str, mend: str, use: Callable[[Any], object]) -> None:
    from parsel import Selector

    try:
        if len(written) > option_fields.MAX_PATTERN:
            raise ValueError
        use(Selector(text="<p>", type="html"))
    except Exception:  # The three libraries share no base class for a syntax error.
        message = _("“%(written).100s” is not %(language)s. %(mend)s")
        raise ValueError(message % {"written": written, "language": language, "mend": mend}) from None
