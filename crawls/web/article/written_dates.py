"""Reading the dates in a line of text, and telling a date of publication from any other day."""

import re
from collections.abc import Iterator
from datetime import date

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_MONTH_NAME = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_PUBLISHING = r"[发發][布佈表稿文](?:时间|時間|日期|于|於)?|(?:录入|添加)(?:时间|日期)|published|posted"
_LABEL = rf"{_PUBLISHING}|(?:时间|時間|日期)\s*[:：]|date\s*:"
PUBLISHING_LABEL = re.compile(_PUBLISHING, re.I)
ANY_LABEL = re.compile(_LABEL, re.I)
_FORMS = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"(?<!\d){_YEAR}\s*[-/.年]\s*(?P<month>\d\d?)\s*[-/.月]\s*(?P<day>\d\d?)",
        rf"\b{_MONTH_NAME}\s*{_DAY}\s*,?\s*{_YEAR}",
        rf"(?<!\d){_DAY}[\s-]*(?:of )?{_MONTH_NAME}[\s,-]*{_YEAR}",
        # Only a label shows that such numbers are a date.
        rf"(?:{_LABEL})\s*[:：]?\s*(?P<year>\d\d)-(?P<month>\d\d)-(?P<day>\d\d)(?!\d)",
    )
]
_YEAR_LAST = re.compile(rf"(?<![\d.])(\d\d?)[-/.](\d\d?)[-/.]{_YEAR}")
_NUMERALS = str.maketrans("〇○零一二三四五六七八九", "000123456789")
_NUMERAL = "[〇○零一二三四五六七八九]"
_UP_TO_31 = f"(?:[二三]?十{_NUMERAL}?|{_NUMERAL})"
_IN_NUMERALS = re.compile(f"({_NUMERAL}{{4}})年({_UP_TO_31})月({_UP_TO_31})日")

# These three are tried on the text just before a date.
_CHARS_BEFORE = 30
_UPDATED = re.compile(r"(?:updated|modified|更新|修改)[^\d]{0,12}$", re.I)
_OTHER_DAY = re.compile(
    r"(?:截止|报名|活动|会议|开标|考试|讲座|报告|培训|比赛|面试|演出|举办|开始|结束|成文|生效|施行|实施|废止|失效|出生|成立)"
    r"(?:时间|日期)[\s:：]*$|(?:\b(?:by|until|before|from|since|due|deadline|version|release) |\bv)$",
    re.I,
)
_ENGLISH_LABEL = re.compile(r"([a-z]+):\s*(?:[a-z]{3,9},? )?$", re.I)
_OWN_LABELS = {"date", "published", "posted", "updated", "modified", "created", "released", "on", "time"}
# Chinese words that go straight on from a date make it part of a phrase.
_PHRASE_GOES_ON = re.compile(r"日(?!星期|周|[上下]午|[来來]源|作者|点击|浏览|阅读|[发發]|编辑|责任|字)[\u4e00-\u9fff]")


def first_in(text: str) -> date | None:
    """One that is called an update counts only if there is no other. A deadline or the like never does."""
    found = []
    for start, end, year, month, day in _numbers_in(text):
        before = text[max(0, start - _CHARS_BEFORE) : start]
        if _names_another_day(before) or _PHRASE_GOES_ON.match(text, end):
            continue
        try:
            found.append((bool(_UPDATED.search(before)), start, date(year, month, day)))
        except ValueError:
            continue
    return min(found)[2] if found else None


def signed(line: str) -> date | None:
    """The date of a line that has nothing else, as under the name at the end of a Chinese notice."""
    if match := _IN_NUMERALS.fullmatch(line):
        return first_in(f"{match[1].translate(_NUMERALS)}-{_number(match[2])}-{_number(match[3])}")
    return first_in(line) if re.fullmatch(r"\d{4} ?年 ?\d\d? ?月 ?\d\d? ?日", line) else None


def _number(numeral: str) -> int:
    tens, ten_sign, ones = numeral.translate(_NUMERALS).rpartition("十")
    return (10 * int(tens or 1) if ten_sign else 0) + int(ones or 0)


def _names_another_day(before: str) -> bool:
    label = _ENGLISH_LABEL.search(before)
    return bool(_OTHER_DAY.search(before) or (label and label[1].lower() not in _OWN_LABELS))


def _numbers_in(text: str) -> Iterator[tuple[int, int, int, int, int]]:
    """Where each date starts and ends, and its year, month and day."""
    for form in _FORMS:
        for match in form.finditer(text):
            year = int(match["year"])
            month = (
                int(match["month"]) if match["month"].isdigit() else _MONTHS.index(match["month"][:3].casefold()) + 1
            )
            yield *match.span(), year + 2000 if year < 100 else year, month, int(match["day"])
    for match in _YEAR_LAST.finditer(text):
        low, high = sorted([int(match[1]), int(match[2])])
        # Else either number could be the month.
        if high > 12 or low == high:
            yield *match.span(), int(match["year"]), low, high
