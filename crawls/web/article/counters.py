"""The words that differ at every visit, though nobody has edited the page: counters, clocks and "2 hours ago"."""

import re

from crawls.web.article.outline import is_a_sentence

_NUMBER = r"\d[\d,.]{0,15}\s*[kKmM万]?"
_COUNTER = re.compile(
    rf"(?:浏览|瀏覽|点击|點擊|阅读|閱讀|访问|訪問|查看|下载)(?:次数|次數|人数|量|数|數|率|\s*[:：(（\[])[\s:：(（\[]*{_NUMBER}"
    rf"|(?:已下载|浏览|点击|阅读)\s*{_NUMBER}\s*(?:次|$)|人气\s*[:：]\s*{_NUMBER}|{_NUMBER}\s*(?:次|人)(?:浏览|阅读|点击|访问)"
    rf"|第\s*{_NUMBER}\s*位访[客问]|(?:在线|在馆)人数[\s:：]*{_NUMBER}|执行时间[\s:：]*{_NUMBER}"
    rf"|\b(?:views|hits|visits|visitors|reads|downloads|posts)\s*:\s*{_NUMBER}"
    rf"|\b(?:viewed|visitor(?: number| no\.)?)\s*#?{_NUMBER}"
    rf"|(?<![\d,.]){_NUMBER}\s*(?:views|hits|reads|likes|comments?)\b"
    rf"|\b(?:generated|rendered) in {_NUMBER}\s*(?:s|ms|sec\w*)\b"
    r"|\b(?:\d{1,3}|an?) (?:second|minute|min|hour|day|week|month|year)s? ago\b"
    r"|(?<!\d)\d{1,3} ?(?:秒|分钟|小时|天|周|个月)前(?!\w)|(?<!\w)(?:刚刚|[今昨前]天 ?\d\d?:\d\d)(?!\w)",
    re.I,
)
_COUNTING_SENTENCE = re.compile(
    rf"(?:this \w+ has been (?:read|viewed) {_NUMBER} ?times|本[文页]已?被?(?:浏览|阅读|访问)了? ?{_NUMBER} ?次)\W*"
    r"|last (?:updated|built|generated) (?:on|at) [\w ,:/-]{6,30}(?:\..{0,60})?",
    re.I,
)
_CLOCK = re.compile(
    r"(?:当前时间|北京时间[:：]|现在是|今天是)[\s:：]*\d{4}[-/.年]"
    r"|(?:^|[,.!|] )(?:current time:?|today is|it is currently|it is now|the time now is) [\w ,/-]{0,20}\d"
    r"|^\d{4}[-/.年][\d\s/.月日:-]{4,18}星期.(?: [\d:]+)?$",
    re.I,
)
_DIGIT = re.compile("[0-9]")
# A longer line is text, in which such a number is meant.
_LONGEST = 200
# In English, each pattern above needs one of these. Looking for them first is many times as fast.
_HINTS = re.compile(
    "view|hits|visit|read[s ]|downloads|posts|likes|comment|generated |rendered in| ago|last [ub]|today is|it is [cn]"
    "|current time|time now|[\u4e00-\u9fff]"
)


def may_be_in(line: str) -> bool:
    """A quick test that most lines fail."""
    return len(line) <= _LONGEST and bool(_DIGIT.search(line) or " ago" in line or "刚" in line)


def is_clock(line: str) -> bool:
    return len(line) <= _LONGEST and bool(_CLOCK.search(line)) and not is_a_sentence(line)


def steady_part(line: str) -> str:
    """The line without its counters. It is empty for a clock."""
    if len(line) > _LONGEST or not _HINTS.search(line.lower()):
        return line
    if _COUNTING_SENTENCE.fullmatch(line) or is_clock(line):
        return ""
    return line if is_a_sentence(line) else _COUNTER.sub("", line)
