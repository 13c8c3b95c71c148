"""The site that imported pages go to. Unless told to, it is never one that more people may search."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any
from uuid import NAMESPACE_URL, UUID, uuid5

from django.utils.translation import gettext as _

from crawls.importing.exported import ExportedSite
from crawls.models import Site, vault
from crawls.options import SPECS, Options, as_written
from crawls.sites import audiences, edits, saving, url_lists
from crawls.sites.audiences import Audience
from crawls.sites.edits import Edit
from crawls.sites.forms import OptionsForm
from crawls.web import urls


class Destinations:
    def __init__(self, public: bool, tell: Callable[[str], None], other_secret_key: str = "") -> None:
        self._public = public
        self._tell = tell
        self._other_secret_key = other_secret_key
        # The ids of the sites that were made from a line that had no settings.
        self._without_settings: set[int] = set()

    def site_for(self, exported_site: ExportedSite, url: str) -> Site:
        # A site made from one file must not get all of a disk or of a server.
        root = urls.archive_of(url) if urls.is_in_folder(url) else urls.origin_of(url) + "/"
        start_urls = _start_urls(exported_site) or [url if exported_site.name else root]
        audience, limits = self._audience_and_limits(exported_site, url)
        uuid = exported_site.uuid or uuid5(NAMESPACE_URL, exported_site.name or root)
        known = _known_site(exported_site, start_urls)
        site = known
        while site and _is_open_to_more(site, limits):
            # The same again for the same file, so that a second import finds the site that the first one made.
            uuid = uuid5(uuid, " ".join([audience.access, *sorted(audience.groups)]))
            site = Site.objects.live().filter(uuid=uuid).first()
        if site is None:
            site = self._make(exported_site, uuid, start_urls, audience)
            if exported_site.audience is None and audience == audiences.SUPERUSERS and not known:
                self._tell(
                    _(
                        "The file does not say who may search “%s”, so only superusers may. "
                        "Choose others in the site's options, or import with --public."
                    )
                    % site.name
                )
        if known and known != site:
            self._tell(
                _(
                    "More people may search “%(known)s” than could see these pages, so they go to “%(site)s” "
                    "(%(access)s). With --public they would go to “%(known)s”, for everyone."
                )
                % {"known": known.name, "site": site.name, "access": audiences.of(site)}
            )
        if self._public:
            return saving.apply(site, Edit(audience=audiences.EVERYONE), None).site
        return site

    def _audience_and_limits(self, exported_site: ExportedSite, url: str) -> tuple[Audience, list[Audience]]:
        """The audience for a new site, and those that an existing site must be within to get the pages."""
        stated = audiences.EVERYONE if self._public else exported_site.audience
        if stated:
            return stated, [stated]
        # A file that does not say who could see its pages may be of any restricted site on their host.
        restrictions = _restrictions_on(url)
        may_be_restricted = restrictions or exported_site.name or exported_site.uuid
        audience = audiences.SUPERUSERS if may_be_restricted else audiences.SIGNED_IN
        return audience, [audiences.SIGNED_IN, *restrictions]

    def complete(self, site: Site, exported_site: ExportedSite) -> None:
        """Take the settings from a later line, and open the credentials that an earlier import had no key for."""
        if site.pk in self._without_settings:
            self._without_settings.remove(site.pk)
            start_urls = _start_urls(exported_site) or site.start_urls
            saving.apply(site, self._with_settings(Edit(start_urls=start_urls), exported_site), None)
        elif (
            self._other_secret_key and site.secrets and site.secrets == exported_site.settings.get("sealed_credentials")
        ):
            if opened := self._unseal(site.secrets):
                edit = Edit(options=self._checked(opened, site.name), permit=())
                site.secrets = saving.apply(site, edit, None).site.secrets
            else:
                self._tell(_("--secret-key does not open the credentials of “%s”.") % site.name)

    def _make(self, exported_site: ExportedSite, uuid: UUID, start_urls: list[str], audience: Audience) -> Site:
        edit = Edit(name=exported_site.name, start_urls=start_urls, audience=audience, uuid=uuid)
        site = saving.apply(None, self._with_settings(edit, exported_site), None).site
        if not exported_site.settings:
            self._without_settings.add(site.pk)
        return site

    def _with_settings(self, edit: Edit, exported_site: ExportedSite) -> Edit:
        written = exported_site.settings.get("options")
        values = dict(written) if isinstance(written, dict) else {}
        if sealed := str(exported_site.settings.get("sealed_credentials") or ""):
            opened = self._unseal(sealed)
            if opened is None:
                edit = replace(edit, sealed=sealed)
                self._tell(
                    _(
                        "The credentials of “%s” are sealed with another secret key, "
                        "so its crawls will pause. Enter them again, or import again with --secret-key."
                    )
                    % exported_site.name
                )
            values |= opened or {}
        if any(map(urls.is_local, edit.start_urls or ())) and not self._public:
            # The file's author would else choose what this machine hands out, and to whom.
            edit = replace(edit, audience=audiences.SUPERUSERS)
            self._tell(
                _(
                    "A site in the file offers this machine's own files for download, so only superusers "
                    "may search it. "
                    "Choose others in the site's options, or import with --public."
                )
            )
        options = self._checked(values, exported_site.name)
        # Only what was permitted where the site came from.
        permitted = exported_site.settings.get("private_servers")
        permit = []
        if isinstance(permitted, list):
            named = edits.named_urls(edit.start_urls or (), Options(**options))
            permit = [url for url in named if urls.server_of(url) in permitted]
        return replace(edit, options=options, permit=permit, is_from_file=True, may_share_address=True)

    def _unseal(self, sealed: str) -> dict[str, Any] | None:
        for secret_key in (self._other_secret_key, ""):
            try:
                opened = vault.unseal(sealed, secret_key)
            except vault.WrongKey:
                continue
            return opened if isinstance(opened, dict) else {}
        return None

    def _checked(self, values: dict[str, Any], site_name: str) -> dict[str, Any]:
        """An option that cannot be used here, such as rendering without a browser, is no reason to lose the pages."""
        values = {name: value for name, value in as_written(values).items() if name in SPECS}
        for name, errors in OptionsForm(values).errors.items():
            said = _("“%(site)s” is imported without its option %(name)s: %(why)s")
            self._tell(said % {"site": site_name, "name": name, "why": errors[0]})
            del values[name]
        form = OptionsForm(values)
        form.full_clean()
        return form.given()


def _is_open_to_more(site: Site, limits: list[Audience]) -> bool:
    audience = audiences.of(site)
    return not all(audience.is_within(limit) for limit in limits)


def _restrictions_on(url: str) -> list[Audience]:
    """The audiences of the sites on this URL's server that only some groups may search."""
    server = urls.server_of(url)
    restricted = Site.objects.live().filter(access=Site.Access.GROUPS).prefetch_related("groups")
    return [audiences.of(site) for site in restricted if server in map(urls.server_of, site.start_urls)]


def _start_urls(exported_site: ExportedSite) -> list[str]:
    written = exported_site.settings.get("start_urls")
    if not isinstance(written, list):
        return []
    listed = url_lists.parse("\n".join(map(str, written)))
    return listed.urls[: url_lists.MAX_URLS]


def _known_site(exported_site: ExportedSite, start_urls: list[str]) -> Site | None:
    live = Site.objects.live()
    if exported_site.uuid:
        # The same site may have been set up by hand in both places.
        return live.filter(uuid=exported_site.uuid).first() or live.at(start_urls).called(exported_site.name).first()
    name = exported_site.name or start_urls[0]
    made_by_import = live.filter(uuid=uuid5(NAMESPACE_URL, name))
    return made_by_import.first() or live.named(name).first() or live.at(start_urls).first()
