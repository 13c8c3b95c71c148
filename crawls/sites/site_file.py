"""A site as a TOML file: its identity, start URLs, access, options and rules."""

import json
import tomllib
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

import tomli_w
from django.utils.translation import gettext as _

from crawls.models import Site
from crawls.options import SPECS, rule_checks
from crawls.sites import audiences, saving, url_lists
from crawls.sites.audiences import Audience
from crawls.sites.edits import Edit

MAX_BYTES = 1024 * 1024

_OWN_KEYS = ("id", "name", "start", "public", "access", "groups")


@dataclass
class SiteFile:
    start_urls: list[str]
    public: bool
    values: dict[str, Any]
    uuid: UUID | None = None
    name: str | None = None
    # None if the file does not say.
    audience: Audience | None = None

    def edit(self, options: dict[str, Any]) -> Edit:
        """The edit that makes a site what the file says. `options` are the file's `values`, checked."""
        return Edit(
            name=self.name,
            start_urls=self.start_urls,
            audience=self.audience,
            options=saving.in_place_of_all(options),
            uuid=self.uuid,
            is_from_file=True,
        )

    def widens(self, site: Site) -> bool:
        return bool(self.audience and not self.audience.is_within(audiences.of(site)))

    def without_access(self) -> "SiteFile":
        return replace(self, public=False, audience=None)


def parse(text: str) -> SiteFile:
    """Raises ValueError. The options' own values are for `OptionsForm` to check."""
    try:
        read = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        mend = _("Put text in straight quotes, and a pattern with backslashes in single ones: 'book/\\d+'.")
        raise ValueError(_("This is not valid TOML: %(error)s. %(mend)s") % {"error": error, "mend": mend}) from None
    values = {key.lower().replace("-", "_"): value for key, value in read.items()}
    rule_checks.check_keys(values, [*_OWN_KEYS, *SPECS])
    own = {key: values.pop(key) for key in _OWN_KEYS if key in values}
    audience = _audience(own)
    return SiteFile(
        start_urls=_start_urls(own.get("start", [])),
        public=audience == audiences.EVERYONE,
        values=values,
        uuid=_uuid(own["id"]) if "id" in own else None,
        name=str(own["name"]) if "name" in own else None,
        audience=audience,
    )


def _start_urls(start: Any) -> list[str]:
    lists = [url_lists.parse(str(each)) for each in (start if isinstance(start, list) else [start])]
    if problems := [problem for each in lists for problem in each.problems]:
        raise ValueError(f"start: {problems[0]}")
    return [url for each in lists for url in each.urls]


def _uuid(written: Any) -> UUID:
    try:
        return UUID(str(written).strip())
    except ValueError:
        raise ValueError("id: " + _("Leave it as it was downloaded, or remove the line.")) from None


def _audience(own: dict[str, Any]) -> Audience | None:
    public = own.get("public", False)
    if not isinstance(public, bool):
        raise ValueError("public: " + _("Write true or false."))
    stated = audiences.written(own.get("access"), own.get("groups")) if own.keys() & {"access", "groups"} else None
    if public and stated not in (None, audiences.EVERYONE):
        raise ValueError("public: " + _("The keys access and groups say otherwise. Remove them, or this one."))
    return audiences.EVERYONE if public else stated


def dump(site: Site) -> str:
    """Credentials stay out."""
    values = {name: site.saved_options[name] for name in SPECS if name in site.saved_options}
    if values.get("depth", 0) is None:
        values["depth"] = "all"
    rules = [_written_rule(rule) for rule in values.pop("rules", ())]
    head = {"id": str(site.uuid), "name": site.name, "start": site.start_urls, **_written_access(audiences.of(site))}
    return tomli_w.dumps(head | values | ({"rules": rules} if rules else {}), multiline_strings=False)


def _written_access(audience: Audience) -> dict[str, Any]:
    if audience == audiences.EVERYONE:
        return {"public": True}
    if audience == audiences.SIGNED_IN:
        return {"access": audience.access}
    return {"access": audience.access, "groups": sorted(audience.groups)}


def _written_rule(rule: dict[str, Any]) -> dict[str, Any]:
    if "fields" not in rule:
        return rule
    return rule | {"fields": {field["name"]: _written_field(field) for field in rule["fields"]}}


def _written_field(field: dict[str, Any]) -> dict[str, Any]:
    written = {key: value for key, value in field.items() if key != "name"}
    for key in written.keys() & {"data", "form"}:
        try:
            tomli_w.dumps({key: written[key]})
        except TypeError:
            # TOML has no null.
            written[f"{key}_json"] = json.dumps(written.pop(key), ensure_ascii=False)
    return written
