"""Checks of one written value, for options and rules alike. Each raises ValueError, and says how to write it."""

import re

from django.utils.translation import gettext as _

from crawls.web import urls
from crawls.web.net import cookie_files, proxies

MAX_PATTERN = 1000
# regex expands counted repeats when it compiles, so their product decides the memory it takes.
MAX_PATTERN_REPEATS = 100_000

_AROUND_COOKIES = re.compile(r"""(?:-H |-b |--cookie )?(['"]?)(?:cookie(?:\s*[:：]|\t)\s*)?(.*?)\1(?: \\)?""", re.I)


def check_pattern(pattern: str) -> None:
    # Imported here for start-up time: every command loads the options, and few check a pattern.
    import regex

    repeats = 1
    for group_count, large_count in re.findall(r"\)\{(\d+)|\{(\d{4,})", pattern):
        repeats *= max(1, int(group_count or large_count))
    if len(pattern) > MAX_PATTERN or repeats > MAX_PATTERN_REPEATS:
        raise ValueError(_("“%(pattern).60s” is too large a pattern.") % {"pattern": pattern})
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        message = _("“%(pattern)s” is not a regular expression: %(error)s. Use .* for any text and \\? for a ?.")
        raise ValueError(message % {"pattern": pattern, "error": error}) from None


def check_css(selector: str) -> None:
    """For the options' selectors. Another library runs those of rules, and `selector_checks` checks them."""
    # Imported here for start-up time: only the child processes parse pages.
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    try:
        LexborHTMLParser("<p>").css(selector)
    except SelectolaxError:
        raise ValueError(_("“%s” is not a CSS selector. Write it like #clock or .views.") % selector[:100]) from None


def check_header(line: str) -> None:
    if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+ *:.*", line, re.A) or not line.isprintable():
        raise ValueError(_("A header is written as Name: value."))


def check_cookie(line: str) -> None:
    if not re.fullmatch(r"[^\s=;:]+=.*", line) or not line.isprintable():
        raise ValueError(_("A cookie is written as name=value, or several as a=1; b=2."))


def cookie_pairs(line: str) -> str:
    """The cookies in a line, which may be a whole header as a browser's tools or their "Copy as cURL" give it."""
    if cookie_files.parse(line):
        raise ValueError(_("This is a line of a cookies.txt. Give the whole file as “cookies.txt” (--cookie-file)."))
    pairs = _AROUND_COOKIES.fullmatch(line)
    written = (pairs[2] if pairs else line).strip()
    check_cookie(written)
    return written


def check_field(line: str) -> None:
    """A field of a sign-in form."""
    name, equals_sign, _value = line.partition("=")
    if not name or not equals_sign:
        raise ValueError(_("A field is written as name=value."))


def check_proxy(line: str) -> None:
    proxies.address_of(line)


def origin(line: str) -> str:
    """The address as a browser sends it in the Origin header."""
    return urls.origin_of(urls.web_url(line))
