"""An office's share: 300 files with Chinese names, each with a word of its own in some corner of it."""

import random
from collections.abc import Callable, Iterator
from typing import NamedTuple

from crawls.web.why import Why
from tests.support import files, office, scans
from tests.support.office import cell, paragraph

_CHARACTERS = "山川湖海松柏竹梅春夏秋冬东南西北金木水火云雨风雪日月星辰江河溪泉花草林森鹤鹿虎龙"
_TOPICS = ("招生简章", "采购公告", "评审办法", "值班安排", "经费预算", "会议纪要", "申报指南 (终稿)", "名单#2")
_FILLER = "各单位应当按照本办法的要求，在规定时间内报送材料。 Please send the forms in time."
_LOCKED_PDF = (
    'pdf:writer_pdf_Export:{"EncryptFile":{"type":"boolean","value":"true"},'
    '"DocumentOpenPassword":{"type":"string","value":"secret"}}'
)
# WPS Office writes Microsoft's old formats under these names.
_WPS_NAMES = {"doc": "wps", "xls": "et", "ppt": "dps"}


class File(NamedTuple):
    extension: str
    body: bytes
    word: str
    # It is empty for a file that can be read.
    reason: str = ""


def _letter(word: str, place: int) -> str:
    corners = [word, office.note(word), office.text_box(word)]
    inner = [*map(paragraph, corners), office.table(cell("项目") + cell(word)), office.heading(word)]
    return office.letter(paragraph(_FILLER) + inner[place % len(inner)])


def _letter_with_margins(word: str, place: int) -> str:
    in_margin = {5: {"header": word}, 6: {"footer": word}}.get(place % 7)
    return office.letter(paragraph(_FILLER), **in_margin) if in_margin else _letter(word, place % 7)


def _workbook(word: str, place: int) -> str:
    first = office.table(cell("姓名") + cell(_FILLER), name="第一张")
    second = [
        office.table(cell(word)),
        office.table(cell("备注"), name=word),
        office.table(cell("备注"), shapes=office.text_box(word)),
    ]
    return office.workbook(first + second[place % len(second)])


def _slides(word: str, place: int) -> str:
    second = [
        office.slide(office.text_box(word)),
        office.slide(office.text_box(word, "title")),
        office.slide(office.text_box("谢谢"), notes=word),
    ]
    return office.slides(office.slide(office.text_box(_FILLER)) + second[place % len(second)])


def _converted(words: Iterator[str], source: Callable[[str, int], str], wanted: str, count: int) -> list[File]:
    chosen = [next(words) for _ in range(count)]
    [(extension, bodies)] = office.converted([source(word, n) for n, word in enumerate(chosen)], wanted).items()
    return [File(extension, body, word) for body, word in zip(bodies, chosen, strict=True)]


def _by_libreoffice(words: Iterator[str]) -> Iterator[File]:
    plan = [
        (_letter_with_margins, ("doc", "docx", "odt", "rtf", "pdf"), 14),
        (_letter_with_margins, ("docm", "dotx", "ott"), 3),
        (_letter, ("epub",), 14),
        (_workbook, ("xls", "xlsx", "ods"), 12),
        (_workbook, ("xlsm",), 3),
        (_slides, ("ppt", "pptx", "odp"), 12),
        (_slides, ("ppsx", "potx"), 3),
    ]
    for source, formats, count in plan:
        for wanted in formats:
            yield from _converted(words, source, wanted, count)
            if wanted in _WPS_NAMES:
                made = _converted(words, source, wanted, 7)
                yield from (each._replace(extension=_WPS_NAMES[wanted]) for each in made)


def _by_other_writers(words: Iterator[str]) -> Iterator[File]:
    def table(word: str, separator: str) -> str:
        return f"名单\r\n姓名{separator}备注\r\n张三{separator}{word}\r\n李四{separator}{_FILLER}\r\n"

    writers: list[tuple[str, Callable[[str], bytes]]] = [
        ("docx", files.docx),
        ("xlsx", files.xlsx),
        ("pptx", files.pptx),
        ("ofd", lambda word: files.ofd([_FILLER], [word])),
        ("csv", lambda word: table(word, ",").encode("gbk")),
        ("csv", lambda word: table(word, ";").encode("utf-8-sig")),
        ("tsv", lambda word: table(word, "\t").encode("utf-16")),
        ("txt", lambda word: f"{_FILLER}\r\n{word}".encode("gbk")),
        ("md", lambda word: f"# 说明\n\n- **{word}**\n- {_FILLER}".encode()),
        ("zip", lambda word: files.zipped({"材料/附件一.docx": files.docx(word)}, "gbk")),
    ]
    for extension, write in writers:
        for word in [next(words) for _ in range(6)]:
            yield File(extension, write(word), word)


def _unreadable(words: Iterator[str]) -> Iterator[File]:
    torn = [(_letter, "doc docx odt pdf epub"), (_workbook, "xls xlsx ods"), (_slides, "ppt pptx")]
    for source, formats in torn:
        for wanted in formats.split():
            for each in _converted(words, source, wanted, 2):
                yield each._replace(body=each.body[: len(each.body) // 3], reason=Why.FILE_DAMAGED())
    yield from (each._replace(reason=Why.ENCRYPTED()) for each in _converted(words, _letter, _LOCKED_PDF, 5))
    for extension, write in [("docx", files.docx), ("xlsx", files.xlsx), ("pptx", files.pptx)] * 4:
        yield File(extension, files.encrypted(write(word := next(words))), word, Why.ENCRYPTED())
    for word in [next(words) for _ in range(5)]:
        yield File("pdf", scans.pdf(word), word, Why.IS_A_SCAN())
    for extension in ("doc", "pdf", "xlsx"):
        yield File(extension, b"", next(words), Why.FILE_EMPTY())


def share() -> dict[str, File]:
    """By their paths."""
    chance = random.Random(1)
    words = iter(lambda: "".join(chance.sample(_CHARACTERS, 6)), "")
    made = [*_by_libreoffice(words), *_by_other_writers(words), *_unreadable(words)]
    folders = ("", "教务处/", "教务处/2024 年/", "财务处/报表/第一季度/附件/")
    return {
        f"{chance.choice(folders)}{chance.choice(_TOPICS)}{number}.{each.extension}": each
        for number, each in enumerate(made)
    }
