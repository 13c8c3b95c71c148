"""The two jobs of a child: saying what an address is, and sending to it."""

import logging
import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import unquote

from watches.notifier import confinement

MOST_SECONDS = 45
_ANSWER_SECONDS = 30
# The codes of failures.
UNKNOWN, PRIVATE, LOCAL, NO_ANSWER, REFUSED = "unknown", "private", "local", "no answer", "refused"

# These act on the machine itself, some of them through libraries that no audit hook sees.
_LOCAL_SERVICES = ("blink1", "dbus", "glib", "gnome", "macosx", "syslog", "windows")
# These pass a text on as it is, to a mail program or to someone's own.
_VERBATIM_SERVICES = ("email", "custom_json", "custom_form", "custom_xml")
# Each address can ask for another template, a picture, a key or an attachment by such a parameter.
_NAMES_A_FILE = re.compile(r"[?&;](?:template|\w*file|pgp\w*|\w*cert\w*)=", re.I)


class Failure(NamedTuple):
    code: str
    # In Apprise's words.
    detail: str = ""


class Service(NamedTuple):
    name: str
    # The servers that the address itself names.
    hosts: list[str]
    most_bytes: int
    # If not, the title takes some of the body's room.
    has_title: bool
    is_chat: bool


def describe(url: str, is_trusted: bool) -> Service | Failure:
    with _job(is_trusted):
        plugin = _plugin(url, is_trusted)
        if isinstance(plugin, Failure):
            return plugin
        # Many services put their token where a host would stand.
        takes_a_host = any("{host}" in template for template in plugin.templates)
        named = (getattr(plugin, "smtp_host", "") or plugin.host,) if takes_a_host else ()
        hosts = [host for host in named if host and re.search(r"[.:]|^localhost$", host, re.I)]
        is_chat = _module(plugin) not in _VERBATIM_SERVICES
        return Service(str(plugin.service_name), hosts, plugin.body_maxlen, plugin.title_maxlen > 0, is_chat)


def send(url: str, is_trusted: bool, title: str, body: str) -> Failure | None:
    import apprise

    with _job(is_trusted):
        plugin = _plugin(url, is_trusted)
        if isinstance(plugin, Failure):
            return plugin
        # Its own 4 seconds would take a slow answer for a failure, and the message would be sent again.
        plugin.socket_read_timeout = _ANSWER_SECONDS
        sender = apprise.Apprise(asset=plugin.asset)
        sender.add(plugin)
        with sender.notify(
            body, title, body_format="text", interpret_escapes=False, log_level=logging.WARNING
        ) as result:
            if result:
                return None
            if "address" in confinement.refused:
                return Failure(PRIVATE)
            said = " ".join(dict.fromkeys(entry.message for entry in result.logs()))
        return Failure(REFUSED, _without_secrets(said, url, plugin.host or "")[:300])


@contextmanager
def _job(is_trusted: bool) -> Iterator[None]:
    if not is_trusted:
        confinement.confine()
    confinement.refused.clear()
    # It has no handler, so it ends the process whatever a service is waiting for.
    signal.alarm(MOST_SECONDS)
    try:
        yield
    finally:
        signal.alarm(0)


def _plugin(url: str, is_trusted: bool) -> Any:
    import apprise

    if not is_trusted and _NAMES_A_FILE.search(unquote(url)):
        return Failure(LOCAL)
    asset = apprise.AppriseAsset(
        storage_mode="memory", app_id="Webcrawl", app_desc="Webcrawl", async_mode=False, interpret_emojis=False
    )
    plugin = apprise.Apprise.instantiate(url, asset=asset)
    if plugin is None:
        return Failure(UNKNOWN)
    if not is_trusted and _module(plugin) in _LOCAL_SERVICES:
        return Failure(LOCAL)
    return plugin


def _module(plugin: Any) -> str:
    return str(type(plugin).__module__.split(".")[2])


def _without_secrets(said: str, url: str, host: str) -> str:
    """A service's complaint may quote a part of the address."""
    for part in re.findall(r"[^/:@?&=#]{6,}", url.partition("://")[2]):
        if part != host or "." not in host:
            said = said.replace(part, "…")
    return said
