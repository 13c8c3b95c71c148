"""What robots meta tags and X-Robots-Tag headers ask of this crawler."""

import re
from collections.abc import Collection, Iterable

from crawls.web import agents

# Its value is no directive, although it may be "none".
_WITH_VALUE = re.compile(r"(?:max-[\w-]+|unavailable_after)\s*:\s*[^\s,;]*")
_FOR_ONE_CRAWLER = re.compile(r"\s*([a-z][\w-]*)\s*:(.*)", re.S)


def parse(values: Iterable[str], own_names: Collection[str] = agents.names("")) -> set[str]:
    """Their words, without those meant for another crawler."""
    words = set()
    for value in values:
        is_for_us = True
        for part in _WITH_VALUE.sub("", value.lower()).split(","):
            if addressed := _FOR_ONE_CRAWLER.match(part):
                is_for_us = addressed[1] in own_names
                part = addressed[2]
            if is_for_us:
                words.update(re.split(r"[\s;]+", part))
    if "none" in words:
        words |= {"noindex", "nofollow"}
    return words
