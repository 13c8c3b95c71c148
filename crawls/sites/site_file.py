"""A site as a TOML file: its identity, start URLs, access, options and rules."""

import json
import tomllib
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

import tomli_w
from django.utils.translation import gettext as _

from crawls.models import Site
from crawls.options import DEFAULTS, SPECS, as_written, defaults_for, rule_checks
from crawls.sites import audiences, saving, url_lists
from crawls.sites.audiences import Audience
from crawls.sites.edits import Edit
from crawls.web.reasons import joined

MAX_BYTES = 1024 * 1024

# The keys that are not options.
_SITE_KEYS = ("id", "name", "start", "public", "access", "groups")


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
            options=saving.in_place_of_all(options, start_urls=self.start_urls),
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
        table = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        advice = _("Put text in straight quotes, and a pattern with backslashes in single ones: 'book/\\d+'.")
        raise ValueError(_("This is not valid TOML: %(error)s. %(mend)s") % {"error": error, "mend": advice}) from None
    table = rule_checks.with_normal_keys(table)
    rule_checks.check_keys(table, [*_SITE_KEYS, *SPECS])
    audience = _audience(table)
    return SiteFile(
        start_urls=_start_urls(table.get("start", [])),
        public=audience == audiences.EVERYONE,
        values={key: value for key, value in table.items() if key not in _SITE_KEYS},
        uuid=_uuid(table["id"]) if "id" in table else None,
        name=str(table["name"]) if "name" in table else None,
        audience=audience,
    )


def _start_urls(start: Any) -> list[str]:
    start_urls = []
    for written in start if isinstance(start, list) else [start]:
        listed = url_lists.parse(str(written))
        if listed.problems:
            raise ValueError(joined("start:", listed.problems[0]))
        start_urls += listed.urls
    return start_urls


def _uuid(written: Any) -> UUID:
    try:
        return UUID(str(written).strip())
    except ValueError:
        raise ValueError("id: " + _("Leave it as it was downloaded, or remove the line.")) from None


def _audience(table: dict[str, Any]) -> Audience | None:
    public = table.get("public", False)
    if not isinstance(public, bool):
        raise ValueError("public: " + _("Write true or false."))
    if "access" not in table and "groups" not in table:
        return audiences.EVERYONE if public else None
    stated = audiences.written(table.get("access"), table.get("groups"))
    if public and stated != audiences.EVERYONE:
        raise ValueError("public: " + _("The keys access and groups say otherwise. Remove them, or this one."))
    return stated


def dump(site: Site) -> str:
    """Credentials stay out."""
    options = as_written(site.saved_options)
    if defaults_for(site.start_urls) != DEFAULTS:
        # Left out, it would mean a folder's default.
        options.setdefault("depth", DEFAULTS.depth)
    rules = options.pop("rules", ())
    table: dict[str, Any] = {"id": str(site.uuid), "name": site.name, "start": site.start_urls}
    table |= _written_access(audiences.of(site))
    table |= {name: options[name] for name in SPECS if name in options}
    if rules:
        table["rules"] = [_written_rule(rule) for rule in rules]
    return tomli_w.dumps(table, multiline_strings=False)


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
