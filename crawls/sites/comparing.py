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
_MOST_URLS = 50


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
        label = capfirst(_("start URLs"))
        yield Difference("start_urls", label, _shown_urls(old.start_urls), _shown_urls(new.start_urls))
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
    """The old and the new value, which differ, as they are shown."""
    if SPECS[name].secret or name == "ca_file":
        if old and new:
            return _("saved"), _("replaced")
        return _shown_secret(old), _shown_secret(new)
    if name == "rules":
        if len(old) == len(new):
            return str(len(old)), _("%d, edited") % len(new)
        return str(len(old)), str(len(new))
    if name == "depth":
        return _shown_depth(old), _shown_depth(new)
    return _shown(old), _shown(new)


def _shown_secret(value: Any) -> str:
    return _("saved") if value else _("not set")


def _shown_depth(depth: int | None) -> str:
    return "all" if depth is None else str(depth)


def _shown_urls(start_urls: list[str]) -> str:
    return _shown([urls.readable(url) for url in start_urls[:_MOST_URLS]])


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return _("on") if value else _("off")
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, list | tuple):
        value = ", ".join(value)
    return _("not set") if value in (None, "") else Truncator(str(value)).chars(_MOST_CHARS)
