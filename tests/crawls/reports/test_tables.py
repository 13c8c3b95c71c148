import io
from datetime import UTC, date, datetime

import openpyxl
from django.utils import timezone

from crawls.reports import tables


def test_a_workbook_keeps_every_digit_and_has_real_dates_in_the_readers_zone():
    row = {"id": 110101199003074518, "price": 19.5, "at": datetime(2026, 3, 1, 20, tzinfo=UTC), "day": date(2026, 3, 1)}
    with timezone.override("Asia/Shanghai"):
        pieces = tables.encode("xlsx", list(row), [row])
    sheet = openpyxl.load_workbook(io.BytesIO(b"".join(pieces))).active
    assert [cell.value for cell in sheet[2]] == [
        "110101199003074518",
        19.5,
        datetime(2026, 3, 2, 4),
        datetime(2026, 3, 1),
    ]
