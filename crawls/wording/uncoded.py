"""Reading the reasons that have no code: those that version 1 stored, and the problems of imported records.

Only their English text is known, so this is the one place where a sentence is taken apart.
"""

import re
from functools import cache, partial
from string import Formatter

from django.utils.translation import get_language

from crawls.web.why import Why
from crawls.wording import details

SENTENCES = [member.value for member in Why]

_PLACEHOLDER = re.compile(r"\{(\w+)[^}]*\}")


def translated(reason: object) -> str:
    text = str(reason)
    if get_language() == "en":
        return text
    for sentence, pattern in _patterns():
        text = pattern.sub(partial(_translate, sentence), text)
    return text


def last_word(reason: str) -> str:
    return reason.rpartition(" ")[2]


def _translate(sentence: str, match: re.Match[str]) -> str:
    # Not `format`, since the numbers in the text are formatted already.
    return _PLACEHOLDER.sub(lambda placeholder: match[placeholder[1]], details.template(sentence))


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    """The longest come first, because some sentences begin with a shorter one."""
    longest_first = sorted(SENTENCES, key=lambda sentence: -len(_PLACEHOLDER.sub("", sentence)))
    return [(sentence, _pattern(sentence)) for sentence in longest_first]


def _pattern(sentence: str) -> re.Pattern[str]:
    source = r"(?<!\S)" if sentence.startswith("{") else ""
    for words, name, _spec, _conversion in Formatter().parse(sentence):
        source += re.escape(words)
        if name:
            is_at_an_end = not words or sentence.endswith(f"{{{name}}}")
            value = r"\d{3}" if name == "status" else r"\S+" if is_at_an_end else ".{1,300}?"
            source += f"(?P<{name}>{value})"
    if sentence.endswith("."):
        source += r"(?!\S)"
    return re.compile(source)
