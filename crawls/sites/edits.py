"""What a site would be after an edit, and whether this person may make it so. `saving.apply` stores the result."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.contrib.auth.models import Group
from django.utils.translation import gettext as _

from crawls.models import Site, vault
from crawls.options import SPECS, Options, defaults_for
from crawls.sites import audiences, comparing, credentials, url_lists
from crawls.sites.audiences import Audience
from crawls.sites.comparing import Difference, Settings
from crawls.web import urls
from crawls.web.net import cookie_files, proxies
from crawls.web.scope import Scope

MAX_NAME = 200


@dataclass(frozen=True)
class Edit:
    """What is not given stays as it is."""

    name: str | None = None
    start_urls: Sequence[str] | None = None
    audience: Audience | None = None
    # Checked values, by the options' names. Giving an option its default unsets it.
    options: Mapping[str, Any] = field(default_factory=dict)
    # The credentials to remove, before any in `options` are added.
    forget: Collection[str] = ()
    # The URLs whose private servers a trusted editor permits. Unless given, those that this edit names.
    permit: Sequence[str] | None = None
    # A file comes from another installation. Groups that are missing here are made, and a taken name gets a number.
    is_from_file: bool = False
    # The identity for a new site.
    uuid: UUID | None = None
    # Credentials as `vault` sealed them, under a key that this installation lacks.
    sealed: str = ""
    # Whether the site may have the start URLs of another.
    may_share_address: bool = False


class Refused(ValueError):
    """`key` is "name", "start_urls", "access", "groups" or an option's name."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


@dataclass(frozen=True)
class Plan:
    settings: Settings
    differences: list[Difference]
    gives_credentials: bool
    # False if `sealed` stays as it is, as it must when it cannot be read.
    changes_credentials: bool


def is_trusted(user: Any) -> bool:
    """None stands for the command line."""
    return user is None or bool(user.is_superuser)


def may_edit(site: Site, user: Any) -> bool:
    """For someone who may crawl. A folder on this machine is for superusers."""
    return is_trusted(user) or not any(map(urls.is_local, site.start_urls))


def keyholder_id(user: Any) -> int | None:
    """How `Site.keyholders` lists someone who gave the site credentials."""
    return Site.COMMAND_LINE if user is None else user.pk


def named_urls(start_urls: Sequence[str], options: Options) -> list[str]:
    """Every address on the network that a site's settings name."""
    named = [url for url in start_urls if not urls.is_local(url)] + [*map(proxies.address_of, options.proxy)]
    if options.login_url:
        named.append(options.login_url)
    return named


def plan(site: Site | None, edit: Edit, user: Any, permitted: Sequence[str] = ()) -> Plan:
    """`permitted` are the private servers that the editor permits now. Raises Refused."""
    saved_credentials, is_readable = _saved_credentials(site)
    old = _settings_of(site, saved_credentials)
    if not is_trusted(user) and any(map(urls.is_local, [*old.start_urls, *(edit.start_urls or ())])):
        raise Refused("start_urls", _("Only a superuser can save a site that reads this machine's own folders."))
    start_urls = _start_urls(site, edit, user)

    given_credentials = {name: value for name, value in edit.options.items() if SPECS[name].secret}
    if cookie_file := given_credentials.get("cookie_file"):
        scope = edit.options.get("scope", old.options.scope)
        given_credentials["cookie_file"] = _own_cookies(cookie_file, start_urls, scope)
    kept_credentials = {name: value for name, value in saved_credentials.items() if name not in edit.forget}
    new_credentials = credentials.merged(kept_credentials, given_credentials)
    changes_credentials = bool(edit.forget or given_credentials)
    stays_sealed = not is_readable and not changes_credentials
    options = _options(old.options if site else defaults_for(start_urls), edit, new_credentials)

    named_servers = {urls.server_of(url) for url in named_urls(start_urls, options)}
    # Proxies that cannot be read may be among the permitted servers.
    still_permitted = [server for server in old.private_servers if server in named_servers or stays_sealed]
    new = Settings(
        name=_name(site, edit, start_urls),
        start_urls=start_urls,
        audience=_audience(old.audience, edit, user),
        options=options,
        private_servers=list(dict.fromkeys([*still_permitted, *permitted])),
    )
    if site and _has_others_credentials(site, user):
        are_all_given_again = new_credentials == credentials.merged({}, given_credentials)
        _guard_credentials(old, new, keeps_any=stays_sealed or not are_all_given_again)
    return Plan(
        settings=new,
        differences=list(comparing.between(old, new)) if site else [],
        gives_credentials=any(given_credentials.values()) or bool(edit.sealed),
        changes_credentials=changes_credentials,
    )


def _own_cookies(cookie_file: str, start_urls: Sequence[str], scope_kind: str) -> str:
    """A browser's file holds all of its user's sessions, and only this site's may be stored."""
    scope = Scope(scope_kind, start_urls)
    hosts = {urls.host_and_port(url)[0] for url in start_urls}
    own = [
        cookie.line
        for cookie in cookie_files.parse(cookie_file)
        if any(map(cookie.is_for_host, hosts)) or scope.has_host(f"http://{cookie.domain or 'invalid'}/")
    ]
    if not own:
        message = _("The file has no cookie for %s. Sign in there, and save the cookies again.")
        raise Refused("cookie_file", message % min(hosts))
    return "\n".join(own)


