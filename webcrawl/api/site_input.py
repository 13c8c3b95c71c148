"""Turning the body of POST or PATCH on a site into an edit, and saving it."""

from dataclasses import replace
from typing import Any

from ninja.errors import HttpError

from crawls.models import Site
from crawls.options import SPECS
from crawls.sites import audiences, saving, url_lists
from crawls.sites.audiences import Audience
from crawls.sites.edits import Edit, Refused
from crawls.sites.forms import OptionsForm


def post(given: dict[str, Any], user: Any) -> Site:
    """Options that are not given go back to their defaults, but for rules and credentials."""
    start_urls = _start_urls(given["start_urls"])
    site = Site.objects.visible_to(user).at(start_urls).first()
    sent = given.get("options", {})
    options = _checked({name: value for name, value in sent.items() if _is_set(name, value)})
    if options.get("login_field") and not options.get("login_url"):
        raise HttpError(400, "login_url: Give the address of the sign-in page too.")
    edit = Edit(start_urls=start_urls, options=saving.in_place_of_all(options, keep=["rules"], start_urls=start_urls))
    return _save(site, given, edit, user)


def patch(site: Site, given: dict[str, Any], user: Any) -> Site:
    """An option that is null goes back to its default, but a depth of null has no limit, as in every answer."""
    sent = given.get("options") or {}
    unset = {name: "all" if name == "depth" else "" for name, value in sent.items() if value is None}
    start_urls = _start_urls(given["start_urls"]) if given.get("start_urls") else None
    return _save(site, given, Edit(start_urls=start_urls, options=_checked(sent | unset)), user)


def _is_set(name: str, value: Any) -> bool:
    """An empty credential would remove the saved one, so it counts as not given."""
    return bool(value) if SPECS[name].secret else value is not None


def _save(site: Site | None, given: dict[str, Any], edit: Edit, user: Any) -> Site:
    try:
        edit = replace(edit, name=given.get("name"), audience=_audience(site, given))
        saved = saving.apply(site, edit, user)
    except Refused as refusal:
        raise HttpError(400, f"{refusal.key}: {refusal}") from None
    saved.site.changed = [difference.key for difference in saved.differences]  # type: ignore[attr-defined]
    return saved.site


def _start_urls(written: list[str]) -> list[str]:
    listed = url_lists.parse("\n".join(written))
    if listed.problems:
        raise HttpError(400, f"start_urls: {listed.problems[0]}")
    if not listed.urls:
        raise HttpError(400, "start_urls: Enter the address of a site.")
    return listed.urls


def _checked(options: dict[str, Any]) -> dict[str, Any]:
    form = OptionsForm(options)
    if not form.is_valid():
        raise HttpError(400, form.problem)
    return form.given()


def _audience(site: Site | None, given: dict[str, Any]) -> Audience | None:
    touched = [key for key in ("access", "groups") if given.get(key)]
    if not touched:
        return None
    before = audiences.of(site) if site else audiences.SIGNED_IN
    access = given.get("access") or before.access
    groups = before.groups if given.get("groups") is None else given["groups"]
    try:
        return audiences.chosen(access, groups, touched)
    except ValueError as error:
        raise Refused("groups", str(error)) from None
