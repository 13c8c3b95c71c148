"""What robots meta tags and X-Robots-Tag headers ask of this crawler."""

import re
from collections.abc import Iterable

from crawls.web import PRODUCT

# What stands before a colon names a crawler, unless it is a directive that takes a value.
_CRAWLER_NAME = re.compile(r"(?!max-|unavailable_after)[a-z][\w-]*")


def parse(values: Iterable[str]) -> set[str]:
    """Their words, without those meant for another crawler."""
    words = set()
    for value in values:
        is_for_us = True
        for part in value.lower().split(","):
            name, colon, rest = (piece.strip() for piece in part.partition(":"))
            if colon and _CRAWLER_NAME.fullmatch(name):
                is_for_us = name == PRODUCT.lower()
                part = rest
            if is_for_us:
                words.update(re.split(r"[\s;]+", part))
    if "none" in words:
        words |= {"noindex", "nofollow"}
    return words
