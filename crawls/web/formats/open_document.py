"""OpenDocument. All that a reader sees is in its paragraphs, and its cells hold their text as it is shown.

anydoc reads it too, but leaves out headers, charts and a sheet's drawings, and refuses a large sheet.
"""

import io
import re
from typing import IO, Any

from lxml import etree

from crawls.web import file_types
from crawls.web.formats import document, packages
from crawls.web.formats.document import Document
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.why import Why

_PARAGRAPHS = ("p", "h", "header-decl", "footer-decl")
_UNSEEN = ("tracked-changes", "automatic-styles", "styles")
_WATCHED = [f"{{*}}{name}" for name in (*_PARAGRAPHS, *_UNSEEN, "table", "table-row", "page", "master-page", "frame")]
_SPACES = ("s", "tab", "line-break")
# These stand inside a paragraph, and are no part of its sentence.
_ASIDES = frozenset(
    "note annotation ruby-text frame custom-shape g binary-data desc page-number page-count sheet-name".split()
)
# What LibreOffice puts on every sheet's margins, once its fields are gone.
_EMPTY_MARGIN = re.compile(r"(?:page|[第页共\W\d])*", re.I)


def read(body: bytes) -> Document:
    reader = _Reader()
    if not body.startswith(file_types.ZIP_SIGNATURE):
        # The flat form is one XML file.
        reader.read(io.BytesIO(body))
        return document.of_lines("", [*reader.lines, *reader.margins], reader.headings)
    package = packages.opened(body)
    parts = package.namelist()
    is_encrypted = "META-INF/manifest.xml" in parts and b"encryption-data" in package.read("META-INF/manifest.xml")
    if is_encrypted:
        raise NoPage(Outcome.UNREADABLE, Why.ENCRYPTED())
    charts = [name for name in parts if name.endswith("/content.xml")]
    for name in ["content.xml", *charts, *{"styles.xml"} & {*parts}]:
        with package.open(name) as part:
            reader.read(part)
    title = packages.title_in(package, "meta.xml")
    return document.of_lines(title, [*reader.lines, *reader.margins], reader.headings)


class _Reader:
    """It drops each element once it has read it, so that a large sheet takes little memory."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.headings: list[str] = []
        # The lines of headers, footers and master slides, each once.
        self.margins: dict[str, None] = {}
        # For each element that is open, its name and the lines that it has gathered.
        self._open: list[tuple[str, list[str]]] = []

    def read(self, part: IO[bytes]) -> None:
        self._open = [("", self.lines)]
        for event, element in etree.iterparse(
            part, ("start", "end"), tag=_WATCHED, resolve_entities=False, huge_tree=True
        ):
            name = _name(element)
            if event == "start":
                self._open.append((name, []))
            else:
                inner = self._open.pop()[1]
                self._open[-1][1].extend(self._lines_of(element, name, inner))
                element.clear(keep_tail=True)

    def _lines_of(self, element: Any, name: str, inner: list[str]) -> list[str]:
        if name in _UNSEEN:
            return []
        if name in _PARAGRAPHS:
            own = _text_of(element)
            if name == "h":
                self.headings.append(own)
            return [own, *inner] if own.strip() else inner
        if name == "table-row":
            return [" ".join(inner)] if inner else []
        if name == "table" and _name(element.getparent()) == "spreadsheet":
            self.headings.append(_attribute(element, "name"))
            return [self.headings[-1], *inner]
        if name == "master-page":
            self.margins |= dict.fromkeys(line for line in inner if not _EMPTY_MARGIN.fullmatch(line))
            return []
        if name == "page":
            self.headings += inner[:1]
        return self._of_frame(element, inner) if name == "frame" else inner

    def _of_frame(self, frame: Any, inner: list[str]) -> list[str]:
        role = _attribute(frame, "class")
        if role and any(name == "master-page" for name, _lines in self._open):
            # It only says "Click to edit".
            return []
        if role == "title":
            # A slide's title comes first, wherever it was drawn.
            self._open[-1][1][:0] = [" ".join(inner)] if inner else []
            return []
        return inner


def _text_of(element: Any) -> str:
    pieces = [element.text or ""]
    for child in element.iterchildren():
        name = _name(child)
        if name in _SPACES:
            pieces.append(" ")
        elif name and name not in _ASIDES:
            pieces.append(_text_of(child))
        pieces.append(child.tail or "")
    return "".join(pieces)


def _name(element: Any) -> str:
    """It is empty for a comment in the XML."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def _attribute(element: Any, name: str) -> str:
    return next((str(value) for key, value in element.items() if key.endswith("}" + name)), "")
