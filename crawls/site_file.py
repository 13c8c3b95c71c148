"""A site as a TOML file: its start URLs, options and rules."""

import tomllib
from dataclasses import dataclass
from typing import Any

import tomli_w
from django.utils.translation import gettext as _

from crawls import rule_checks, url_lists
from crawls.models import Site
from crawls.options import SPECS

MAX_BYTES = 1024 * 1024


@dataclass
class SiteFile:
    start_urls: list[str]
    public: bool
    values: dict[str, Any]


def parse(text: str) -> SiteFile:
    """Raises ValueError. The options' own values are for `OptionsForm` to check."""
    try:
        read = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        mend = _("Put text in straight quotes, and a pattern with backslashes in single ones: 'book/\\d+'.")
        raise ValueError(_("This is not valid TOML: %(error)s. %(mend)s") % {"error": error, "mend": mend}) from None
    values = {key.lower().replace("-", "_"): value for key, value in read.items()}
    rule_checks.check_keys(values, ["start", "public", *SPECS])
    start, public = values.pop("start", []), values.pop("public", False)
    lists = [url_lists.parse(str(each)) for each in (start if isinstance(start, list) else [start])]
    if problems := [problem for each in lists for problem in each.problems]:
        raise ValueError(f"start: {problems[0]}")
    if not isinstance(public, bool):
        raise ValueError("public: " + _("Write true or false."))
    return SiteFile([url for each in lists for url in each.urls], public, values)


def dump(site: Site) -> str:
    """Credentials stay out."""
    values = {name: site.saved_options[name] for name in SPECS if name in site.saved_options}
    if values.get("depth", 0) is None:
        values["depth"] = "all"
    rules = [
        rule
        | (
            {"fields": {f["name"]: {k: v for k, v in f.items() if k != "name"} for f in rule["fields"]}}
            if "fields" in rule
            else {}
        )
        for rule in values.pop("rules", ())
    ]
    head = {"start": site.start_urls, **({"public": True} if site.access == Site.Access.PUBLIC else {}), **values}
    return tomli_w.dumps(head | ({"rules": rules} if rules else {}), multiline_strings=False)
