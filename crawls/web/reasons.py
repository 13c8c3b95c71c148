"""A reason is a code with arguments. `why.py` lists the codes, and `crawls.wording.reasons` words one for a reader."""

import json
import zlib
from enum import Enum
from functools import cached_property
from typing import Any

# Several reasons or plain texts, one after another.
JOINED = "joined"
# English text that came without a code: from version 1's database, or from an export.
UNCODED = "uncoded"


class Reason(str):
    """As a string it is its English text, which is what logs, hooks, the API and SQL users get."""

    code: str
    # Numbers, texts, or further reasons.
    args: dict[str, Any]

    def __new__(cls, english: str, code: str, args: dict[str, Any]) -> "Reason":
        reason = super().__new__(cls, english)
        reason.code = code
        reason.args = args
        return reason

    def __reduce__(self) -> tuple[Any, ...]:
        return Reason, (self.english, self.code, self.args)

    def __str__(self) -> str:
        """So that `str(error)` keeps the code of an error that was raised with a reason."""
        return self

    @property
    def english(self) -> str:
        """As a plain `str`, for code that takes no subclass."""
        return str.__str__(self)

    @cached_property
    def code_as_json(self) -> str:
        return json.dumps(dump_code(self))


class Templates(Enum):
    """Calling a member with its arguments makes a reason. Its name, in lower case, is the code."""

    def __call__(self, **args: Any) -> Reason:
        return Reason(self.value.format(**args), self.code, args)

    @property
    def code(self) -> str:
        return self.name.lower()


def joined(*parts: str) -> Reason:
    """One reason out of several sentences. Empty ones are left out."""
    kept = [part for part in parts if part]
    if len(kept) == 1 and isinstance(kept[0], Reason):
        return kept[0]
    return Reason(" ".join(kept), JOINED, {"parts": kept})


def uncoded(english: str) -> Reason:
    return Reason(english, UNCODED, {})


def dump(value: Any) -> Any:
    """A reason or one of its arguments, as JSON can hold it."""
    if isinstance(value, list):
        return [dump(each) for each in value]
    if not isinstance(value, Reason):
        return value
    stored: dict[str, Any] = {"code": value.code}
    if value.args:
        stored["args"] = {name: dump(each) for name, each in value.args.items()}
    stored["text"] = value.english
    return stored


def load(stored: Any) -> Reason:
    """The reverse of `dump`. Version 1 stored the text alone."""
    if isinstance(stored, str):
        return uncoded(stored)
    args = {name: _load_argument(each) for name, each in stored.get("args", {}).items()}
    return Reason(stored["text"], stored["code"], args)


def _load_argument(stored: Any) -> Any:
    if isinstance(stored, list):
        return [_load_argument(each) for each in stored]
    return load(stored) if isinstance(stored, dict) else stored


def dump_code(reason: Reason) -> dict[str, Any]:
    """For a table, where the text has a column of its own. Only a checksum of it is kept here."""
    stored: dict[str, Any] = dump(reason)
    stored["crc"] = _checksum(stored.pop("text"))
    return stored


def load_code(stored: dict[str, Any] | None, english: str) -> Reason:
    """A program may have written the text alone, and left the code of an earlier reason beside it."""
    if stored is None or stored.get("crc") != _checksum(english):
        return uncoded(english)
    return load(stored | {"text": english})


def _checksum(english: str) -> int:
    return zlib.crc32(english.encode(errors="replace"))
