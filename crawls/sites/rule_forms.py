"""The rule editor's forms. They only carry text to and fro; `rule_checks` judges it, as it does a file's."""

import json
from dataclasses import asdict
from typing import Any
from urllib.parse import parse_qs, urlencode

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from crawls.options import rule_checks
from crawls.options.fields import LinesField
from crawls.web.scrape.rules import Rule

SOURCES = [("css", "CSS"), ("xpath", "XPath"), ("json", "JMESPath")]
TYPES = [("text", _("Text")), ("number", _("Number")), ("date", _("Date")), ("url", _("URL"))]
METHODS = [("", _("POST if it has data, else GET")), ("GET", "GET"), ("POST", "POST")]


def _labelled(field: forms.Field, label: Any, help_text: Any = "") -> forms.Field:
    field.label, field.help_text, field.required = label, help_text, False
    field.widget.attrs |= {"spellcheck": "false", "autocapitalize": "off"} | (
        {"rows": 1} if "rows" in field.widget.attrs else {}
    )
    return field


class RuleForm(forms.Form):
    MAIN = ("allow", "within", "record", "each")

    allow = _labelled(LinesField(), _("Links that match"), _("A regular expression on each line. Blank matches all."))
    within = _labelled(LinesField(), _("Only in this part"), _("CSS or XPath."))
    record = _labelled(forms.CharField(), _("Kind of record"), _("Such as product. Blank makes none."))
    each = _labelled(forms.CharField(), _("One record for each"), _("A selector for the rows of a list."))
    deny = _labelled(LinesField(), _("Not links that match"))
    domains = _labelled(LinesField(), _("Only these domains"))
    deny_domains = _labelled(LinesField(), _("Not these domains"))
    tags = _labelled(LinesField(), _("Tags that hold links"))
    attrs = _labelled(LinesField(), _("Attributes that hold links"))
    priority = _labelled(forms.IntegerField(), _("Priority"), _("Higher goes first."))
    follow = _labelled(forms.BooleanField(), _("Follow its links"))
    store = _labelled(forms.BooleanField(), _("Store the page"))
    pagination = _labelled(forms.BooleanField(), _("Next page: costs no depth"))


class FieldForm(forms.Form):
    MAIN = ("name", "source", "selector", "type")

    name = _labelled(forms.CharField(), _("Field"))
    source = _labelled(forms.ChoiceField(choices=SOURCES), _("Written in"))
    selector = _labelled(forms.CharField(widget=forms.TextInput({"placeholder": "h1::text"})), _("Selector"))
    type = _labelled(forms.ChoiceField(choices=TYPES), _("Type"))
    regex = _labelled(forms.CharField(), _("Regular expression"), _("Keeps its first group."))
    url = _labelled(forms.CharField(), _("From a second address"), _("Such as /price?sku={id}"))
    method = _labelled(forms.ChoiceField(choices=METHODS), _("Method"))
    body = _labelled(forms.CharField(), _("POST data"), _('As sku={id} for a form, or {"sku": "{id}"} for JSON.'))
    many = _labelled(forms.BooleanField(), _("All matches"))
    required = _labelled(forms.BooleanField(), _("Required"))
    carry = _labelled(forms.BooleanField(), _("Carry to linked pages"))


def from_post(post: QueryDict) -> list[dict[str, Any]]:
    rules = []
    for number in range(rule_checks.MAX_RULES + 1):
        if f"r{number}-allow" not in post:
            break
        prefixes = (f"r{number}f{place}" for place in range(rule_checks.MAX_FIELDS + 1))
        rows = (_values(FieldForm(post, prefix=prefix)) for prefix in prefixes if f"{prefix}-name" in post)
        fields = [_field(row) for row in rows if row["name"] or row["selector"]]
        rule = _values(RuleForm(post, prefix=f"r{number}"))
        rules.append(rule | {"priority": rule["priority"] or 0, "fields": fields})
    return rules


def _values(form: forms.Form) -> dict[str, Any]:
    form.is_valid()
    return {name: form.cleaned_data.get(name, form[name].data) for name in form.fields}


def _field(row: dict[str, Any]) -> dict[str, Any]:
    body = row.pop("body")
    row["method"] = row["method"] or ""
    row[row.pop("source") or "css"] = row.pop("selector")
    try:
        return row | {"data": json.loads(body)}
    except (ValueError, RecursionError):
        form = parse_qs(body, keep_blank_values=True)
        return row | ({"form": {name: each if each[1:] else each[0] for name, each in form.items()}} if body else {})


def to_forms(rules: list[dict[str, Any]]) -> list[tuple[RuleForm, list[FieldForm]]]:
    """Each rule has one blank field at its end, to add another."""
    return [
        (
            RuleForm(prefix=f"r{number}", initial=asdict(Rule()) | rule),
            [
                FieldForm(prefix=f"r{number}f{n}", initial=_row(each))
                for n, each in enumerate([*rule.get("fields", ()), dict[str, Any]()])
            ],
        )
        for number, rule in enumerate(rules)
    ]


def _row(field: dict[str, Any]) -> dict[str, Any]:
    source = next((name for name, _label in SOURCES if field.get(name)), "css")
    body = (
        json.dumps(field["data"], ensure_ascii=False)
        if "data" in field
        else urlencode(field.get("form", {}), doseq=True, safe="{}")
    )
    if field.get("form") == {}:
        field = {"method": "POST"} | field
    return field | {"source": source, "selector": field.get(source, ""), "body": body}
