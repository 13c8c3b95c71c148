"""Rows as JSONL, CSV or XLSX, a piece at a time. No cell can become a formula."""

import codecs
import csv
import io
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, tzinfo
from typing import Any

from django.http import Http404, StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from crawls.terminal import json_line

Row = dict[str, Any]

TYPES = {
    "jsonl": "application/jsonl; charset=utf-8",
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
# Excel's limits. A sheet has one more row, for the names of the columns.
_SHEET_ROWS = 1_048_575
_CELL_CHARS = 32_767
_CELL_DIGITS = 15
_FIRST_YEAR = 1900
_DATE_FORMATS = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd"}
_COLUMN_WIDTH = 22
_PIECE_BYTES = 64 * 1024
_ROWS_IN_A_TURN = 200
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def encode(kind: str, columns: Sequence[str], rows: Iterable[Row]) -> Iterator[bytes]:
    if kind == "jsonl":
        return map(json_line, rows)
    if kind == "csv":
        return _csv(columns, ([_cell(row.get(name)) for name in columns] for row in rows))
    # The rows are read after the request has ended, and its zone with it.
    zone = timezone.get_current_timezone()
    return _xlsx(columns, ([_sheet_cell(row.get(name), zone) for name in columns] for row in rows))


def download(name: str, kind: str, columns: Sequence[str], rows: Iterable[Row]) -> StreamingHttpResponse:
    if kind not in TYPES:
        raise Http404
    safe_name = re.sub(r"[^\w.-]+", "-", name)
    disposition = content_disposition_header(as_attachment=True, filename=f"{safe_name}.{kind}") or ""
    return StreamingHttpResponse(encode(kind, columns, rows), TYPES[kind], headers={"Content-Disposition": disposition})


def _cell(value: Any) -> str | int | float:
    if isinstance(value, list):
        return "; ".join(str(_cell(each)) for each in value)
    if isinstance(value, dict):
        return "; ".join(f"{name}: {_cell(each)}" for name, each in value.items())
    if isinstance(value, date):
        return str(value)[: len("YYYY-MM-DD hh:mm:ss")]
    if value is None:
        return ""
    is_number = type(value) in (int, float)
    return value if is_number else _CONTROLS.sub(" ", str(value))


def _sheet_cell(value: Any, zone: tzinfo) -> str | int | float | date:
    if isinstance(value, datetime):
        return value.astimezone(zone).replace(tzinfo=None)
    if isinstance(value, date) and value.year >= _FIRST_YEAR:
        return value
    is_too_long = type(value) is int and abs(value) >= 10**_CELL_DIGITS
    return str(value) if is_too_long else _cell(value)


def _csv(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[bytes]:
    # Without the mark, Excel reads the file in the system's own encoding.
    yield codecs.BOM_UTF8 + _csv_line(columns)
    yield from map(_csv_line, rows)


def _csv_line(cells: Sequence[Any]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(map(_without_formula, cells))
    return line.getvalue().encode()


def _without_formula(cell: Any) -> Any:
    """A spreadsheet takes what follows an apostrophe as text."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _xlsx(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[bytes]:
    # Imported here for start-up time: only this format needs it.
    import xlsxwriter

    with tempfile.TemporaryFile() as file:
        with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
            formats = {kind: book.add_format({"num_format": shown}) for kind, shown in _DATE_FORMATS.items()}
            sheet = _add_sheet(book, columns)
            rows_in_sheet = 0
            for number, cells in enumerate(rows, 1):
                if rows_in_sheet == _SHEET_ROWS:
                    sheet = _add_sheet(book, columns)
                    rows_in_sheet = 0
                rows_in_sheet += 1
                _write_row(sheet, rows_in_sheet, cells, formats)
                if number % _ROWS_IN_A_TURN == 0:
                    # A workbook has no bytes to send until its end, and the server switches downloads between pieces.
                    yield b""
        file.seek(0)
        while piece := file.read(_PIECE_BYTES):
            yield piece


def _add_sheet(book: Any, columns: Sequence[str]) -> Any:
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, len(columns), _COLUMN_WIDTH)
    _write_row(sheet, 0, columns, {})
    return sheet


def _write_row(sheet: Any, row: int, cells: Sequence[Any], date_formats: dict[Any, Any]) -> None:
    for column, cell in enumerate(cells):
        if isinstance(cell, date):
            sheet.write_datetime(row, column, cell, date_formats[type(cell)])
        elif not isinstance(cell, str):
            sheet.write_number(row, column, cell)
        elif len(cell) > _CELL_CHARS:
            sheet.write_string(row, column, cell[: _CELL_CHARS - 1] + "…")
        elif cell:
            sheet.write_string(row, column, cell)
