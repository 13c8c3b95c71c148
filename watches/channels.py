"""Where a watch's messages go: reading what someone typed, keeping it secret, and sending to it.

A channel is an Apprise URL or, with the server's own mail settings, an email address.
"""

import re
import smtplib
import unicodedata
from collections.abc import Callable, Sequence
from queue import Empty, LifoQueue
from typing import NamedTuple, TypeVar
from urllib.parse import parse_qs, urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.mail import EmailMessage
from django.core.mail.backends.smtp import EmailBackend
from django.core.validators import validate_email
from django.utils.crypto import salted_hmac
from django.utils.encoding import force_str
from django.utils.translation import gettext as _

from crawls.models import vault
from crawls.terminal import plain
from crawls.web.net import addresses
from crawls.web.outcomes import NoPage
from crawls.web.sandbox.pool import Child, Limits
from watches.models import Watch
from watches.notifier import confinement, jobs
from watches.notifier.jobs import Failure, Service

T = TypeVar("T")

MOST_CHANNELS = 10
LONGEST_ADDRESS = 2000
NO_MAIL, OTHER_KEY = "no mail", "other key"

_MAIL = Service("Email", [], most_bytes=100_000, has_title=True, is_chat=False)
_MAIL_SECONDS = 20
_LIMITS = Limits(seconds=20, megabytes=4096)
# By whether they are trusted. Loading Apprise takes a second, so a child is kept for the next message.
_idle_children: dict[bool, LifoQueue[Child]] = {True: LifoQueue(), False: LifoQueue()}


class Channel(NamedTuple):
    address: str
    # What may be shown of it.
    label: str

    @property
    def id(self) -> str:
        return salted_hmac("watches.channels", self.address).hexdigest()[:16]

    @property
    def is_email(self) -> bool:
        return "://" not in self.address


def of(watch: Watch) -> list[Channel]:
    """Empty if they were saved under another secret key."""
    try:
        return [Channel(each["address"], each["label"]) for each in vault.unseal(watch.sealed_channels) or ()]
    except vault.WrongKey:
        return []


def seal(channels: Sequence[Channel]) -> str:
    return vault.seal([each._asdict() for each in channels])


def split(typed: str) -> list[str]:
    """Email addresses may stand on one line, with commas between them."""
    words = unicodedata.normalize("NFKC", typed).split()
    parts = (part for word in words for part in ([word] if "://" in word else re.split("[,;、]", word)))
    return list(dict.fromkeys(filter(None, (part.strip("<>,;") for part in parts))))


def read(typed: str, is_trusted: bool) -> Channel:
    """Raises ValueError, whose message does not quote a URL."""
    if len(typed) > LONGEST_ADDRESS:
        raise ValueError(_("It is longer than %d characters.") % LONGEST_ADDRESS)
    if "://" not in typed:
        return _email(re.sub("(?i)^mailto:", "", typed), is_trusted)
    address = typed
    service = describe(Channel(address, ""), is_trusted)
    if service == Failure(jobs.UNKNOWN):
        address = _from_webhook(typed)
        service = describe(Channel(address, ""), is_trusted)
    if isinstance(service, Failure):
        raise ValueError(worded(service))
    if not is_trusted and not all(map(_is_open_to_all, service.hosts)):
        raise ValueError(worded(Failure(jobs.PRIVATE)))
    # The end of a long token tells two robots apart, and gives nothing away.
    ends = [f"…{token[-4:]}" for token in re.findall(r"[\w-]{20,}", address, re.ASCII)[-1:]]
    return Channel(address, plain(" ".join([service.name, *service.hosts, *ends])))


def _email(typed: str, is_trusted: bool) -> Channel:
    try:
        validate_email(typed)
    except ValidationError:
        raise ValueError(worded(Failure(jobs.UNKNOWN))) from None
    domain = typed.rpartition("@")[2]
    if not is_trusted and ("." not in domain or domain.startswith("[")):
        raise ValueError(worded(Failure(jobs.PRIVATE)))
    if not settings.MAIL_SETTINGS:
        raise ValueError(worded(Failure(NO_MAIL)))
    return Channel(typed, typed)


