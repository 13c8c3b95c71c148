"""The short lines around an article that are not its text: bylines, counters, breadcrumbs and buttons."""

import re

from crawls.web.article import counters, dates, written_dates
from crawls.web.article.outline import Line

_CREDIT = re.compile(
    r"[(（【\[]?(?:(?:信息|文章)?[来來]源|作者|[责責]任[编編]辑|责编|[编編][辑輯]|审核|供稿|字[号体]|分享到?"
    r"|(?:当前|您的|你的|所在)位置"
    r"|您[现当][在前]的位置|上一[篇条页]|下一[篇条页]|标签|关键词"
    r"|(?:tags?|source|filed under|categor(?:y|ies)|you are here)\s*:)"
    r"|by (?-i:[A-Z])|(?:written|posted|published|updated) (?:by|on|in|at|under)\b",
    re.I,
)
_BUTTONS = re.compile(
    r"(?:[\W_]|打印|设为首页|加入|关闭|本页|此页|页面|窗口|返回|顶部|收藏|纠错|分享"
    r"|print|close|share|this|tweet|email|comments?|advertisement|back to top|loading|related|[大中小])*+",
    re.I,
)
_FOOTER = re.compile(
    r"(?:版[权權]所有|主办单位|技术支持)\s*[:：©]|版[权權]所有$|ICP[备備证]"
    r"|^(?:copyright|©).{0,9}\d{4}|\bpowered by \w+$",
    re.I,
)
_LONGEST = 200


def is_byline(line: Line) -> bool:
    """Whether it says when or by whom the article was written, or how often it was read."""
    return _is_short(line) and (_credits_or_counts(line) or dates.is_dateline(line))


def is_closing_byline(line: Line) -> bool:
    """As `is_byline`, under the text. There, a date is part of the text unless it is called that of publication."""
    is_dated = written_dates.PUBLISHING_LABEL.search(line.text) and dates.is_dateline(line)
    return _is_short(line) and (_credits_or_counts(line) or bool(is_dated))


def is_button(line: Line) -> bool:
    return line.box.tag != "pre" and bool(_BUTTONS.fullmatch(line.text))


def is_footer(line: Line) -> bool:
    return _is_short(line) and bool(_FOOTER.search(line.text))


def _is_short(line: Line) -> bool:
    return line.length <= _LONGEST and line.box.tag != "pre"


def _credits_or_counts(line: Line) -> bool:
    return bool(_CREDIT.match(line.text)) or counters.steady_part(line.text) != line.text
