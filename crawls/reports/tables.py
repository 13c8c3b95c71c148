"""Rows as JSONL, CSV or XLSX, a piece at a time. No cell can become a formula."""

import csv
import io
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from typing import Any

from django.http import Http404, StreamingHttpResponse
from django.utils.http import content_disposition_header

from crawls.terminal import json_line

Row = dict[str, Any]

TYPES = {
    "jsonl": "application/jsonl; charset=utf-8",
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_SHEET_ROWS, _CELL_CHARS = 1_048_575, 32_767
_ROWS_IN_A_TURN = 200
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def encode(kind: str, columns: Sequence[str], rows: Iterable[Row]) -> Iterator[bytes]:
    if kind == "jsonl":
        return map(json_line, rows)
    cells = ([_cell(row.get(name)) for name in columns] for row in rows)
    return _csv(columns, cells) if kind == "csv" else _xlsx(columns, cells)


def download(name: str, kind: str, columns: Sequence[str], rows: Iterable[Row]) -> StreamingHttpResponse:
    if kind not in TYPES:
        raise Http404
    disposition = content_disposition_header(True, re.sub(r"[^\w.-]+", "-", name) + f".{kind}") or ""
    return StreamingHttpResponse(encode(kind, columns, rows), TYPES[kind], headers={"Content-Disposition": disposition})


def _cell(value: Any) -> str | int | float:
    if isinstance(value, list):
        return "; ".join(str(_cell(each)) for each in value)
    if isinstance(value, dict):
        return "; ".join(f"{name}: {_cell(each)}" for name, each in value.items())
    if isinstance(value, date):
        return str(value)[:19]
    return value if type(value) in (int, float) else _CONTROLS.sub(" ", "" if value is None else str(value))


def _csv(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[bytes]:
    def line(cells: Sequence[Any]) -> bytes:
        written = io.StringIO()
        csv.writer(written).writerow(f"'{c}" if isinstance(c, str) and _FORMULA.match(c) else c for c in cells)
        return written.getvalue().encode()

    # Without the mark, Excel reads the file in the system's own encoding.
    yield "\ufeff".encode() + line(columns)
    yield from map(line, rows)


def _xlsx(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[bytes]:
    import xlsxwriter

    with tempfile.TemporaryFile() as file:
        with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:

            def new_sheet() -> Any:
                added = book.add_worksheet()
                added.freeze_panes(1, 0)
                added.set_column(0, len(columns), 22)
                put(added, 0, columns)
                return added

            def put(sheet: Any, line: int, cells: Sequence[Any]) -> None:
                for column, cell in enumerate(cells):
                    if not isinstance(cell, str):
                        sheet.write_number(line, column, cell)
                    elif cell:
                        sheet.write_string(
                            line, column, cell if len(cell) <= _CELL_CHARS else cell[: _CELL_CHARS - 1] + "…"
                        )

            sheet = new_sheet()
            for number, cells in enumerate(rows):
                if number and number % _SHEET_ROWS == 0:
                    sheet = new_sheet()
                put(sheet, number % _SHEET_ROWS + 1, cells)
                if number % _ROWS_IN_A_TURN == _ROWS_IN_A_TURN - 1:
                    # A workbook has no bytes to send until its end, and the server switches downloads between pieces.
                    yield b""
        file.seek(0)
        yield from iter(lambda: file.read(1 << 16), b"")
