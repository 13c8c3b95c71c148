"""Telling an answer that only says that there is no such id, where the site has no --miss-text. Both raise NoPage."""

import re
from typing import Any

from crawls.web.outcomes import NoPage, Outcome
from crawls.web.types import Article, Source
from crawls.web.why import Why

# A longer text has something of its own to say.
_MOST_CHARS = 300
_ENDING = (
    r"not[ _]?(?:be )?found|(?:does ?n[o'’]t|no longer) exists?|n[o'’]t be found|(?:has been|was) (?:deleted|removed)"
)
_ENDING += "|不存在|已被?[删刪]除|未找到|找不到"
_OPENING = r"no such|(?:we )?(?:could|can) ?n[o'’]t find|(?:invalid|unknown) id|未找到|[没沒]有?找到|找不到|查?[无無]此"
_NOT_THERE = re.compile(f"{_ENDING}|{_OPENING}", re.I)
# The words must end or open a clause. In the middle of one, they are a part of some other statement.
_SAYS_ONLY_THAT = re.compile(rf"(?:{_ENDING})\s*(?:$|[^\w\s]|[或了]|or\b)|(?:^|[^\w\s]\s*)(?:{_OPENING})", re.I)
_APOLOGY = re.compile(r"\W*(?:(?:(?:we[' ’]a?re )?sorry|oops)\s*(?:$|[,.!:;…—-])|(?:很|非常)?抱歉|[对對]不起)", re.I)
_MESSAGE_KEY = re.compile("err|message|msg|detail|reason|status", re.I)


def check_page(source: Source, title: str, article: Article) -> None:
    """Only its names and its first line count, since a real item's page may apologise further down."""
    if not source.is_of_an_id or source.miss_text or len(article.text) > _MOST_CHARS:
        return
    first_line = article.text.strip().partition("\n")[0]
    for line in (article.headline, title, first_line):
        if _SAYS_ONLY_THAT.search(line) or _APOLOGY.match(line):
            raise NoPage(Outcome.NO_SUCH_ID, Why.SAYS_NO_SUCH_ID(words=line[:100]))


def check_json(source: Source, data: Any) -> None:
    if not source.is_of_an_id or source.miss_text or len(source.body) > 4 * _MOST_CHARS or not isinstance(data, dict):
        return
    for key, value in data.items():
        if _MESSAGE_KEY.search(key) and _NOT_THERE.search(str(value)):
            raise NoPage(
                Outcome.NO_SUCH_ID, Why.SAYS_NO_SUCH_ID(words=str(value)[:100].encode(errors="replace").decode())
            )
