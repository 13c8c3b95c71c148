"""Schedules as people write them: "every 10 minutes", "every 6 hours", "weekly mon 03:00 Asia/Shanghai"."""

import re
import unicodedata
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo, available_timezones

from django.utils import timezone
from django.utils.translation import get_language
from django.utils.translation import gettext as _

_DAYS = "mon tue wed thu fri sat sun".split()
_CHINESE_DAYS = dict(zip("一二三四五六日", _DAYS, strict=True)) | {"天": "sun"}
_EVERY_FEW_HOURS = re.compile(r"(?:every|每)\s*(?P<hours>\d{0,4})\s*(?:h|hours?|个?小时)|hourly", re.I)
_EVERY_FEW_MINUTES = re.compile(r"(?:every|每隔?)?\s*(?P<minutes>\d{0,4})\s*(?P<unit>m|mins?|minutes?|分钟?)?", re.I)
_AT_A_TIME = re.compile(
    r"(?:daily|every day|每天|每日"
    rf"|(?:weekly|every)\s+(?:on\s+)?(?P<day>{'|'.join(_DAYS)})[a-z]*"
    rf"|每周(?P<chinese_day>[{''.join(_CHINESE_DAYS)}]))"
    r"\s*(?:at\s+)?(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)"
    r"(?:\s+(?P<zone>\S+))?",
    re.I,
)


def normal(written: str) -> str:
    """The one spelling that is saved. A time gets the user's zone unless it names one. Raises ValueError."""
    text = unicodedata.normalize("NFKC", written).strip()
    if text.lower() == "never":
        return ""
    if match := _EVERY_FEW_HOURS.fullmatch(text):
        hours = int(match["hours"] or 1)
        if hours:
            return f"every {hours} hours"
    if match := _AT_A_TIME.fullmatch(text):
        day = match["day"] or _CHINESE_DAYS.get(match["chinese_day"])
        how_often = f"weekly {day.lower()}" if day else "daily"
        zone = _zone_called(match["zone"] or timezone.get_current_timezone_name())
        if zone:
            return f"{how_often} {int(match['hour']):02}:{match['minute']} {zone}"
    raise ValueError(_("Write it as “every 6 hours”, “daily 03:00” or “weekly mon 03:00 Asia/Shanghai”."))


def in_minutes(written: str) -> str:
    """As `normal`, and it takes minutes too. A bare number is minutes."""
    match = _EVERY_FEW_MINUTES.fullmatch(unicodedata.normalize("NFKC", written).strip())
    if match and (match["minutes"] or match["unit"]) and (minutes := int(match["minutes"] or 1)):
        return f"every {minutes} minutes"
    try:
        return normal(written)
    except ValueError:
        raise ValueError(_("Write it as “every 10 minutes”.")) from None


def worded(schedule: str) -> str:
    """As the reader would write it, so that `normal` takes it again."""
    if not (get_language() or "").startswith("zh"):
        return schedule
    days = {day: name for name, day in reversed(_CHINESE_DAYS.items())}
    match schedule.split():
        case ["every", number, unit]:
            return f"每{number}{'小时' if unit == 'hours' else '分钟'}"
        case ["daily", clock, zone]:
            return f"每天 {clock} {zone}"
        case ["weekly", day, clock, zone]:
            return f"每周{days[day]} {clock} {zone}"
    return schedule


def _zone_called(name: str) -> str | None:
    return next((zone for zone in available_timezones() if zone.lower() == name.lower()), None)


def next_run(schedule: str, after: datetime) -> datetime | None:
    """`schedule` is as `normal` spells it."""
    match schedule.split():
        case ["every", minutes, "minutes"]:
            return after + timedelta(minutes=int(minutes))
        case ["every", hours, "hours"]:
            return after + timedelta(hours=int(hours))
        case ["daily", clock, zone]:
            return _next_time(after, _DAYS, time.fromisoformat(clock), ZoneInfo(zone))
        case ["weekly", day, clock, zone]:
            return _next_time(after, [day], time.fromisoformat(clock), ZoneInfo(zone))
    return None


def _next_time(after: datetime, weekdays: list[str], clock: time, zone: ZoneInfo) -> datetime:
    today = after.astimezone(zone).date()
    days = (today + timedelta(days=ahead) for ahead in range(9))
    run_days = (day for day in days if _DAYS[day.weekday()] in weekdays)
    runs = (datetime.combine(day, clock, zone).astimezone(UTC) for day in run_days)
    return next(run for run in runs if run > after)
