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
    field.label = label
    field.help_text = help_text
    field.required = False
    field.widget.attrs |= {"spellcheck": "false", "autocapitalize": "off"}
    if "rows" in field.widget.attrs:
        field.widget.attrs["rows"] = 1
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
    """The inputs of the first rule start with "r0-", and those of its second field with "r0f1-"."""
    rules = []
    for number in range(rule_checks.MAX_RULES + 1):
        prefix = f"r{number}"
        if f"{prefix}-allow" not in post:
            break
        rule = _typed_values(RuleForm(post, prefix=prefix))
        rule["priority"] = rule["priority"] or 0
        rule["fields"] = _posted_fields(post, prefix)
        rules.append(rule)
    return rules


def _posted_fields(post: QueryDict, rule_prefix: str) -> list[dict[str, Any]]:
    fields = []
    for number in range(rule_checks.MAX_FIELDS + 1):
        prefix = f"{rule_prefix}f{number}"
        if f"{prefix}-name" not in post:
            continue
        row = _typed_values(FieldForm(post, prefix=prefix))
        if row["name"] or row["selector"]:
            fields.append(_field_from_row(row))
    return fields


def _typed_values(form: forms.Form) -> dict[str, Any]:
    """A value that the form cannot clean stays as it was typed, for `rule_checks` to refuse."""
    form.is_valid()
    return {name: form.cleaned_data.get(name, form[name].data) for name in form.fields}


def _field_from_row(row: dict[str, Any]) -> dict[str, Any]:
    body = row.pop("body")
    language = row.pop("source") or "css"
    row[language] = row.pop("selector")
    row["method"] = row["method"] or ""
    if not body:
        return row
    try:
        return row | {"data": json.loads(body)}
    except (ValueError, RecursionError):
        return row | {"form": _parsed_form(body)}


def _parsed_form(body: str) -> dict[str, str | list[str]]:
    parsed = parse_qs(body, keep_blank_values=True)
    return {name: values[0] if len(values) == 1 else values for name, values in parsed.items()}


def to_forms(rules: list[dict[str, Any]]) -> list[tuple[RuleForm, list[FieldForm]]]:
    """Each rule has one blank field at its end, to add another."""
    all_forms = []
    for rule_number, rule in enumerate(rules):
        prefix = f"r{rule_number}"
        rule_form = RuleForm(prefix=prefix, initial=asdict(Rule()) | rule)
        fields: list[dict[str, Any]] = [*rule.get("fields", ()), {}]
        field_forms = [
            FieldForm(prefix=f"{prefix}f{number}", initial=_row_from_field(field))
            for number, field in enumerate(fields)
        ]
        all_forms.append((rule_form, field_forms))
    return all_forms


def _row_from_field(field: dict[str, Any]) -> dict[str, Any]:
    language = next((name for name, _label in SOURCES if field.get(name)), "css")
    if "data" in field:
        body = json.dumps(field["data"], ensure_ascii=False)
    else:
        body = urlencode(field.get("form", {}), doseq=True, safe="{}")
    row = field | {"source": language, "selector": field.get(language, ""), "body": body}
    if field.get("form") == {}:
        # An empty form shows as no body, so only the method can say that it is posted.
        row.setdefault("method", "POST")
    return row
