"""The names that robots.txt, robots meta tags and X-Robots-Tag headers know this crawler by."""

import re

from crawls.web import PRODUCT

_FIRST_WORD = re.compile(r"\s*([\w-]+)", re.A)
# A crawler that begins as a browser does names itself further on.
_AFTER_MOZILLA = re.compile(r"compatible\s*;\s*(?!MSIE)([\w-]+)|\b([\w-]*(?:bot|spider|crawl)[\w-]*)", re.I | re.A)


def product_token(user_agent: str) -> str:
    """In lower case, such as "acmebot" for "AcmeBot/1.0". A browser has none."""
    first = _FIRST_WORD.match(user_agent)
    if first is None:
        return ""
    if first[1].lower() != "mozilla":
        return first[1].lower()
    later = _AFTER_MOZILLA.search(user_agent)
    return (later[1] or later[2]).lower() if later else ""


def names(user_agent: str) -> tuple[str, ...]:
    """The token of the user's own User-Agent, if it has one, and then the product's."""
    return tuple(filter(None, dict.fromkeys([product_token(user_agent), PRODUCT.lower()])))
