"""Saving a site from its start URLs and options."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from django.utils import timezone

from crawls import schedules, vault
from crawls.models import Site
from crawls.options import Options
from crawls.web import addresses, proxies, urls


def key_of(start_urls: Sequence[str]) -> int:
    return urls.digest("\n".join(sorted({urls.canonical(url) for url in start_urls})))


def save(start_urls: Sequence[str], options: Options, trusted: bool, access: str | None = None) -> Site:
    """The site with these start URLs, made or updated.

    Only a `trusted` saver, a superuser or the command line, permits the private servers that it names.
    """
    values: dict[str, Any] = {"saved_options": options.chosen(), "secrets": vault.seal(options.chosen(secret=True))}
    if access:
        values["access"] = access
    if trusted:
        values["private_servers"] = private_servers(start_urls, options)
    if not Site.objects.filter(key=key_of(start_urls), saved_options__schedule=options.schedule).exists():
        values["next_run_at"] = schedules.next_run(options.schedule, timezone.now())
    first = {**values, "start_urls": list(start_urls), "name": _name(start_urls)}
    return Site.objects.update_or_create(key=key_of(start_urls), defaults=values, create_defaults=first)[0]


def private_servers(start_urls: Sequence[str], options: Options) -> list[str]:
    named = [*start_urls, *map(proxies.address_of, options.proxy), *filter(None, [options.login_url])]
    servers = {urls.server_of(url): url for url in named}
    with ThreadPoolExecutor(16) as pool:
        private = pool.map(addresses.is_private_host, servers.values())
    return [server for server, is_private in zip(servers, private, strict=True) if is_private]


def _name(start_urls: Sequence[str]) -> str:
    name = urls.readable(start_urls[0]).partition("//")[2].removesuffix("/")[:180]
    return name if len(start_urls) == 1 else f"{name} +{len(start_urls) - 1}"
