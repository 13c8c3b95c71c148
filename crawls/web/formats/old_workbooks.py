"""What office-oxide leaves out of an .xls file: the formats of dates, headers and footers, and text boxes.

The file is a run of records, each with a type and a length. Microsoft's [MS-XLS] describes them.
"""

import io
import re
import struct
from collections.abc import Iterator

import olefile

from crawls.web.formats import cell_formats

_FORMULA, _HEADER, _FOOTER, _DATE_1904, _PASSWORD, _CONTINUE = 0x06, 0x14, 0x15, 0x22, 0x2F, 0x3C
_SHORT_NUMBERS, _STYLE, _TEXT_BOX, _NUMBER, _SHORT_NUMBER, _FORMAT = 0xBD, 0xE0, 0x1B6, 0x203, 0x27E, 0x41E
_STREAM = "Workbook"
_WHOLE_NUMBER_FORMAT = 1
# The cells that are formatted here get the numbers from this one down, which the library then writes as they are.
_FIRST_STAND_IN = -520_000_000
_STAND_IN = re.compile(r"(?<![^\t\n])-5[23]\d{7}(?![^\t\n])")
_HEADER_CODE = re.compile(r'&"[^"]*"|&K[0-9A-Fa-f+-]{6}|&\d+|&[A-Za-z]')
_ONLY_A_PAGE_NUMBER = re.compile(r"(?:page|of|[第页共\W])*", re.I)


class Workbook:
    def __init__(self, body: bytes) -> None:
        self._file = io.BytesIO(body)
        self._streams = olefile.OleFileIO(self._file, write_mode=True)
        # Excel 95's stream has another name, and other records.
        self._records = bytearray(self._streams.openstream(_STREAM).read() if self._streams.exists(_STREAM) else b"")
        self._shown: list[str] = []

    def with_stand_ins(self) -> bytes:
        """The file, with a stand-in for the value of each cell that is formatted here."""
        records = self._records
        codes = dict(cell_formats.BUILT_IN)
        # For each style, its format's code if that is ours.
        styles: list[str] = []
        counts_from_1904 = False
        for kind, start, end in self._walk():
            if kind == _DATE_1904:
                counts_from_1904 = records[start] == 1
            elif kind == _FORMAT:
                codes[self._word(start)] = self._string(start + 2, end)
            elif kind == _STYLE:
                code = codes.get(self._word(start + 2), "")
                styles.append(code if cell_formats.is_ours(code) else "")
                if styles[-1]:
                    struct.pack_into("<H", records, start + 2, _WHOLE_NUMBER_FORMAT)
            for place, is_short in self._numbers(kind, start, end):
                style = self._word(place - 2)
                if style < len(styles) and styles[style]:
                    value = self._swap(place, is_short, _FIRST_STAND_IN - len(self._shown))
                    self._shown.append(cell_formats.shown(value, styles[style], counts_from_1904))
        if self._shown:
            self._streams.write_stream(_STREAM, bytes(records))
        return self._file.getvalue()

    def without_stand_ins(self, cells: str) -> str:
        def as_shown(cell: re.Match[str]) -> str:
            number = _FIRST_STAND_IN - int(cell[0])
            return self._shown[number] if number < len(self._shown) else cell[0]

        return _STAND_IN.sub(as_shown, cells)

    def texts_outside_cells(self, known: str) -> list[str]:
        """Comments are text boxes too, but are among the `known` text already."""
        found = []
        chars_left = 0
        for kind, start, end in self._walk():
            if kind in (_HEADER, _FOOTER) and end > start:
                words = _HEADER_CODE.sub(" ", self._string(start, end))
                found.append("" if _ONLY_A_PAGE_NUMBER.fullmatch(words) else words)
            elif kind == _TEXT_BOX:
                chars_left = self._word(start + 10)
                found.append("")
            elif kind == _CONTINUE and chars_left > 0:
                piece = self._characters(start, end)[:chars_left]
                chars_left -= len(piece)
                found[-1] += piece
        known_lines = set(known.split("\n"))
        return [line for each in dict.fromkeys(found) for line in each.splitlines() if line not in known_lines]

    def _walk(self) -> Iterator[tuple[int, int, int]]:
        """Each record's type, and where its content starts and ends."""
        place = 0
        while place + 4 <= len(self._records):
            kind, length = struct.unpack_from("<HH", self._records, place)
            start, place = place + 4, place + 4 + length
            if kind == _PASSWORD or place > len(self._records):
                return
            yield kind, start, place

    def _numbers(self, kind: int, start: int, end: int) -> list[tuple[int, bool]]:
        """Where each of a record's numbers stands, and whether in the short form. Its style stands just before it."""
        if kind == _SHORT_NUMBER:
            return [(start + 6, True)]
        if kind == _SHORT_NUMBERS:
            return [(place, True) for place in range(start + 6, end - 2, 6)]
        is_number = kind == _NUMBER or (kind == _FORMULA and self._word(start + 12) != 0xFFFF)
        return [(start + 6, False)] if is_number else []

    def _swap(self, place: int, is_short: bool, stand_in: int) -> float:
        """Returns the number that stood there."""
        form = "<i" if is_short else "<d"
        [written] = struct.unpack_from(form, self._records, place)
        struct.pack_into(form, self._records, place, stand_in << 2 | 2 if is_short else stand_in)
        if not is_short:
            return float(written)
        is_whole, is_in_hundredths = written & 2, written & 1
        value = written >> 2 if is_whole else struct.unpack("<d", struct.pack("<ii", 0, written & ~3))[0]
        return float(value / 100 if is_in_hundredths else value)

    def _word(self, place: int) -> int:
        return int.from_bytes(self._records[place : place + 2], "little")

    def _string(self, start: int, end: int) -> str:
        return self._characters(start + 2, end)[: self._word(start)]

    def _characters(self, start: int, end: int) -> str:
        is_wide = self._records[start : start + 1] == b"\x01"
        return self._records[start + 1 : end].decode("utf-16-le" if is_wide else "latin-1", "ignore")