def _from_webhook(url: str) -> str:
    """People paste what a chat's settings show them, and Apprise knows only some of those addresses."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return url
    if parts.hostname == "oapi.dingtalk.com":
        query = {name: values[0] for name, values in parse_qs(parts.query).items()}
        secret = f"{query['secret']}@" if "secret" in query else ""
        return f"dingtalk://{secret}{query.get('access_token', '')}"
    if parts.hostname == "open.feishu.cn":
        return f"feishu://{parts.path.rstrip('/').rpartition('/')[2]}"
    if parts.scheme not in ("http", "https"):
        return url
    # Apprise takes parameters for its own, unless they start with a dash.
    query_for_the_server = "&".join(f"-{each}" for each in parts.query.split("&") if each)
    return parts._replace(scheme=parts.scheme.replace("http", "json"), query=query_for_the_server).geturl()


def _is_open_to_all(host: str) -> bool:
    """Only so that its owner hears at once. The child checks each connection."""
    bracketed = f"[{host.strip('[]')}]" if ":" in host else host
    return all(map(confinement.is_open_to_all, addresses.look_up(f"http://{bracketed}/")))


def describe(channel: Channel, is_trusted: bool) -> Service | Failure:
    if channel.is_email:
        return _MAIL if settings.MAIL_SETTINGS else Failure(NO_MAIL)
    return _in_child(jobs.describe, channel.address, is_trusted)


def send(channel: Channel, is_trusted: bool, title: str, body: str) -> Failure | None:
    if not channel.is_email:
        return _in_child(jobs.send, channel.address, is_trusted, title, body)
    server = EmailBackend(**settings.MAIL_SETTINGS["server"], timeout=_MAIL_SECONDS)
    headers = {"Auto-Submitted": "auto-generated"}
    try:
        EmailMessage(
            title, body, settings.MAIL_SETTINGS["sender"], [channel.address], connection=server, headers=headers
        ).send()
    except smtplib.SMTPRecipientsRefused as error:
        return _refusal(*next(iter(error.recipients.values())))
    except smtplib.SMTPResponseException as error:
        return _refusal(error.smtp_code, error.smtp_error)
    except (OSError, ValueError, smtplib.SMTPException) as error:
        return Failure(jobs.REFUSED, str(error)[:300])
    return None


def _refusal(code: int, said: bytes | str) -> Failure:
    return Failure(jobs.REFUSED, f"{code} {force_str(said, errors='replace')}"[:300])


def _in_child(job: Callable[..., T], address: str, is_trusted: bool, *more: str) -> T | Failure:
    try:
        child = _idle_children[is_trusted].get_nowait()
    except Empty:
        child = Child()
    try:
        return _LIMITS.run_in(child, job, address, is_trusted, *more)
    except NoPage:
        return Failure(jobs.NO_ANSWER)
    finally:
        _idle_children[is_trusted].put(child)


def worded(failure: Failure) -> str:
    said = {
        jobs.UNKNOWN: _("It is neither an email address, nor a webhook's address, nor a whole Apprise URL."),
        jobs.PRIVATE: _("Only a superuser's messages may go to a private address."),
        jobs.LOCAL: _("Only a superuser's messages may use files or programs on the server."),
        jobs.NO_ANSWER: _("It gave no answer in time."),
        jobs.REFUSED: _("The message was not delivered."),
        NO_MAIL: _("This server has no mail settings. An admin can set WEBCRAWL_MAIL_URL, or use a mailtos:// URL."),
        OTHER_KEY: _("The channels were saved under another secret key. Enter them again."),
    }
    return f"{said[failure.code]} {plain(failure.detail)}".strip()
