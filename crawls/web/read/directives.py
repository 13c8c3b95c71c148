"""What robots meta tags and X-Robots-Tag headers ask of this crawler."""

import re
from collections.abc import Iterable

from crawls.web import PRODUCT


def parse(values: Iterable[str]) -> set[str]:
    """Their words, without those meant for another crawler."""
    found = set()
    for value in values:
        ours = True
        for part in value.lower().split(","):
            name, colon, rest = (piece.strip() for piece in part.partition(":"))
            if colon and re.fullmatch(r"(?!max-|unavailable_after)[a-z][\w-]*", name):
                ours, part = name in (PRODUCT.lower(), "*"), rest
            if ours:
                found.update(re.split(r"[\s;]+", part))
    return found | {"noindex", "nofollow"} if "none" in found else found
