"""Wording a reason in the reader's language. A worker cannot do that, because it does not know who will read it."""

import re
from typing import Any

from crawls.options import SPECS
from crawls.web.reasons import JOINED, UNCODED, Reason
from crawls.web.why import Why
from crawls.wording import details, uncoded

_TEMPLATES = {member.code: member.value for member in Why}
_FLAG = re.compile(r"(?<![A-Za-z0-9/_=-])--([a-z]+(?:-[a-z]+)*)")


def worded(reason: Any) -> Any:
    """For a screen, where an option is a field with a label. What is no `Reason`, such as a URL, stays as it is."""
    return with_labels(with_flags(reason)) if isinstance(reason, Reason) else reason


def with_labels(text: str) -> str:
    def label_of(flag: re.Match[str]) -> str:
        spec = SPECS.get(flag[1].replace("-", "_"))
        return f"“{spec.field.label}”" if spec else flag[0]

    return _FLAG.sub(label_of, text)


def with_flags(reason: Any) -> Any:
    """For a terminal, where an option is a flag."""
    if not isinstance(reason, Reason):
        return reason
    if reason.code == UNCODED:
        return uncoded.translated(reason)
    if reason.code == JOINED:
        return " ".join(str(with_flags(part)) for part in reason.args["parts"])
    args = {name: details.worded(name, with_flags(value)) for name, value in reason.args.items()}
    try:
        return details.template(_TEMPLATES[reason.code]).format(**args)
    except KeyError:
        # A worker with a newer release has stored a code or arguments that this one does not know.
        return reason


def url_in(reason: str) -> str:
    """The address that a redirect's or a duplicate's reason names."""
    if isinstance(reason, Reason) and "url" in reason.args:
        return str(reason.args["url"])
    return uncoded.last_word(reason)


def codes_in(reason: str) -> set[str]:
    return {part.code for part in parts_of(reason)}


def parts_of(reason: str) -> list[Reason]:
    """Itself or, if it is joined from several reasons, those."""
    if not isinstance(reason, Reason):
        return []
    return [each for part in reason.args["parts"] for each in parts_of(part)] if reason.code == JOINED else [reason]
