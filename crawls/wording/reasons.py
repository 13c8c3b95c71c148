"""Showing stored reasons in the reader's language.

A worker cannot know who will read a reason, and logs and SQL want plain text. So reasons are stored in
English, and their sentences are recognised when they are shown.
"""

import re
from functools import cache
from itertools import pairwise

from django.utils.translation import get_language, gettext

from crawls.wording.sentences import SENTENCES


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    def pattern(sentence: str) -> re.Pattern[str]:
        first, *rest = parts = sentence.split("{}")
        values = (r"(.{1,300}?)" if before and after else r"(\S+)" for before, after in pairwise(parts))
        source = re.escape(first) + "".join(value + re.escape(part) for value, part in zip(values, rest, strict=True))
        return re.compile(source + r"(?!\S)" * sentence.endswith("."))

    return [(sentence, pattern(sentence)) for sentence in sorted(SENTENCES, key=len, reverse=True)]


def translated(reason: object) -> str:
    text = str(reason)
    for sentence, pattern in _patterns() if get_language() != "en" else ():
        text = pattern.sub(lambda match, sentence=sentence: gettext(sentence).format(*match.groups()), text)  # type: ignore[misc]
    return text
