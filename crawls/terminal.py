"""Writing to terminals and logs, where crawled text must neither act nor forge a line."""

import json
import logging
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
# JSON itself escapes the C0 controls. Some readers split lines at these others.
_LEFT_BY_JSON = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def plain(text: object) -> str:
    return _CONTROLS.sub(" ", str(text))


def json_line(value: Any) -> bytes:
    """UTF-8 whatever the locale, because programs read it."""
    encoded = json.dumps(value, ensure_ascii=False, cls=DjangoJSONEncoder)
    return _LEFT_BY_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", encoded).encode() + b"\n"


class PlainFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return plain(super().formatMessage(record))


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Yields a function that shows a text, how much is done, and of how much. Only a terminal gets the bar."""
    if not sys.stderr.isatty():
        yield lambda text, done, total: None
        return
    from rich import progress
    from rich.console import Console

    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), "{task.description}", progress.TimeElapsedColumn())
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("", total=None)
        yield lambda text, done, total: bar.update(task, description=text, completed=done, total=total or None)
