"""Keeping crawled text from acting on a terminal or forging a log line."""

import json
import re
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
# JSON itself escapes the C0 controls. Some readers split lines at these others.
_LEFT_BY_JSON = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def plain(text: object) -> str:
    return _CONTROLS.sub(" ", str(text))


def json_line(value: Any) -> str:
    encoded = json.dumps(value, ensure_ascii=False, cls=DjangoJSONEncoder)
    return _LEFT_BY_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", encoded)
