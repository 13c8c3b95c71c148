"""The history of a record's numbers, as the corners of a line that holds each value until it changed."""

from datetime import datetime
from typing import NamedTuple

from crawls.models import Record

_WIDTH, _HEIGHT, _MARGIN = 400, 80, 4


class Chart(NamedTuple):
    field: str
    # For an SVG polyline.
    points: str
    lowest: float
    highest: float
    since: datetime
    until: datetime

    @property
    def view_box(self) -> str:
        return f"0 -{_MARGIN} {_WIDTH} {_HEIGHT + 2 * _MARGIN}"


def of(record: Record) -> list[Chart]:
    """One for each field that has had more than one number."""
    # By field, each number with the time until which it held.
    held: dict[str, list[tuple[float, datetime]]] = {}
    present = ((name, value, record.last_seen) for name, value in record.values.items())
    for name, value, until in [*reversed(record.earlier()), *present]:
        if type(value) in (int, float):
            held.setdefault(name, []).append((value, until))
    changed = {name: steps for name, steps in held.items() if len({value for value, _until in steps}) > 1}
    return [_chart(name, steps, record.first_seen) for name, steps in changed.items()]


def _chart(field: str, steps: list[tuple[float, datetime]], since: datetime) -> Chart:
    values = [value for value, _until in steps]
    lowest, highest = min(values), max(values)
    until = max(end for _value, end in steps)
    seconds = (until - since).total_seconds() or 1
    # The present value gets the last tenth, or one that has only just come would not show.
    ends = [0.9 * _WIDTH * (end - since).total_seconds() / seconds for _value, end in steps[:-1]] + [_WIDTH]
    corners = []
    for value, start, end in zip(values, [0, *ends], ends, strict=False):
        height = _HEIGHT * (highest - value) / (highest - lowest)
        corners += [f"{start:.1f},{height:.1f}", f"{end:.1f},{height:.1f}"]
    return Chart(field, " ".join(corners), lowest, highest, since, until)
