"""Guessing the addresses of a list's further pages from the script that writes its pager."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from crawls.web.discovery import script_links

# Each of those pages guesses further on. Guessing all at once would take the square of a long list's pages.
PAGES_AHEAD = 50

_CALL = re.compile(r"(?<!function )\b\w*pag(?:e|ing)\w*\s*\(([^()]{5,300})\)", re.I)
_ARGUMENT = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|([\w$]+))\s*(?:,|$)""")
_VARIABLE = re.compile(r"""(?<![\w$])([\w$]++)["']?\s*[=:]\s*(?:parseInt\()?(?:"([^"\n]*)"|'([^'\n]*)'|(\d+))""")
_EXTENSION = re.compile(r"\.?[a-z]{2,6}", re.I)
_COUNT_NAME = re.compile(r"_?(?:m_)?n?(?:(?:count|total|max|all|last)_?pages?(?:num|count)?|page_?(?:count|total|s))")
_CURRENT_NAME = re.compile(r"_?(?:m_)?n?(?:(?:curr?|current|now)_?(?:page\w*|index)|page_?(?:index|no|num))")
_ADJOINING_LITERALS = re.compile(r"""["']\s*\+\s*["']""")
# As in "index_" + next + ".html", and in "list.jsp?page=" + number.
_JOINED = re.compile(
    r"""["']([^"'\s<>]{1,300}+)["']\s*\+\s*\(?[\w$.]+(?:\s*[-+]\s*1)?\)?(?:\s*\+\s*["']([^"'\s<>]*))?"""
)
_BEFORE_NUMBER = re.compile(r"(?:[?&]\w*page\w*|[?&]p)=$|/page/$", re.I)
_FILE_END = re.compile(rf"\.(?:{script_links.PAGE_EXTENSIONS})$", re.I)
_LIST_FILE = re.compile(r"(?:index|list|default|page)\w*[-_]$", re.I)


class Pages(NamedTuple):
    """The addresses `start + number + end`, for the numbers from `first` to `last`."""

    start: str
    end: str
    first: int
    last: int
    current: int

    def ahead(self) -> Iterator[str]:
        first = max(self.first, self.current + 1)
        for number in range(first, min(self.last, first + PAGES_AHEAD - 1) + 1):
            yield f"{self.start}{number}{self.end}"


def find(script: str, url: str, stated_count: int) -> list[Pages]:
    """`stated_count` is the number of pages that the page's text gives, or 0."""
    if "page" not in script.lower():
        return []
    variables = {name: "".join(value) for name, *value in _VARIABLE.findall(script)}
    file_name = url.partition("?")[0].rpartition("/")[2]
    calls = (_of_call(_arguments(call[1], variables), file_name) for call in _CALL.finditer(script))
    return list(filter(None, calls)) or sorted(_of_joined_literals(script, variables, url, stated_count))


def _arguments(written: str, variables: dict[str, str]) -> list[str]:
    found = _ARGUMENT.findall(written)
    return [double or single or variables.get(bare, bare if bare.isdecimal() else "") for double, single, bare in found]


def _of_call(arguments: list[str], file_name: str) -> Pages | None:
    """As createPageHTML(count, current, "index", "html"). Another system's has the id of an element before these."""
    for place in range(len(arguments) - 3):
        count, current, name, extension = arguments[place : place + 4]
        if _is_number(count) and _is_number(current) and name and _EXTENSION.fullmatch(extension):
            counts_from_one = int(current) > 0 and (place > 0 or not file_name.startswith(f"{name}_"))
            last = int(count) if counts_from_one else int(count) - 1
            return Pages(f"{name}_", "." + extension.lstrip("."), 1 + counts_from_one, last, int(current))
    return None


def _of_joined_literals(script: str, variables: dict[str, str], url: str, stated_count: int) -> set[Pages]:
    numbers = {name.lower(): int(value) for name, value in variables.items() if _is_number(value)}
    count = max((number for name, number in numbers.items() if _COUNT_NAME.fullmatch(name)), default=stated_count)
    stated_current = next((number for name, number in numbers.items() if _CURRENT_NAME.fullmatch(name)), None)
    found = set()
    for start, end in _JOINED.findall(_ADJOINING_LITERALS.sub("", script_links.unescaped(script))) if count else ():
        own_number = re.search(re.escape(start.rpartition("/")[2] or start) + r"(\d{1,6})", url)
        is_file = _FILE_END.fullmatch(end) and (own_number or _LIST_FILE.search(start))
        # Otherwise it may be the address of the list's data, which is no page.
        is_own_query = _BEFORE_NUMBER.search(start) and start.partition("?")[0].lstrip("./") in url
        if is_file or is_own_query:
            current = int(own_number[1]) if own_number else 0
            counts_from_zero = stated_current == 0 and not own_number
            first = 1 if counts_from_zero or (is_file and stated_current is None) else 2
            found.add(Pages(start, end, first, count - counts_from_zero, current))
    return found


def _is_number(text: str) -> bool:
    return text.isdecimal() and len(text) < 7
