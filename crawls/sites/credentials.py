"""Keeping a site's credentials through edits, and knowing which edits would send them somewhere new."""

from collections.abc import Mapping, Sequence
from typing import Any

from crawls.options import SPECS, Options
from crawls.web import ids, urls
from crawls.web.scope import Scope

NAMES = tuple(name for name, spec in SPECS.items() if spec.secret)
# They are no secret, but the saved sign-in fields are of no use without them.
SIGN_IN_OPTIONS = ("login_url", "login_check")
_SCOPES_NARROW_TO_WIDE = ("folder", "host", "domain")


def merged(saved: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """A header, cookie or sign-in field replaces only the saved one of its name. An empty value removes the option."""
    result = dict(saved)
    for option, value in given.items():
        if not value:
            result.pop(option, None)
        elif option in ("header", "cookie", "login_field"):
            replaced = {_name(option, item) for item in _items(option, value)}
            kept = [item for item in _items(option, saved.get(option, ())) if _name(option, item) not in replaced]
            result[option] = [*kept, *value]
        else:
            result[option] = value if isinstance(value, str) else list(value)
    return result


def _items(option: str, lines: Sequence[str]) -> list[str]:
    if option == "cookie":
        return [pair.strip() for line in lines for pair in line.split(";") if pair.strip()]
    return list(lines)


def _name(option: str, item: str) -> str:
    if option == "header":
        return item.partition(":")[0].strip().lower()
    return item.partition("=")[0]


def setting_that_would_leak(old_urls: Sequence[str], old: Options, new_urls: Sequence[str], new: Options) -> str:
    """The setting by which credentials would reach addresses that they did not reach before, or ""."""
    old_scope = Scope(old.scope, old_urls)
    if not all(ids.root(url) in old_scope for url in new_urls):
        return "start_urls"
    if _any_without_tls(new_urls) and not _any_without_tls(old_urls):
        return "start_urls"
    if _SCOPES_NARROW_TO_WIDE.index(new.scope) > _SCOPES_NARROW_TO_WIDE.index(old.scope):
        return "scope"
    old_sign_in_origin = old.login_url and urls.origin_of(old.login_url)
    if new.login_url and urls.origin_of(new.login_url) != old_sign_in_origin:
        return "login_url"
    for name in ("proxy", "ca_file", "insecure", "old_tls"):
        value = getattr(new, name)
        if value and value != getattr(old, name):
            return name
    return ""


def _any_without_tls(start_urls: Sequence[str]) -> bool:
    return any(url.startswith(("http:", "ftp:")) for url in start_urls)
