"""Reading settings from the environment. A bad value stops start-up with one line that says how to mend it."""

import contextlib
import importlib.util
import os
import re
import secrets
import sys
import tempfile
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any
from urllib.parse import quote
from zoneinfo import ZoneInfo

import environ
import platformdirs
import tzlocal

from webcrawl.startup.language import gettext as _

env = environ.Env()

_ROOT = Path(__file__).resolve().parents[1]
IN_CHECKOUT = (_ROOT / "manage.py").exists()


def data_dir() -> Path:
    default = _ROOT / "data" if IN_CHECKOUT else platformdirs.user_data_path("webcrawl")
    folder = Path(env.str("WEBCRAWL_DATA_DIR", "") or default).expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        said = _("The data folder %(path)s cannot be made: %(why)s. Set WEBCRAWL_DATA_DIR to another.")
        sys.exit(said % {"path": folder, "why": _(error.strerror or "")})
    return folder


def secret_key(folder: Path) -> str:
    if key := os.environ.get("WEBCRAWL_SECRET_KEY"):
        return key
    path = folder / "secret-key"
    try:
        if not path.exists():
            # Linking a finished file lets processes that start together agree on one key.
            with tempfile.NamedTemporaryFile("w", dir=folder) as draft, contextlib.suppress(FileExistsError):
                print(secrets.token_urlsafe(48), file=draft, flush=True)
                os.link(draft.name, path)
        return path.read_text().strip()
    except OSError as error:
        said = _("%(path)s cannot be used: %(why)s. Set WEBCRAWL_DATA_DIR to a folder of your own.")
        sys.exit(said % {"path": path, "why": _(error.strerror or "")})


def database(folder: Path) -> dict[str, Any]:
    url = os.environ.get("DATABASE_URL", "").strip()
    if not url:
        options = {
            # Without both WAL and IMMEDIATE, concurrent transactions fail instead of waiting.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
        }
        path = folder / "webcrawl.sqlite3"
        return {"ENGINE": "django.db.backends.sqlite3", "NAME": path, "OPTIONS": options, "CONN_MAX_AGE": 60}
    return mysql(url, "DATABASE_URL")


