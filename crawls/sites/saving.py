"""Saving a site. The form, the command, the API, site files, the admin and import all go through `apply`."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.contrib.auth.models import AnonymousUser, Group
from django.db import IntegrityError
from django.utils import timezone
from django.utils.translation import gettext as _

from crawls import control
from crawls.articles import recipes
from crawls.database import atomically
from crawls.models import Site, Template, vault
from crawls.options import DEFAULTS, SPECS, Options, defaults_for, schedules
from crawls.sites import audiences, credentials, edits
from crawls.sites.comparing import Difference
from crawls.sites.edits import Edit, Plan, Refused
from crawls.web import urls
from crawls.web.net import addresses


@dataclass(frozen=True)
class Saved:
    site: Site
    # Empty for a new site.
    differences: list[Difference]


def apply(site: Site | None, edit: Edit, user: Any) -> Saved:
    """Change what the edit gives, or with no `site` make one. `user` is None for the command line. Raises Refused."""
    # Names are looked up before the transaction, which must not wait for the network.
    work = partial(_store, site.pk if site else None, edit, user, _permitted(edit, user))
    try:
        return atomically(work)
    except IntegrityError:
        # Someone took the name in the same moment. The second try sees their site.
        return atomically(work)


def preview(site: Site | None, edit: Edit, user: Any) -> Plan:
    """What `apply` would do, with nothing saved. Raises Refused."""
    return edits.plan(site, edit, user, _permitted(edit, user))


def save(start_urls: Sequence[str], options: Options, trusted: bool, access: str | None = None) -> Site:
    """The site with these start URLs, made or given these options. Its saved credentials stay unless replaced.

    Only a `trusted` saver, a superuser or the command line, permits the private servers that it names.
    """
    site = Site.objects.at(start_urls).first()
    given = options.chosen() | options.chosen(secret=True)
    has_other_access = access and not (site and site.access == access)
    edit = Edit(
        start_urls=start_urls,
        audience=audiences.Audience(str(access)) if has_other_access else None,
        options=in_place_of_all(given, start_urls=start_urls),
    )
    return apply(site, edit, None if trusted else AnonymousUser()).site


def in_place_of_all(given: dict[str, Any], keep: Sequence[str] = (), start_urls: Sequence[str] = ()) -> dict[str, Any]:
    """An edit's options that put the default back for all that is not given, but for credentials and `keep`."""
    kept = {*credentials.NAMES, *credentials.SIGN_IN_OPTIONS, *keep}
    defaults = defaults_for(start_urls)
    return {name: getattr(defaults, name) for name in SPECS if name not in kept} | given


def private_servers(start_urls: Sequence[str], options: Options) -> list[str]:
    servers = {urls.server_of(url): url for url in edits.named_urls(start_urls, options)}
    with ThreadPoolExecutor(16) as pool:
        private = pool.map(addresses.is_private_host, servers.values())
    return [server for server, is_private in zip(servers, private, strict=True) if is_private]


def _permitted(edit: Edit, user: Any) -> list[str]:
    if not edits.is_trusted(user):
        return []
    if edit.permit is not None:
        return private_servers(edit.permit, DEFAULTS)
    return private_servers(edit.start_urls or (), Options(**edit.options))


def _store(site_id: int | None, edit: Edit, user: Any, permitted: list[str]) -> Saved:
    # Read again under the lock, so that two edits of different things both hold.
    saved = Site.objects.lock(site_id) if site_id else None
    if site_id and (saved is None or saved.deleting):
        raise Refused("name", _("The site has been deleted."))
    plan = edits.plan(saved, edit, user, permitted)
    new = plan.settings
    changed = {difference.key for difference in plan.differences}
    site = saved or Site()
    site.secrets = edit.sealed or site.secrets
    if edit.uuid and not saved and not Site.objects.filter(uuid=edit.uuid).exists():
        site.uuid = edit.uuid
    has_moved = saved and saved.key != Site.key_of(new.start_urls)
    if has_moved and not set(site.start_urls) & set(new.start_urls):
        site.first_crawled_at = None
    site.name = new.name
    site.access = new.audience.access
    site.start_urls = new.start_urls
    site.key = Site.key_of(new.start_urls)
    site.saved_options = new.options.chosen()
    site.private_servers = new.private_servers
    if plan.changes_credentials:
        site.secrets = vault.seal(new.options.chosen(secret=True))
    if plan.gives_credentials and edits.keyholder_id(user) not in site.keyholders:
        site.keyholders.append(edits.keyholder_id(user))
    if not saved or "schedule" in changed:
        site.next_run_at = schedules.next_run(new.options.schedule, timezone.now())
    if not saved or "new_only_schedule" in changed:
        site.next_new_only_at = schedules.next_run(new.options.new_only_schedule, timezone.now())
    site.save()
    if not saved or "access" in changed:
        site.groups.set([Group.objects.get_or_create(name=name)[0] for name in new.audience.groups])
    if changed & recipes.OPTIONS:
        Template.objects.mark_due(site.pk)
    if has_moved:
        control.leave_address(site)
    site.refresh_from_db()
    return Saved(site, plan.differences)
