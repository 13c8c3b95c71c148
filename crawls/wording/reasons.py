"""Wording a reason in the reader's language. A worker cannot do that, because it does not know who will read it."""

from typing import Any

from django.utils.translation import gettext

from crawls.web.reasons import JOINED, UNCODED, Reason
from crawls.web.why import Why
from crawls.wording import uncoded

_TEMPLATES = {member.code: member.value for member in Why}


def worded(reason: Any) -> Any:
    """Whatever is no `Reason`, such as a URL or a number, stays as it is."""
    if not isinstance(reason, Reason):
        return reason
    if reason.code == UNCODED:
        return uncoded.translated(reason)
    if reason.code == JOINED:
        return " ".join(worded(part) for part in reason.args["parts"])
    args = {name: worded(value) for name, value in reason.args.items()}
    try:
        return gettext(_TEMPLATES[reason.code]).format(**args)
    except KeyError:
        # A worker with a newer release has stored a code or arguments that this one does not know.
        return reason


def url_in(reason: str) -> str:
    """The address that a redirect's or a duplicate's reason names."""
    if isinstance(reason, Reason) and "url" in reason.args:
        return str(reason.args["url"])
    return uncoded.last_word(reason)


def codes_in(reason: str) -> set[str]:
    """Its own code or, if it is joined from several reasons, theirs."""
    if not isinstance(reason, Reason):
        return set()
    return set().union(*map(codes_in, reason.args["parts"])) if reason.code == JOINED else {reason.code}
