"""What the system and libraries say in English, inside a reason. The usual ones are translated."""

from django.utils.translation import get_language, gettext, pgettext_lazy
from django.utils.translation import gettext_noop as _

from crawls.web.why import Why

# An unusual one stays as it is, since a search for those very words is then the best help.
KNOWN = (
    _("Connection refused"),
    _("Connection reset by peer"),
    _("Connection timed out"),
    _("Remote end closed connection without response"),
    _("the server hung up without an answer"),
    _("the server hung up among its headers"),
    _("the answer gives two different lengths"),
    _("Software caused connection abort"),
    _("Broken pipe"),
    _("No route to host"),
    _("Network is unreachable"),
    _("Host is down"),
    _("Name or service not known"),
    _("Temporary failure in name resolution"),
    _("Cannot assign requested address"),
    _("timed out"),
    _("Input/output error"),
    _("Stale file handle"),
    _("Permission denied"),
    _("No such file or directory"),
    _("Is a directory"),
    _("Address already in use"),
    _("certificate has expired"),
    _("certificate is not yet valid"),
    _("self-signed certificate in certificate chain"),
    _("self-signed certificate"),
    _("unable to get local issuer certificate"),
    _("unable to verify the first certificate"),
    _("Hostname mismatch, certificate is not valid for"),
    _("IP address mismatch, certificate is not valid for"),
    _("EE certificate key too weak"),
    _("CA signature digest algorithm too weak"),
    _("Tunnel connection failed"),
    _("day is out of range for month"),
    _("month must be in 1..12"),
)
_SCOPES = {
    "host": pgettext_lazy("scope", "host"),
    "folder": pgettext_lazy("scope", "folder"),
    "domain": pgettext_lazy("scope", "domain"),
}


def worded(name: str, value: object) -> object:
    """`name` is that of a reason's argument."""
    if name == "scope":
        return _SCOPES.get(str(value), value)
    if name not in ("detail", "problem") or not isinstance(value, str):
        return value
    for english in KNOWN:
        value = value.replace(english, gettext(english))
    return value


def template(english: str) -> str:
    """A reason's sentence. A server's own phrase, such as "Not Found", is English, so other languages leave it out."""
    has_english_phrase = english == Why.ANSWERED_WITH_PHRASE.value and get_language() != "en"
    return gettext(Why.ANSWERED.value if has_english_phrase else english)
