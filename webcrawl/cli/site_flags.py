"""Which site a `crawl` command means, and what its flags and its site file change in that site."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from django.core.management import CommandError
from django.utils.translation import gettext as _

from crawls.command import spoken
from crawls.models import Site
from crawls.options import SPECS, Options, defaults_for, flag
from crawls.sites import audiences, credentials, saving
from crawls.sites.audiences import Audience
from crawls.sites.edits import Edit, Refused
from crawls.sites.site_file import SiteFile
from webcrawl.cli import flags

# What a site keeps when it is crawled again by its address, with flags alone.
_KEPT_OPTIONS = ("rules", "schedule", "new_only_schedule", "ignore_changes", "embed_origin")
# What stands before a refusal that is not about an option.
_REFUSAL_PREFIXES = {"start_urls": "", "name": "--name: ", "groups": "--group: ", "access": "--public: "}


def save(given: dict[str, Any], typed_urls: list[str], say: Callable[[str], None]) -> Site:
    file = flags.read_site_file(given["config"]) if given["config"] else None
    if file and typed_urls:
        # With other start URLs the file is a pattern for a site, and not that site itself.
        file = replace(file, start_urls=typed_urls, uuid=None, name=None)
    site = _find_site(given["site"], typed_urls, file, say)
    unset = _unset_options(given["unset"], defaults_for(site.start_urls if site else typed_urls))
    options = unset | flags.given_options(given, file.values if file else {})

    if file:
        flags_give_access = given["public"] or given["group"]
        if site and file.widens(site) and not flags_give_access:
            said = _("%(file)s would let more people search the site, so its access stays: %(access)s.")
            say(said % {"file": given["config"], "access": audiences.of(site)})
            say(_("Widen it with --public or --group, or in the site's options."))
            file = file.without_access()
        edit = replace(file.edit(options), start_urls=file.start_urls or None)
    elif given["site"] or (site and given.get("new_only")):
        edit = Edit(start_urls=typed_urls or None, options=options)
    else:
        edit = Edit(start_urls=typed_urls, options=saving.in_place_of_all(options, _KEPT_OPTIONS, typed_urls))
    edit = replace(
        edit,
        name=given["name"] or edit.name,
        audience=_audience(given) or edit.audience,
        forget=[name for name in credentials.NAMES if given["forget_credentials"] or name in unset],
    )

    try:
        saved = saving.apply(site, edit, None)
    except Refused as refusal:
        prefix = _REFUSAL_PREFIXES.get(refusal.key, f"{flag(refusal.key)}: ")
        raise CommandError(prefix + spoken(refusal)) from None
    for difference in saved.differences:
        say(_("Changed in “%(site)s”: %(difference)s") % {"site": saved.site.name, "difference": difference})
    return saved.site


def _find_site(
    name: str | None, typed_urls: list[str], file: SiteFile | None, say: Callable[[str], None]
) -> Site | None:
    """By --site, else by the file's id, else by its start URLs. None if the site is new."""
    live = Site.objects.live()
    if name is not None:
        if site := live.named(name).first():
            return site
        raise CommandError(spoken(_("--site: no site is called “%s”. The `sites` command lists them.") % name))
    start_urls = file.start_urls if file else typed_urls
    if not start_urls:
        raise CommandError(_("Give a start URL, as in: crawl example.com, or a saved site with --site."))
    site = live.filter(uuid=file.uuid).first() if file and file.uuid else None
    if site:
        if site.key == Site.key_of(start_urls):
            return site
        # It may be a copy that was edited for another site, which must not get this one's password.
        problem = _("--config: this is the file of the site “%s”, but with other start URLs.") % site.name
        advice = (
            _("Add --site %d to give them to that site, or remove the file's id and name to make another.") % site.pk
        )
        raise CommandError(spoken(f"{problem} {advice}"))
    found = list(live.at(start_urls)[:2])
    if len(found) > 1:
        say(_("Several sites have this address. This is the oldest, “%s”; --site chooses another.") % found[0].name)
    return found[0] if found else None


def _unset_options(typed_names: list[str], usual: Options) -> dict[str, Any]:
    """The options that --unset names, each with its default."""
    defaults = {}
    for typed in typed_names:
        name = typed.lstrip("-").lower().replace("-", "_")
        if name not in SPECS:
            raise CommandError(spoken(_("--unset: “%s” is not an option. Name one as in: --unset max-pages") % typed))
        defaults[name] = getattr(usual, name)
    return defaults


def _audience(given: dict[str, Any]) -> Audience | None:
    if given["public"] and given["group"]:
        raise CommandError(_("Give either --public or --group, not both."))
    if given["group"]:
        return Audience(Site.Access.GROUPS.value, frozenset(given["group"]))
    return audiences.EVERYONE if given["public"] else None