def _saved_credentials(site: Site | None) -> tuple[dict[str, Any], bool]:
    """The credentials, and whether this installation's key opens them."""
    if site is None:
        return {}, True
    try:
        return vault.unseal(site.secrets) or {}, True
    except vault.WrongKey:
        return {}, False


def _settings_of(site: Site | None, saved_credentials: dict[str, Any]) -> Settings:
    if site is None:
        return Settings(name="", start_urls=[], audience=audiences.SIGNED_IN, options=Options(), private_servers=[])
    options = Options.load(site.saved_options | saved_credentials)
    return Settings(site.name, site.start_urls, audiences.of(site), options, site.private_servers)


def _options(old: Options, edit: Edit, secrets: dict[str, Any]) -> Options:
    values = old.chosen()
    if old.login_field and "login_field" not in secrets:
        values = {name: value for name, value in values.items() if name not in credentials.SIGN_IN_OPTIONS}
    values |= {name: value for name, value in edit.options.items() if not SPECS[name].secret}
    # As the database will give them back, so that a tuple does not differ from its list.
    return Options.load(json.loads(json.dumps(values | secrets)))


def _start_urls(site: Site | None, edit: Edit, user: Any) -> list[str]:
    if site and edit.start_urls is None:
        return list(site.start_urls)
    start_urls = list(dict.fromkeys(edit.start_urls or ()))
    if not start_urls:
        raise Refused("start_urls", _("Enter the address of a site."))
    if len(start_urls) > url_lists.MAX_URLS:
        raise Refused("start_urls", _("Give at most %(limit)d.") % {"limit": url_lists.MAX_URLS})
    if site and Site.key_of(start_urls) == site.key:
        return start_urls
    if other := Site.objects.at(start_urls).first():
        if user and user.is_authenticated and not Site.objects.visible_to(user).contains(other):
            raise Refused("start_urls", _("You may not crawl this address. Ask an admin."))
        if not edit.may_share_address:
            raise Refused("start_urls", _("The site “%s” has this address already.") % other.name)
    return start_urls


def _name(site: Site | None, edit: Edit, start_urls: Sequence[str]) -> str:
    name = " ".join((edit.name or "").split())
    if len(name) > MAX_NAME or not name.isprintable():
        raise Refused("name", _("A name is one line of up to %d characters.") % MAX_NAME)
    if site and name in ("", site.name):
        return site.name
    others = Site.objects.exclude(pk=site.pk) if site else Site.objects.all()
    if name and not others.called(name).exists():
        return name
    if name and not edit.is_from_file:
        raise Refused("name", _("Another site is called “%s”. Choose another name.") % name)
    if site:
        return site.name
    return _unused_name(name or _name_from(start_urls))


def _unused_name(wanted: str) -> str:
    """With a number after it, if another site has the name."""
    # This leaves room for the number.
    stem = wanted[: MAX_NAME - 10]
    name, number = stem, 1
    while Site.objects.called(name).exists():
        number += 1
        name = f"{stem} ({number})"
    return name


def _name_from(start_urls: Sequence[str]) -> str:
    first, *others = start_urls
    without_scheme = urls.readable(first).partition("//")[2]
    name = without_scheme.removesuffix("/")[:180] or first
    return f"{name} +{len(others)}" if others else name


def _audience(old: Audience, edit: Edit, user: Any) -> Audience:
    if edit.audience is None or edit.audience == old:
        return old
    may_make_groups = edit.is_from_file and is_trusted(user)
    names = set()
    for name in edit.audience.groups:
        group = Group.objects.filter(name=name).first() or Group.objects.filter(name__iexact=name).first()
        if group is None and not may_make_groups:
            raise Refused("groups", _("No group is called “%s”. An admin can make it.") % name[:150])
        names.add(group.name if group else name)
    is_ordinary_user = not is_trusted(user) and user.is_authenticated
    is_for_groups = edit.audience.access == Site.Access.GROUPS
    if is_ordinary_user and is_for_groups and not user.groups.filter(name__in=names).exists():
        raise Refused("groups", _("Choose a group that you are in, or you could not see the site."))
    return Audience(edit.audience.access, frozenset(names))


def _has_others_credentials(site: Site, user: Any) -> bool:
    return not is_trusted(user) and any(holder != keyholder_id(user) for holder in site.keyholders)


def _guard_credentials(old: Settings, new: Settings, keeps_any: bool) -> None:
    """Someone who does not know a password may neither publish what it opened nor use it on other pages."""
    if not new.audience.is_within(old.audience):
        raise Refused(
            "access",
            _("This site was given someone else's credentials, so only a superuser can let more people search it."),
        )
    if not keeps_any:
        return
    key = credentials.setting_that_would_leak(old.start_urls, old.options, new.start_urls, new.options)
    if key:
        raise Refused(
            key,
            _(
                "This change could send the saved credentials somewhere new, and they are someone else's. "
                "Enter all of them again, have them forgotten, or ask a superuser."
            ),
        )
