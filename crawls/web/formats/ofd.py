"""OFD, China's standard for official documents (GB/T 33190). Like PDF, it only says where each run of letters goes."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from crawls.web.formats import document, packages
from crawls.web.formats.document import Document
from crawls.web.markup import text
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.why import Why

_NUMBER = re.compile(r"-?\d*\.?\d+")
# In a list of steps, "g 3 1.5" stands for three of 1.5.
_STEPS = re.compile(r"(?:g\s+(\d{1,6})\s+)?(-?\d*\.?\d+)")
# The standard's way to write a space or any other character.
_ESCAPE = re.compile(r"\\([0-9A-Fa-f]{4})")


class _Run(NamedTuple):
    words: str
    left: float
    right: float
    baseline: float
    size: float


class _Package:
    """Writers disagree with their own references about case, slashes and the folder to start from."""

    def __init__(self, body: bytes) -> None:
        self._zip = packages.opened(body)
        self.parts = {name.replace("\\", "/").lstrip("/").lower(): name for name in self._zip.namelist()}

    def find(self, reference: str, beside: str = "") -> str:
        path = reference.strip().replace("\\", "/").lower()
        near = posixpath.normpath(posixpath.join(posixpath.dirname(beside), path)).lstrip("/")
        return near if near in self.parts else path.lstrip("/")

    def root_of(self, part: str) -> Any:
        return packages.parse(self._zip.read(self.parts[part]))


def read(body: bytes) -> Document:
    package = _Package(body)
    if "encryptions.xml" in package.parts:
        raise NoPage(Outcome.UNREADABLE, Why.ENCRYPTED())
    entry = package.root_of("ofd.xml")
    pages, headings = [], []
    for reference in entry.iter("{*}DocRoot"):
        main_part = package.find(reference.text or "")
        main = package.root_of(main_part)
        headings += [each.get("Title", "") for each in main.iter("{*}OutlineElem")]
        # A template has what is printed on many pages, such as a letterhead or the labels of a form.
        references = (each.get("BaseLoc", "") for each in (*main.iter("{*}Page"), *main.iter("{*}TemplatePage")))
        pages += [package.find(each, beside=main_part) for each in references]
    notes = [part for part in package.parts if "annot" in part and part.endswith(".xml")]
    texts = ("\n".join(_lines(package.root_of(part))) for part in dict.fromkeys(pages + notes) if part in package.parts)
    lines = [line for each in texts for line in text.unwrapped(each).split("\n")]
    return document.of_lines(entry.findtext(".//{*}DocInfo/{*}Title") or "", lines, headings)


def _lines(page: Any) -> Iterator[str]:
    line: list[str] = []
    last = None
    for run in _runs(page):
        if last and abs(run.baseline - last.baseline) > last.size / 2:
            yield "".join(line)
            line = []
        elif last and not -last.size <= run.left - last.right <= _widest_gap(last, run):
            line.append(" ")
        line.append(run.words)
        last = run
    yield "".join(line)
    yield from (remark.text or "" for remark in page.iter("{*}Remark"))


def _widest_gap(before: _Run, after: _Run) -> float:
    """A Chinese line is often spread out to fill the width."""
    is_latin = before.words[-1].isascii() and after.words[0].isascii()
    return before.size * (0.2 if is_latin else 0.9)


def _runs(page: Any) -> Iterator[_Run]:
    for block in page.iter("{*}TextObject"):
        left, top, *_size = _numbers(block.get("Boundary"), [0, 0])
        scale, _b, _c, height_scale, shift_x, shift_y = _numbers(block.get("CTM"), [1, 0, 0, 1, 0, 0])[:6]
        size = _numbers(block.get("Size"), [3])[0] * abs(height_scale or 1)
        x = y = 0.0
        for code in block.iter("{*}TextCode"):
            [x, *_rest], [y, *_rest] = _numbers(code.get("X"), [x]), _numbers(code.get("Y"), [y])
            words = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), code.text or "")
            if not words:
                continue
            start = left + shift_x + x * scale
            steps = sum(int(times or 1) * float(step) for times, step in _STEPS.findall(code.get("DeltaX", "")))
            widths = [size * (0.6 if char.isascii() else 1) for char in words]
            width = steps * scale + widths[-1] if steps else sum(widths)
            yield _Run(words, start, start + width, top + shift_y + y * height_scale, size)


def _numbers(written: str | None, default: list[float]) -> list[float]:
    found = [float(each) for each in _NUMBER.findall(written or "")]
    return found if len(found) >= len(default) else default
