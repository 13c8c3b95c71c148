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
class ExportedSite:
    """The site that a page or a record comes from. A version 1 export gives its name alone, and a WARC nothing."""

    name: str = ""
    uuid: UUID | None = None
    audience: Audience | None = None
    settings: dict[str, Any] = field(default_factory=dict, compare=False)


def site_of(row: dict[str, Any], prefix: str = "") -> ExportedSite:
    name = str(row.get(f"{prefix}site") or "")[:200]
    uuid = row.get(f"{prefix}site_uuid")
    access = row.get(f"{prefix}site_access")
    groups = row.get(f"{prefix}site_groups")
    return ExportedSite(
        name="".join(char if char.isprintable() else " " for char in name).strip(),
        uuid=UUID(str(uuid)) if uuid else None,
        audience=audiences.written(access, groups) if access or groups else None,
        settings=dict(row.get(f"{prefix}site_settings") or {}),
    )


def past_time(written: Any) -> datetime:
    """Never later than now, or nothing newer could replace what it dates."""
    time = datetime.fromisoformat(written)
    if time.tzinfo is None:
        time = time.replace(tzinfo=UTC)
    return min(time.astimezone(UTC), timezone.now())


def flat_record(row: dict[str, Any]) -> Record:
    """From a line of `export --records`."""
    values = {name: value for name, value in row.items() if not name.startswith("_") and value is not None}
    about = {name.removeprefix("_"): value for name, value in row.items() if name.startswith("_")}
    return record(about | {"kind": about["record"], "values": values})


def record(row: dict[str, Any]) -> Record:
    values = dict(row["values"])
    history = [[str(name), value, past_time(until).isoformat()] for name, value, until in row.get("history") or ()]
    if _is_too_nested([values, history], _MOST_NESTING):
        raise ValueError(f"a record's values are nested more than {_MOST_NESTING} deep")
    # A version 1 export has no keys. The next crawl knows such a record by its page and its values.
    key = int(row["key"]) if "key" in row else urls.digest(json.dumps(values, sort_keys=True))
    if key.bit_length() > 63 or not 0 < len(str(row["kind"])) <= 50:
        raise ValueError("a record's key or kind is too long")
    found = Record(kind=str(row["kind"]), key=key, url=urls.start_url(row["url"]), page_digest=0)
    now = timezone.now().isoformat()
    found.first_seen = past_time(row.get("first_seen") or now)
    found.last_seen = past_time(row.get("last_seen") or now)
    found.problems = {name: str(why) for name, why in (row.get("problems") or {}).items()}
    found.history = history[-MAX_HISTORY:]
    set_values(found, values)
    return found


def _is_too_nested(value: Any, levels: int) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    if not isinstance(value, list) or not value:
        return False
    return levels == 0 or any(_is_too_nested(item, levels - 1) for item in value)
