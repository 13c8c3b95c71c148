"""The site that imported pages go to. Unless told to, it is never one that more people may search."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any
from uuid import NAMESPACE_URL, UUID, uuid5

from crawls import audiences, site_edits, sites, url_lists, vault
from crawls.audiences import Audience
from crawls.forms import OptionsForm
from crawls.importing.exported import Origin
from crawls.models import Site
from crawls.options import SPECS, Options
from crawls.site_edits import Edit
from crawls.web import urls


class Destinations:
    def __init__(self, public: bool, tell: Callable[[str], None], other_secret_key: str = "") -> None:
        self._public, self._tell, self._other_secret_key = public, tell, other_secret_key

    def site_for(self, origin: Origin, url: str) -> Site:
        root = url[: url.index("/", 8) + 1]
        start_urls = _start_urls(origin) or [url if origin.name else root]
        # A version 1 export may be of a site for one group, and does not say so.
        unstated = audiences.SUPERUSERS if origin.name or origin.uuid else audiences.SIGNED_IN
        audience = audiences.EVERYONE if self._public else origin.audience or unstated
        uuid = origin.uuid or uuid5(NAMESPACE_URL, origin.name or root)
        site = known = _known_site(origin, start_urls)
        while site and not self._may_take(site, origin, audience, url):
            # The same again for the same file, so that a second import finds the site that the first one made.
            uuid = uuid5(uuid, " ".join([audience.access, *sorted(audience.groups)]))
            site = Site.objects.live().filter(uuid=uuid).first()
        if site is None:
            site = self._make(origin, uuid, start_urls, audience)
            if origin.audience is None and audience == audiences.SUPERUSERS and not known:
                self._tell(
                    f"The file does not say who may search “{site.name}”, so only superusers may. "
                    "Choose others in the site's options, or import with --public."
                )
        if known and known != site:
            self._tell(
                f"More people may search “{known.name}” than could see these pages, so they go to “{site.name}” "
                f"({audiences.of(site)}). With --public they would go to “{known.name}”, for everyone."
            )
        return sites.apply(site, Edit(audience=audiences.EVERYONE), None).site if self._public else site

    def _may_take(self, site: Site, origin: Origin, audience: Audience, url: str) -> bool:
        own = audiences.of(site)
        if own.is_within(audience) or origin.audience or not origin.name or own == audiences.EVERYONE:
            return own.is_within(audience)
        # Names were not unique in version 1, so the page may be from any site on its host.
        others = Site.objects.live().prefetch_related("groups")
        on_host = (other for other in others if urls.server_of(url) in map(urls.server_of, other.start_urls))
        return all(own.is_within(audiences.of(other)) for other in on_host)

    def _make(self, origin: Origin, uuid: UUID, start_urls: list[str], audience: Audience) -> Site:
        edit = Edit(origin.name, start_urls, audience, uuid=uuid, is_from_file=True, may_share_address=True)
        written = origin.settings.get("options")
        values = dict(written) if isinstance(written, dict) else {}
        if sealed := str(origin.settings.get("sealed_credentials") or ""):
            if (opened := self._unseal(sealed)) is None:
                edit = replace(edit, sealed=sealed)
                self._tell(
                    f"The credentials of “{origin.name}” are sealed with another secret key, so its crawls will pause. "
                    "Enter them again, or delete the site and import with --secret-key."
                )
            values |= opened or {}
        options = self._checked(values, origin.name)
        # Only what was permitted where the site came from.
        permitted = origin.settings.get("private_servers")
        named = site_edits.named_urls(start_urls, Options(**options)) if isinstance(permitted, list) else []
        permit = [url for url in named if urls.server_of(url) in (permitted or ())]
        return sites.apply(None, replace(edit, options=options, permit=permit), None).site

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
        values = {name: value for name, value in values.items() if name in SPECS}
        if values.get("depth", 0) is None:
            values["depth"] = "all"
        for name, errors in OptionsForm(values).errors.items():
            self._tell(f"“{site_name}” is imported without its option {name}: {errors[0]}")
            del values[name]
        form = OptionsForm(values)
        form.full_clean()
        return form.given()


def _start_urls(origin: Origin) -> list[str]:
    written = origin.settings.get("start_urls")
    listed = url_lists.parse("\n".join(map(str, written))) if isinstance(written, list) else url_lists.UrlList()
    return listed.urls[: url_lists.MAX_URLS]


def _known_site(origin: Origin, start_urls: list[str]) -> Site | None:
    live = Site.objects.live()
    if origin.uuid:
        # The same site may have been set up by hand in both places.
        return live.filter(uuid=origin.uuid).first() or live.at(start_urls).called(origin.name).first()
    made_before = live.filter(uuid=uuid5(NAMESPACE_URL, origin.name or start_urls[0]))
    return made_before.first() or live.named(origin.name or start_urls[0]).first() or live.at(start_urls).first()
