"""The addresses that stand as literals in scripts, in event handlers and in islands of data."""

import html
import re
from collections.abc import Iterator

from crawls.web import file_types

PAGE_EXTENSIONS = "[sjx]?html?|php|aspx?|jspx?|do|action"
_FILE_EXTENSIONS = "|".join(["[sj]?html?", *file_types.DOCUMENT_EXTENSIONS])

# A literal that is joined to something else is only the start of a URL.
_LITERAL = r"""\s*(?:'([^'\n]*)'|"([^"\n]*)")(?!\s*\+)"""
_NAVIGATION = re.compile(
    rf"(?:location(?:\.href)?\s*=|location\.(?:replace|assign)\s*\(|window\.(?:open|navigate)\s*\(){_LITERAL}"
)
# In a handler, sites pass the address to a function of their own, such as openWin('a.html').
_PAGE_ARGUMENT = re.compile(rf"""[(,]\s*(['"])([^'"\s]+\.(?:{PAGE_EXTENSIONS})(?:\?[^'"\s]*)?)\1\s*[,)]""", re.I)
_JS_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))")

_MARKUP_LINK = re.compile(
    r"""<(?:a|area|i?frame|embed)\s(?:[^<>]*?\s)?(?:href|src)\s*=\s*"""
    r"""(?:"([^"<>]*+)"(?!\s*\+)|'([^'<>]*+)'(?!\s*\+)|([^\s"'<>]++)(?=[\s>]))""",
    re.I,
)
_IS_UNFINISHED = re.compile(r"""["'`{}]|\$\w|%[sd]\b|\[!--""")
# The address of a program, such as delete.do, may be one that a script posts to. That of a file is safe to fetch.
_FILE_LITERAL = re.compile(
    rf"""["']([^"'\s<>]{{0,500}}?\w\.(?:{_FILE_EXTENSIONS})(?:[?#][^"'\s<>]*+)?)["'](?!\s*\+)""", re.I
)
_BEFORE_A_PART = re.compile(r"""(?:\+|\b(?:load|get|post|fetch|require|import)\(|template\w*["']?\s*[:=])\s*$""", re.I)
_URL_FIELD = re.compile(r"""(?:url|href|link|path)["']?\s*:\s*["']([^"'\s<>{}]++)["'](?!\s*\+)""", re.I)
_TITLE_FIELD = re.compile(r"""(?:title|subject|headline|name|text|label)["']?\s*:\s*["']""", re.I)
_REQUEST = re.compile(r"""ajax|axios|fetch\s*\(|request\s*\(|(?:type|method)["']?\s*:\s*["'](?:get|post)""", re.I)
_NEAR_CHARS = 300
_CDATA_OR_TEMPLATE = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|$)|<(template|textarea)\b.*?(?:</\1|$)", re.I | re.S)

_LIBRARY = re.compile(
    r"jquery|bootstrap|\b(?:vue|react|angular|layui|layer|swiper|slick|echarts|lodash|underscore|moment|zepto|"
    r"require|modernizr|respond|html5|prism|highlight|mathjax|polyfills?|vendors?)\b|\.axd",
    re.I,
)


def navigations(script: str) -> Iterator[str]:
    """Where the script sends the browser."""
    for match in _NAVIGATION.finditer(script):
        single_quoted, double_quoted = match.groups()
        yield unescaped(single_quoted or double_quoted or "")


def handler_targets(handler: str) -> Iterator[str]:
    if handler:
        yield from navigations(handler)
        yield from (match[2] for match in _PAGE_ARGUMENT.finditer(handler))


def guesses(script: str) -> Iterator[str]:
    """What looks like the address of a page: in the HTML that the script writes, and in its data."""
    plain = unescaped(script)
    yield from _markup_links(plain)
    for match in _FILE_LITERAL.finditer(plain):
        before = plain[max(0, match.start() - 30) : match.start()]
        if not _BEFORE_A_PART.search(before) and not _IS_UNFINISHED.search(match[1]):
            yield match[1].replace("&amp;", "&")
    for match in _URL_FIELD.finditer(plain):
        around = plain[max(0, match.start() - _NEAR_CHARS) : match.end() + _NEAR_CHARS]
        before = plain[max(0, match.start() - 80) : match.end()]
        is_a_list_item = _TITLE_FIELD.search(around) and not _REQUEST.search(before)
        if is_a_list_item and re.search("[/?]", match[1]):
            yield match[1]


def guesses_in_islands(page: str) -> Iterator[str]:
    """In the parts of a page that its tree holds only as text or comments, and that a script shows later."""
    if "<![CDATA[" in page or "<template" in page or "<textarea" in page:
        for island in _CDATA_OR_TEMPLATE.finditer(page):
            yield from _markup_links(island[0])


def is_library(url: str) -> bool:
    """A common library holds no address of the site, and shows nothing about how its pages are built."""
    return bool(_LIBRARY.search(url.partition("?")[0].rpartition("/")[2]))


def unescaped(script: str) -> str:
    if "\\" not in script:
        return script
    # Escaped halves of a surrogate pair become one character here.
    return _JS_ESCAPE.sub(_character, script).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _character(escape: re.Match[str]) -> str:
    four_digits, two_digits, character = escape.groups()
    if character:
        return " " if character in "nrt" else character
    return chr(int(four_digits or two_digits, 16))


def _markup_links(markup: str) -> Iterator[str]:
    for match in _MARKUP_LINK.finditer(markup):
        href = match[1] or match[2] or match[3] or ""
        if href.lower().startswith("javascript:"):
            yield from handler_targets(href)
        elif not _IS_UNFINISHED.search(href):
            # `html.unescape` alone would take the &copy of "?a=1&copy=2" for an entity.
            yield re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), href)
