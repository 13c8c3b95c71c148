"""Who may search a site, as a value that can be compared. It is how every edit and import knows whether it widens."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from crawls.models import Site

Access = Site.Access

_NARROW_TO_WIDE = [Access.GROUPS, Access.USERS, Access.PUBLIC]


@dataclass(frozen=True)
class Audience:
    access: str
    # By name, since ids differ between installations. Empty unless `access` is "groups".
    groups: frozenset[str] = frozenset()

    def __str__(self) -> str:
        if self.access != Access.GROUPS:
            return str(Access(self.access).label)
        if not self.groups:
            return _("Only superusers")
        return _("Members of %s") % ", ".join(sorted(self.groups))

    def is_within(self, other: "Audience") -> bool:
        """Whether everyone in this audience is in the other too."""
        if self.access == other.access == Access.GROUPS:
            return {name.casefold() for name in self.groups} <= {name.casefold() for name in other.groups}
        return _NARROW_TO_WIDE.index(Access(self.access)) <= _NARROW_TO_WIDE.index(Access(other.access))


EVERYONE = Audience(Access.PUBLIC.value)
SIGNED_IN = Audience(Access.USERS.value)
SUPERUSERS = Audience(Access.GROUPS.value)


def of(site: Site) -> Audience:
    if site.access != Access.GROUPS:
        return Audience(site.access)
    return Audience(site.access, frozenset(group.name for group in site.groups.all()))


def chosen(access: str, groups: Iterable[str], touched: Collection[str]) -> Audience:
    """What someone means by a choice of access and some groups. Raises ValueError.

    `touched` says which of "access" and "groups" they set themselves. The site's present access plays no part, so the
    same request means the same when it is sent twice.
    """
    names = frozenset(groups)
    if names and access != Access.GROUPS and "groups" in touched:
        if access == Access.PUBLIC and "access" in touched:
            raise ValueError(_("A site cannot be both public and for some groups. Choose one of the two."))
        # Nobody names a group in order that everyone may search.
        access = Access.GROUPS.value
    if access != Access.GROUPS:
        return Audience(access)
    if not names:
        raise ValueError(_("Choose at least one group."))
    return Audience(access, names)


def written(access: Any, groups: Any) -> Audience:
    """The audience that a site file or an export states. Raises ValueError."""
    if isinstance(groups, str):
        groups = [groups]
    names = groups or []
    if not isinstance(names, list) or not all(_is_group_name(name) for name in names):
        raise ValueError("groups: " + _('Write a list of names, such as ["Searchers"].'))
    access = str(access or Access.GROUPS).strip().lower()
    if access not in Access.values:
        raise ValueError("access: " + _("Choose one of: %s.") % ", ".join(Access.values))
    if names and access == Access.PUBLIC:
        raise ValueError(_("A site cannot be both public and for some groups. Choose one of the two."))
    if names:
        return Audience(Access.GROUPS.value, frozenset(name.strip() for name in names))
    return Audience(access)


def _is_group_name(name: Any) -> bool:
    return isinstance(name, str) and 0 < len(name.strip()) <= 150 and name.isprintable()
