"""What an edit changes in a site, in words that never show a secret."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.utils.text import Truncator, capfirst
from django.utils.translation import gettext as _

from crawls.options import SPECS, Options
from crawls.sites.audiences import Audience
from crawls.web import urls

_MOST_CHARS = 300


@dataclass(frozen=True)
class Settings:
    """Everything about a site that an edit can change."""

    name: str
    start_urls: list[str]
    audience: Audience
    options: Options
    private_servers: list[str]


@dataclass(frozen=True)
class Difference:
    # As the API calls it.
    key: str
    label: str
    old: str
    new: str

    def __str__(self) -> str:
        return f"{self.label}: {self.old} → {self.new}"


def between(old: Settings, new: Settings) -> Iterator[Difference]:
    if old.name != new.name:
        yield Difference("name", _("Name"), old.name, new.name)
    if old.start_urls != new.start_urls:
        before, after = ([urls.readable(url) for url in each.start_urls[:50]] for each in (old, new))
        yield Difference("start_urls", capfirst(_("start URLs")), _shown(before), _shown(after))
    if old.audience != new.audience:
        yield Difference("access", _("Who may search it"), str(old.audience), str(new.audience))
    for name, spec in SPECS.items():
        before, after = getattr(old.options, name), getattr(new.options, name)
        if before != after:
            yield Difference(name, str(spec.field.label), *_option_texts(name, before, after))
    if set(old.private_servers) != set(new.private_servers):
        label = capfirst(_("permitted private servers"))
        yield Difference("private_servers", label, _shown(old.private_servers), _shown(new.private_servers))


def _option_texts(name: str, old: Any, new: Any) -> tuple[str, str]:
    if SPECS[name].secret or name == "ca_file":
        return _("saved") if old else _shown(old), _shown(new) if not new else _("replaced") if old else _("saved")
    if name == "rules":
        return str(len(old)), _("%d, edited") % len(new) if len(old) == len(new) else str(len(new))
    if name == "depth":
        return "all" if old is None else str(old), "all" if new is None else str(new)
    return _shown(old), _shown(new)


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return _("on") if value else _("off")
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, list | tuple):
        value = ", ".join(value)
    return _("not set") if value in (None, "") else Truncator(str(value)).chars(_MOST_CHARS)
