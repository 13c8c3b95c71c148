"""Schedules as people write them: "every 6 hours", "daily 03:00", "weekly mon 03:00 Asia/Shanghai"."""

import re
import unicodedata
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo, available_timezones

from django.utils import timezone
from django.utils.translation import gettext as _

_DAYS = "mon tue wed thu fri sat sun".split()
_HOURS = re.compile(r"(?:every|每)\s*(\d{0,4})\s*(?:h|hours?|个?小时)|hourly", re.I)
_AT = re.compile(
    rf"(?:daily|every day|每天|每日|(?:weekly|every)\s+(?:on\s+)?({'|'.join(_DAYS)})[a-z]*|每周([一二三四五六日天]))"
    r"\s*(?:at\s+)?([01]?\d|2[0-3]):([0-5]\d)(?:\s+(\S+))?",
    re.I,
)


def normal(written: str) -> str:
    """The one spelling that is saved. A time gets the user's zone unless it names one. Raises ValueError."""
    text = unicodedata.normalize("NFKC", written).strip()
    if text.lower() == "never":
        return ""
    if (match := _HOURS.fullmatch(text)) and int(match[1] or 1):
        return f"every {int(match[1] or 1)} hours"
    if match := _AT.fullmatch(text):
        day = _DAYS[min("一二三四五六日天".index(match[2]), 6)] if match[2] else (match[1] or "").lower()
        named = (match[5] or timezone.get_current_timezone_name()).lower()
        if zone := next((name for name in available_timezones() if name.lower() == named), None):
            return f"{f'weekly {day}' if day else 'daily'} {int(match[3]):02}:{match[4]} {zone}"
    raise ValueError(_("Write it as “every 6 hours”, “daily 03:00” or “weekly mon 03:00 Asia/Shanghai”."))


def next_run(schedule: str, after: datetime) -> datetime | None:
    if not schedule:
        return None
    *words, clock, zone = schedule.split()
    if words == ["every"]:
        return after + timedelta(hours=int(clock))
    today = after.astimezone(ZoneInfo(zone)).date()
    days = (today + timedelta(days=ahead) for ahead in range(9))
    wanted = (day for day in days if words[1:] in ([], [_DAYS[day.weekday()]]))
    runs = (datetime.combine(day, time.fromisoformat(clock), ZoneInfo(zone)).astimezone(UTC) for day in wanted)
    return next(run for run in runs if run > after)
