"""Keeping this process from private addresses, from its own machine's files, and from running programs.

It works at the level of Python's sockets and files, so it holds for each of Apprise's services and for redirects.
"""

import os
import socket
import ssl
import sys
import zoneinfo
from functools import cache
from ipaddress import ip_address
from pathlib import Path
from typing import Any

from crawls.web.net import addresses

_SENDING = ("socket.connect", "socket.sendto", "socket.sendmsg")
_FORBIDDEN = ("subprocess.", "os.system", "os.exec", "os.fork", "os.posix_spawn", "os.spawn", "syslog.")
_KEPT_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "TZ")

# What was refused since a caller last cleared this. A service may swallow the error itself.
refused: list[str] = []


def is_open_to_all(address: str) -> bool:
    """Whether it is public, and not one of this machine's."""
    try:
        if not addresses.is_public(address):
            return False
    except ValueError:
        return False
    parsed = ip_address(address)
    parsed = getattr(parsed, "ipv4_mapped", None) or parsed
    try:
        with socket.socket(socket.AF_INET if parsed.version == 4 else socket.AF_INET6) as probe:
            probe.bind((str(parsed), 0))
    except OSError:
        return True
    return False


@cache
def confine() -> None:
    kept = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
    certificates = ssl.get_default_verify_paths()
    libraries = (sys.prefix, sys.base_prefix, *(each for each in sys.path if each.endswith("-packages")))
    places = (*libraries, *zoneinfo.TZPATH, certificates.cafile, certificates.capath, *kept.values(), "/etc/localtime")
    readable = [Path(each).resolve() for each in places if each]
    # They hold the server's own secrets, and perhaps a proxy that would connect in this process's place.
    os.environ.clear()
    os.environ.update(kept)
    sys.dont_write_bytecode = True

    def check(event: str, args: tuple[Any, ...]) -> None:
        if event in _SENDING and args[1] is not None:
            # A name would be looked up again after the check, so only a number passes.
            if not (isinstance(args[1], tuple) and is_open_to_all(str(args[1][0]))):
                _refuse("address")
        elif event == "open" and not isinstance(args[0], int):
            path = Path(os.fsdecode(args[0])).resolve()
            is_writing = args[2] & (os.O_WRONLY | os.O_RDWR)
            if is_writing or not any(path.is_relative_to(each) for each in readable):
                _refuse("file")
        elif event.startswith(_FORBIDDEN):
            _refuse("program")

    sys.addaudithook(check)


def _refuse(what: str) -> None:
    refused.append(what)
    raise PermissionError(f"This {what} is for superusers only.")
