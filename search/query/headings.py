"""What a heading names, without its number, or a function's keywords and parameters."""

import re

from crawls.web.types import DEFINITION, Section

YEAR = re.compile(r"(?<![0-9])(?:19|20)[0-9]{2}(?![0-9])")
_NUMBERING = re.compile(
    r"(?:(?:chapter|section|part|appendix) )?(?:[A-Z]?[0-9.]*[0-9]\.|[0-9]+(?:\.[0-9]+)+|[A-Z]\.) +"
    r"|第\w{1,6}?[章节条] *|[一二三四五六七八九十]{1,3}、|[（(][一二三四五六七八九十0-9]{1,3}[）)] *|[0-9]{1,3}、",
    re.IGNORECASE,
)
_SIGNATURE = re.compile(r"(?:[\w*]+ +){0,4}?\**([\w.:]+)\(")
_QUALIFIED = re.compile(r"[\w.:]+[.:](\w+)")
_TITLE_SEPARATOR = re.compile(r"[|｜—–»·]|--| - |(?<![A-Za-z0-9])[-_]|[-_](?![A-Za-z0-9])")
_DECLARED = re.compile(r"(?:class|exception|struct|type|enum|property) +([\w.:]+)")


def without_number(heading: str) -> str:
    number = _NUMBERING.match(heading)
    return heading[number.end() :] if number else heading


def name_in(section: Section) -> str:
    heading = section["heading"]
    if section["level"] != DEFINITION:
        return without_number(heading)
    declared = _SIGNATURE.match(heading) or _DECLARED.match(heading)
    return declared[1] if declared else heading.partition(" (")[0].partition(" = ")[0]


def names_in(section: Section) -> list[str]:
    """A definition of `json.dumps` is one of `dumps` too."""
    name = name_in(section)
    is_qualified = section["level"] == DEFINITION and _QUALIFIED.fullmatch(name)
    return [name, is_qualified[1]] if is_qualified else [name]


def parts_of_title(title: str) -> list[str]:
    """Such as the page's name, its column's and its site's."""
    return [part.strip() for part in _TITLE_SEPARATOR.split(title) if part.strip()]