def mysql(url: str, name: str) -> dict[str, Any]:
    """Django's settings for this database. `name` is the variable or flag that gave the URL."""
    config: dict[str, Any] = {}
    if scheme := re.match(r"(mysql|mariadb)://", url, re.I):
        with contextlib.suppress(ValueError):
            config = env.db_url_config("mysql://" + url[scheme.end() :])
    if not config.get("NAME"):
        sys.exit(
            name + _(" must look like mysql://user:password@host:3306/name, with any # / ? in it percent-escaped.")
        )
    if importlib.util.find_spec("MySQLdb") is None:
        sys.exit(
            "MySQL needs mysqlclient. Install a compiler, pkg-config and the client headers (Debian: apt install "
            "build-essential pkg-config python3-dev default-libmysqlclient-dev; macOS: brew install mysql "
            f"pkg-config), then run: {sys.executable} -m pip install mysqlclient"
        )
    # Leases compare the server's NOW() with times that Django writes in UTC.
    options = {"charset": "utf8mb4", "connect_timeout": 5, "init_command": "SET time_zone = '+00:00'"}
    options |= config.get("OPTIONS", {})
    return config | {"OPTIONS": options, "CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}


def broker_url() -> str:
    url = os.environ.get("CELERY_BROKER_URL", "").strip()
    if url and not re.match(r"(rediss?|redis\+socket|sentinel|amqps?|pyamqp)://", url):
        sys.exit(_("CELERY_BROKER_URL must look like redis://host:6379/0 or amqp://user:password@host//"))
    return url


def public_url() -> str:
    url = env.str("WEBCRAWL_URL", "").strip().rstrip("/").lower()
    if url and not re.fullmatch(r"https?://[^/@?#\s]+", url):
        sys.exit(_("WEBCRAWL_URL must look like https://search.example.com, with no path."))
    return str(url)


def allowed_networks() -> tuple[IPv4Network | IPv6Network, ...]:
    try:
        written = re.findall(r"[^\s,;]+", env.str("WEBCRAWL_ALLOWED_NETWORKS", ""))
        return tuple(ip_network(each, strict=False) for each in written)
    except ValueError as error:
        sys.exit(_("WEBCRAWL_ALLOWED_NETWORKS: %s. Write ranges as 10.0.0.0/8,192.168.1.0/24.") % error)


def number(name: str, default: int, least: int) -> int:
    written = env.str(name, "").strip() or str(default)
    if not written.isdecimal() or int(written) < least:
        sys.exit(_("%(name)s must be a whole number, %(least)d or more.") % {"name": name, "least": least})
    return int(written)


def time_zone() -> str:
    name = env.str("WEBCRAWL_TIME_ZONE", "") or tzlocal.get_localzone_name() or "UTC"
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        sys.exit(_("“%s” is not a time zone. Set WEBCRAWL_TIME_ZONE to one such as Asia/Shanghai.") % name)


def mail() -> dict[str, Any]:
    """The sender, and the arguments of Django's SMTP back end. It is empty if the server sends no mail."""
    url = os.environ.get("WEBCRAWL_MAIL_URL", "").strip()
    if not url:
        return {}
    config: dict[str, Any] = {}
    if re.match(r"smtp(\+tls|\+ssl)?://", url):
        with contextlib.suppress(ValueError):
            config = env.email_url_config(url)
    if not config.get("EMAIL_HOST"):
        sys.exit(
            _(
                "WEBCRAWL_MAIL_URL must look like smtp+ssl://user:password@host:465, "
                "with any # / ? in it percent-escaped."
            )
        )
    use_tls, use_ssl = config.get("EMAIL_USE_TLS", False), config.get("EMAIL_USE_SSL", False)
    sender = os.environ.get("WEBCRAWL_MAIL_FROM", "").strip() or config["EMAIL_HOST_USER"] or ""
    if "@" not in sender:
        sys.exit(_("Set WEBCRAWL_MAIL_FROM to the address that mail is sent from."))
    server = {
        "host": config["EMAIL_HOST"],
        "port": config["EMAIL_PORT"] or (465 if use_ssl else 587 if use_tls else 25),
        "username": config["EMAIL_HOST_USER"],
        "password": config["EMAIL_HOST_PASSWORD"],
        "use_tls": use_tls,
        "use_ssl": use_ssl,
    }
    return {"sender": sender, "server": server}


def search_url() -> str:
    url = os.environ.get("WEBCRAWL_SEARCH_URL", "").strip()
    if not url:
        return ""
    parts = re.fullmatch(
        r"(https?://)([^/?#]*@)?((?:[\w.-]+|\[[\da-f:]+\])(?::(\d{1,5}))?/[a-z0-9][a-z0-9_-]{0,99}/?)", url
    )
    if not parts or int(parts[4] or 0) > 65535:
        sys.exit(
            _(
                "WEBCRAWL_SEARCH_URL must look like https://user:password@host:9200/name, "
                "with a name of lower-case letters and digits, and any # / ? in the password percent-escaped."
            )
        )
    if importlib.util.find_spec("opensearchpy") is None:
        sys.exit(_("WEBCRAWL_SEARCH_URL needs an extra: pip install 'webcrawl-search[opensearch]'"))
    # `urlsplit` refuses some characters in a password, with a message that quotes it.
    return parts[1] + quote(parts[2] or "", safe="%:@") + parts[3]


def search_ca_file() -> str:
    path = os.environ.get("WEBCRAWL_SEARCH_CA_FILE", "").strip()
    if path and not os.path.isfile(path):
        sys.exit(_("WEBCRAWL_SEARCH_CA_FILE names %s, which is not a file.") % path)
    return path
