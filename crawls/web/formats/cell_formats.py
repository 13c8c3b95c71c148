"""Dates, times and numbers with leading zeros, as a spreadsheet shows them. office-oxide formats all other cells."""

import calendar
import re
from datetime import datetime, timedelta
from functools import lru_cache

# The formats that a file names only by number, as Excel shows them in China.
# 14 and 22 follow the reader's own settings, so they are left as 2024-03-05.
# fmt: off
BUILT_IN = {
    15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy", 18: "h:mm AM/PM", 19: "h:mm:ss AM/PM", 20: "h:mm", 21: "h:mm:ss",
    30: "m-d-yy", 31: "yyyy年m月d日", 32: "h时mm分", 33: "h时mm分ss秒", 45: "mm:ss", 46: "[h]:mm:ss",
    **dict.fromkeys([27, 36, 50, 52, 57], "yyyy年m月"),
    **dict.fromkeys([28, 29, 51, 53, 54, 58], "m月d日"),
    **dict.fromkeys([34, 55], "上午/下午h时mm分"),
    **dict.fromkeys([35, 56], "上午/下午h时mm分ss秒"),
}
# fmt: on
_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*\]|general|am/pm|上午/下午|y+|m+|d+|h+|s+|a{3,4}|.', re.I | re.S)
_PART_OF_A_MOMENT = re.compile(r"y+|m+|d+|h+|s+|a{3,4}|\[(?:h+|m+|s+)\]")
# Digits, as in 000000, or groups of them with signs between, as in a telephone number's (000) 000-0000.
_PADDED = re.compile(r"\(?0{2,30}|\(?#*0*(?:[-) ]{1,2}(?=[#0])#*0*)+0")
# Excel's way of asking for Chinese numerals, and LibreOffice's.
_CHINESE_NUMERALS = re.compile(r"\[dbnum1\]|\[\$-1[b-e]\w{6}\]", re.I)
_DIGITS = "〇一二三四五六七八九"
_LAST_DAY = 2_900_000
_DAY_SECONDS = 86_400


@lru_cache(maxsize=1000)
def is_ours(code: str) -> bool:
    tokens = _tokens(code)
    return bool(_mask(code)) or any(_PART_OF_A_MOMENT.fullmatch(token.lower()) for token in tokens)


def shown(value: float, code: str, counts_from_1904: bool) -> str:
    if mask := _mask(code):
        return _in_mask(value, mask)
    if not 0 <= value < _LAST_DAY:
        return f"{value:.15g}"
    seconds = round(value * _DAY_SECONDS)
    # Excel counts a 29 February 1900, which there was not.
    day_zero = datetime(1904, 1, 1) if counts_from_1904 else datetime(1899, 12, 31 if value < 60 else 30)
    moment = day_zero + timedelta(seconds=seconds)
    tokens = _tokens(code)
    lowered = [token.lower() for token in tokens]
    pieces = []
    for place, token in enumerate(lowered):
        piece = _part(token, moment, seconds, lowered, place)
        if piece is None:
            piece = _literal(tokens[place])
        elif _CHINESE_NUMERALS.search(code) and piece.isdecimal():
            piece = _in_chinese(piece, is_year=token[0] == "y")
        pieces.append(piece)
    return "".join(pieces)


@lru_cache(maxsize=1000)
def _mask(code: str) -> str:
    bare = re.sub(r'[\\"]', "", code[:60])
    return bare if _PADDED.fullmatch(bare) else ""


def _in_mask(value: float, mask: str) -> str:
    """The digits fill it from the right, and those that are left over stand in its first place."""
    digits = list(f"{abs(value):.0f}")
    pieces = list(mask)
    places = [place for place, char in enumerate(mask) if char in "0#"]
    for place in reversed(places):
        pieces[place] = digits.pop() if digits else mask[place].strip("#")
    pieces[places[0]] = "".join(digits) + pieces[places[0]]
    return "-" * (value < 0) + "".join(pieces)


@lru_cache(maxsize=1000)
def _tokens(code: str) -> list[str]:
    """Up to the first semicolon. What follows is for negative numbers and for text."""
    tokens = [*_TOKEN.findall(code[:255]), ";"]
    return tokens[: tokens.index(";")]


def _part(token: str, moment: datetime, seconds: int, tokens: list[str], place: int) -> str | None:
    """None if the token stands for no part of the moment."""
    width = min(len(token), 2)
    match token:
        case "am/pm":
            return "AM" if moment.hour < 12 else "PM"
        case "上午/下午":
            return "上午" if moment.hour < 12 else "下午"
        case "aaa" | "aaaa":
            return "星期"[: 2 * (token == "aaaa")] + "一二三四五六日"[moment.weekday()]
        case "ddd" | "dddd":
            return (calendar.day_abbr if token == "ddd" else calendar.day_name)[moment.weekday()]
        case "mmm" | "mmmm":
            return (calendar.month_abbr if token == "mmm" else calendar.month_name)[moment.month]
    if not _PART_OF_A_MOMENT.fullmatch(token):
        return None
    if token[0] == "[":
        return str(seconds // {"h": 3600, "m": 60, "s": 1}[token[1]])
    if token[0] == "y":
        return str(moment.year)[-2 if len(token) <= 2 else 0 :]
    has_twelve_hours = "am/pm" in tokens or "上午/下午" in tokens
    numbers = {
        "m": moment.minute if _is_minutes(tokens, place) else moment.month,
        "d": moment.day,
        "h": (moment.hour % 12 or 12) if has_twelve_hours else moment.hour,
        "s": moment.second,
    }
    return str(numbers[token[0]]).zfill(width)


def _is_minutes(tokens: list[str], place: int) -> bool:
    """An m means minutes after the hours or before the seconds, and otherwise the month."""
    before = next(filter(_PART_OF_A_MOMENT.fullmatch, reversed(tokens[:place])), "")
    after = next(filter(_PART_OF_A_MOMENT.fullmatch, tokens[place + 1 :]), "")
    return "h" in before or "s" in after


def _literal(token: str) -> str:
    if token[0] in "[_*":
        return ""
    return token[1:] if token[0] == "\\" else token.strip('"')


def _in_chinese(number: str, is_year: bool) -> str:
    if is_year:
        return "".join(_DIGITS[int(digit)] for digit in number)
    tens, ones = divmod(int(number) % 100, 10)
    if not tens:
        return _DIGITS[ones]
    return (_DIGITS[tens] if tens > 1 else "") + "十" + (_DIGITS[ones] if ones else "")
