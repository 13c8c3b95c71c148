"""What a line of an export says beside its page: whose it is, how old, and its records. All of it is checked."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from django.utils import timezone

from crawls.changes.record_changes import MAX_HISTORY, set_values
from crawls.models import Record
from crawls.sites import audiences
from crawls.sites.audiences import Audience
from crawls.web import urls

_MOST_NESTING = 30


@dataclass(frozen=True)
class Origin:
    """The site that a page or a record comes from. A version 1 export gives its name alone, and a WARC nothing."""

    name: str = ""
    uuid: UUID | None = None
    audience: Audience | None = None
    settings: dict[str, Any] = field(default_factory=dict, compare=False)


def origin(row: dict[str, Any], prefix: str = "") -> Origin:
    name, uuid, access, groups, settings = (
        row.get(f"{prefix}site{key}") for key in ("", "_uuid", "_access", "_groups", "_settings")
    )
    return Origin(
        name="".join(char if char.isprintable() else " " for char in str(name or "")[:200]).strip(),
        uuid=UUID(str(uuid)) if uuid else None,
        audience=audiences.written(access, groups) if access or groups else None,
        settings=dict(settings or {}),
    )


def moment(written: Any) -> datetime:
    """Never later than now, or nothing newer could replace what it dates."""
    read = datetime.fromisoformat(written)
    return min((read if read.tzinfo else read.replace(tzinfo=UTC)).astimezone(UTC), timezone.now())


def flat_record(row: dict[str, Any]) -> Record:
    """From a line of `export --records`."""
    values = {name: value for name, value in row.items() if not name.startswith("_") and value is not None}
    about = {name[1:]: value for name, value in row.items() if name.startswith("_")}
    return record(about | {"kind": about["record"], "values": values})


def record(row: dict[str, Any]) -> Record:
    values, now = dict(row["values"]), timezone.now().isoformat()
    history = [[str(name), value, moment(until).isoformat()] for name, value, until in row.get("history") or ()]
    if _is_too_nested([values, history], _MOST_NESTING):
        raise ValueError(f"a record's values are nested more than {_MOST_NESTING} deep")
    # A version 1 export has no keys. The next crawl knows such a record by its page and its values.
    key = int(row["key"]) if "key" in row else urls.digest(json.dumps(values, sort_keys=True))
    if key.bit_length() > 63 or not 0 < len(str(row["kind"])) <= 50:
        raise ValueError("a record's key or kind is too long")
    found = Record(kind=str(row["kind"]), key=key, url=urls.start_url(row["url"]), page_digest=0)
    found.first_seen, found.last_seen = (moment(row.get(name) or now) for name in ("first_seen", "last_seen"))
    found.problems = {name: str(why) for name, why in (row.get("problems") or {}).items()}
    found.history = history[-MAX_HISTORY:]
    set_values(found, values)
    return found


def _is_too_nested(value: Any, levels: int) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return any(not levels or _is_too_nested(each, levels - 1) for each in inner)
