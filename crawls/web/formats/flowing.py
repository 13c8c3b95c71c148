"""RTF and EPUB, with anydoc. Only `to_document` is called, which cannot reach that library's hosted service."""

import re
from collections.abc import Iterable, Iterator

import anydoc

from crawls.web.formats import document, packages, phonetic_guides
from crawls.web.formats.document import Document
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.why import Why

# The library skips these groups, and reads a footnote.
_MARGIN = re.compile(rb"(?<!\\)\{(?:\\\*)?\\(?:(?:header|footer)[lrf]?|annotation)(?![a-z])")
# It reads text that a tracked change has deleted, unless that is in a group that it does not know.
_DELETED = re.compile(rb"(?<!\\)\{(?=(?:\\[a-z]{1,32}-?\d{0,10}\s{0,3}){0,40}\\deleted(?![a-z0]))")
_TITLE = re.compile(rb"\{\\title\b ?([^{}]{0,5000})\}")
_CODE_PAGE = re.compile(rb"\\ansicpg\d+")
_ENCRYPTED_CHAPTER = re.compile(rb'CipherReference[^>]*URI="[^"]*\.x?html?"')


def read_rtf(body: bytes) -> Document:
    # Where there are two, the second is in Unicode.
    titles = _TITLE.findall(body, 0, 1_000_000)[-1:]
    title = read_any(b"{\\rtf1\\ansi" + b"".join([*_CODE_PAGE.findall(body, 0, 200), b" ", *titles, b"}"])).puredata
    shown = _DELETED.sub(rb"{\\*\\unseen ", body) if b"\\deleted" in body else body
    found = read_any(_MARGIN.sub(rb"{\\footnote ", phonetic_guides.out_of_rtf(shown)))
    found.title = title
    return found


def read_epub(body: bytes) -> Document:
    package = packages.opened(body)
    parts = package.namelist()
    # Many books have only their fonts encrypted.
    if "META-INF/encryption.xml" in parts and _ENCRYPTED_CHAPTER.search(package.read("META-INF/encryption.xml")):
        raise NoPage(Outcome.UNREADABLE, Why.ENCRYPTED())
    found = read_any(body)
    found.title = packages.title_in(package, next((name for name in parts if name.endswith(".opf")), ""))
    return found


def read_any(body: bytes) -> Document:
    """It reads Office files too, but without their headers."""
    try:
        parsed = anydoc.to_document(body)
    except anydoc.ResourceLimitError as error:
        raise NoPage(Outcome.UNREADABLE, Why.OVER_LIBRARY_LIMIT(limit=error.limit)) from None
    notes = dict.fromkeys("\n".join(_lines(note.blocks)) for note in parsed.notes)
    lines = [*_lines(parsed.blocks), *(line for note in notes for line in note.split("\n"))]
    headings = [_words(block.content) for block in parsed.blocks if block.kind == "heading"]
    return document.of_lines("", lines, headings)


def _lines(blocks: Iterable[anydoc.Block]) -> Iterator[str]:
    for block in blocks:
        if items := block.list:
            yield from (line for item in items.items for line in _lines(item.blocks))
        elif table := block.table:
            for row in table.grid:
                yield " ".join(line for slot in row if slot.cell for line in _lines(slot.cell.blocks))
        else:
            yield from (block.text or _words(block.content)).splitlines()
            yield from _lines(block.blocks or ())


def _words(inlines: Iterable[anydoc.Inline] | None) -> str:
    return "".join("\n" if each.kind == "line_break" else each.text or _words(each.content) for each in inlines or ())
