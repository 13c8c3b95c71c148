"""What the controls of pagers and sign-in forms say, as patterns that the browser's scripts use too."""

import re

NEXT_PAGE = r"[下后後]一?[页頁]|next page|older(?: posts| entries| news)?"
LOAD_MORE = r"(?:点击|點擊)?(?:加载|加載|載入)更多.{0,4}|load more(?: \w+)?|(?:load|show) older(?: \w+)?|more results"
# These two may as well move a slide show or unfold a text, so they count only in a pager or under a list.
NEXT = r"next|[>›»→⟩❯]"
MORE = r"(?:点击|點擊)?(?:查看|显示|顯示|浏览)?更多.{0,4}|(?:(?:show|view|see) )?more(?: \w+)?"
OTHER_PAGE = r"[上前]一?[页頁]|[首尾末][页頁]|prev(?:ious)?(?: page)?|newer.*|first|last|[<‹«←]|\d{1,5}"
# The classes and ids of pagers, and of things that only look like them.
PAGER_NAME = r"pager|paging|paginat|fenye|laypage|(?:^|[\s_-])pages?(?:[-_]?(?:nav|bar|box|num|list|div)\w*)?(?:\s|$)"
NO_PAGER_NAME = r"carousel|slide|swiper|slick|banner|gallery|calendar|datepicker|wizard|step"
# The class or the file of a "next" that is only a picture.
ARROW_NAME = r"(?:^|[\s/_-]|pg|btn)next"
# What the control that sends a sign-in form says.
SIGN_IN_LABEL = r"^\s*(?:(?:立即|马上|确认)?登\s*[录陆錄入]|(?:log|sign)[ -]?(?:in|on))\s*$"
# What stands around a label, as in "[下一页 »]".
DECORATION = r"^[\s\[【(<‹«←+]+|[\s\]】)>›»→.…+]+$"

_DECORATION = re.compile(DECORATION)


def says(label: str, *patterns: str) -> bool:
    words = " ".join(label.lower().split())
    return len(words) < 30 and bool(re.fullmatch("|".join(patterns), _DECORATION.sub("", words) or words))
