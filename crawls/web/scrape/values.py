"""Numbers and dates as Chinese and English sites write them. Both readers raise ValueError with the reason."""

import re
import unicodedata
from datetime import date, timedelta
from decimal import Decimal

from crawls.web.why import Why

_DIGITS = str.maketrans("〇零一二两兩三四五六七八九", "0012223456789")
_PLACES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
_SCALES = _PLACES | {"k": 10**3, "K": 10**3, "w": 10**4, "W": 10**4, "M": 10**6, "B": 10**9, "bn": 10**9}
_SCALES |= {"thousand": 10**3, "million": 10**6, "billion": 10**9}
_SCALE = "|".join(name + "(?![a-zA-Z])" * name.isascii() for name in _SCALES)
_NUMBER = re.compile(
    rf"((?<!\w)[-−][$¥£€]?|[负負])?(\d+(?:[.,]\d+| \d{{3}}(?!\d))*|(?<![^\W\d])\.\d+) ?((?:{_SCALE})*)"
)
_PLAIN = re.compile(r"(?:\d*|\d{1,3}(?:,\d{3})+|\d{1,4}(?:,\d{4})+|\d{1,3}(?: \d{3})+)(?:\.\d+)?")
# These letters are units too: watts, metres, bytes, and a screen's pixels.
_MAYBE_UNITS = ("W", "w", "M", "B", "K")
_COUNTED = re.compile(
    r"[$¥£€₹]|\b(?:usd|rmb|cny|eur|gbp|view|like|follower|subscriber|user|download|sold|sale|play|review|star|vote)"
    r"|\b(?:people|resident|member|visit|unit|record|share|dollar|euro|pound|yuan|per\b|an?\b)"
    r"|[元薪人次粉赞贊售销銷]|播放|阅读|閱讀|浏览|瀏覽|评论|評論|预算|預算|金额|金額|价|價",
    re.I,
)
# Where these are paid, a dot may part the thousands and a comma the cents.
_CONTINENTAL_MONEY = re.compile(r"[€₫₺₽]|R\$|(?<![a-z])(?:eur|euros?|kr|zł|kč|rp|ft|tl)(?![a-z])", re.I)
_CONTINENTAL = re.compile(r"(?:\d+|\d{1,3}(?:[. ]\d{3})+),\d\d?|\d{1,3}(?:\.\d{3}){2,}")
_THOUSANDS_OR_FRACTION = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_WORDS = re.compile("[〇零一二两兩三四五六七八九十][〇零一二两兩三四五六七八九十百千万萬亿億]{0,30}")
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_MONTH = rf"({'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_DAYS_BACK = {"前天": 2, "昨天": 1, "yesterday": 1, "今天": 0, "today": 0, "刚刚": 0, "just now": 0}


def number(written: str) -> int | float:
    text = unicodedata.normalize("NFKC", written)[:500]
    if not re.search(r"\d", text):
        text = _WORDS.sub(_in_digits, text).replace("点", ".")
    match = _NUMBER.search(re.sub("千[克米瓦卡]", " ", text))
    if not match:
        raise ValueError(Why.NO_NUMBER(written=written[:60]))
    minus, digits, scales = match.groups()
    is_continental = bool(_CONTINENTAL_MONEY.search(text))
    if is_continental and _CONTINENTAL.fullmatch(digits):
        digits = digits.replace(".", "").replace(",", ".")
    elif not _PLAIN.fullmatch(digits) or (is_continental and _THOUSANDS_OR_FRACTION.fullmatch(digits)):
        raise ValueError(Why.AMBIGUOUS_NUMBER(written=written[:60]))
    value = Decimal(re.sub("[, ]", "", digits)) * (-1 if minus else 1)
    if not _is_unit(match):
        for scale in re.findall(_SCALE, scales):
            value *= _SCALES[scale]
    if abs(value) >= 10**18:
        raise ValueError(Why.NUMBER_TOO_LARGE(written=written[:60]))
    return int(value) if value == int(value) else float(value)


def _is_unit(match: re.Match[str]) -> bool:
    """Whether the letter after a number measures something, as in "5M cable", and does not multiply it."""
    letter, text = match[3], match.string
    if letter not in _MAYBE_UNITS or text[match.end() :].startswith("+") or _COUNTED.search(text):
        return False
    has_other_words = any(char.isalpha() and char != letter for char in text)
    if letter in "Ww":
        return has_other_words or letter == "W"
    return text[match.end() :].lstrip()[:1].isalpha()


def _in_digits(match: re.Match[str]) -> str:
    """A number that is spelled out in Chinese."""
    text = match[0].translate(_DIGITS)
    if text.isdigit():
        return text
    # `group` is the part below the next 万 or 亿, and `place` is that of the last 十, 百, 千, 万 or 亿.
    total = group = digit = place = 0
    for char in text:
        if char.isdigit():
            digit = int(char)
            if digit == 0:
                place = 0
            continue
        place = _PLACES[char]
        if place < 10**4:
            group += (digit or 1) * place
        elif total < place:
            total = (total + group + digit) * place
            group = 0
        else:
            total += (group + digit) * place
            group = 0
        digit = 0
    # 三百五 is 350, and 三百零五 is 305.
    return str(total + group + digit * (place // 10 or 1))


def day(written: str) -> str:
    text = _WORDS.sub(_in_digits, unicodedata.normalize("NFKC", written)[:500].lower())
    try:
        return _date(text).isoformat()
    except (ValueError, OverflowError) as error:
        raise ValueError(Why.NOT_A_DATE(written=written[:60], problem=str(error))) from None


def _date(text: str) -> date:
    if match := re.search(r"(?<!\d)(\d{4})(?:\s*[-/.年]\s*(\d\d?)\s*[-/.月]\s*(\d\d?)|(\d\d)(\d\d)(?!\d))", text):
        return date(*(int(part) for part in match.groups() if part))
    if match := re.search(rf"(?<!\d){_DAY}[\s-]+(?:of )?{_MONTH}[\s,-]+(\d{{4}})", text):
        return date(int(match[3]), _MONTHS.index(match[2]) + 1, int(match[1]))
    if match := re.search(rf"{_MONTH}\s*{_DAY}[\s,]+(\d{{4}})", text):
        return date(int(match[3]), _MONTHS.index(match[1]) + 1, int(match[2]))
    if match := re.search(r"(?<!\d)(\d\d?)[-/.](\d\d?)[-/.](\d{4})", text):
        low, high = sorted([int(match[1]), int(match[2])])
        if low != high and high <= 12:
            raise ValueError(Why.AMBIGUOUS_MONTH())
        return date(int(match[3]), low, high)
    if match := re.search(r"(\d+)\s*(?:(天|days?)|小时|分钟|hours?|minutes?)\s*(?:前|ago)", text):
        return date.today() - timedelta(days=int(match[1]) if match[2] else 0)
    for word, days in _DAYS_BACK.items():
        if word in text:
            return date.today() - timedelta(days=days)
    raise ValueError(Why.INCOMPLETE_DATE())
