"""Telling a sign-in page, which is no content, from a page that only has a sign-in box in a corner."""

import re

from selectolax.lexbor import LexborHTMLParser

from crawls.web import urls
from crawls.web.markup import metadata, text

# For URLs. The look-behinds spare blog-index, catalog-info and design-ideas.
SIGN_IN = re.compile(
    r"(?<!\bb)(?<!cata)(?<!dia)log[-_]?[io]n|(?<!de)(?<!as)sign[-_]?in|//passport\.|oauth|\b(?:sso|cas|auth|saml)\b",
    re.I,
)
SIGN_OUT = (
    r"(?i)(?<!\bb)(?<!cata)(?<!dia)log[-_]?(?:out|off)|(?<!de)sign[-_]?(?:out|off)"
    r"|(?<![一-鿿])(?:退出|注销)(?:登录|系统)?(?![一-鿿])"
)
PASSWORD = re.compile(r"""type\s*=\s*["']?password""", re.I)

# A whole title or heading, or one part of it. "How to log in to the VPN" is an article.
_SIGN_IN_NAME = re.compile(
    r"(?!how |.*(?:如何|怎[样么]|无法|关于))"
    r"(?:(?:\S+ ){0,2}(?:(?:log|sign)[ -]?(?:in|on)|authentication)(?: to .{1,30}| page| required| service)?"
    r"|.{0,16}(?:登\s?[录陆錄入]|身份(?:认证|验证))(?:页面?|系统|平台|入口|中心)?)",
    re.I,
)
_BETWEEN_PARTS = re.compile(r"\s*(?:[|_–—·:：]|\s-\s|-(?=[^ -~])|(?<=[^ -~])-)\s*")
_SMALL_PRINT = re.compile(r"©|copyright|版权|ICP|技术支持|浏览器|分辨率|browser|powered by|password|密码", re.I)
_NOTICE = re.compile(
    r"[尚还]未登[录陆]|没有登[录陆]|请先登[录陆]|重新登[录陆]|(?:登[录陆]|会话)已?(?:超时|过期|失效)|"
    r"[Ss]ession (?:has )?(?:expired|timed out)|not (?:logged|signed) in|"
    r"(?:must|[Pp]lease) (?:log|sign) ?in (?:to|again)"
)
_IN_EVERY_NOTICE = ("登", "会话", "ession ", "logged", "signed", "in to", "in again")
_LONGEST_NOTICE_HTML = 6000
_MOST_LINKS = 8
_MOST_TITLES = 2
# In bytes of UTF-8, so that Chinese and English weigh about the same.
_LONGEST_NOTICE = 150
_SHORTEST_TITLE = 18
_MOST_PROSE = 60
_MOST_PROSE_IF_NAMED = 1200


def is_sign_in_page(tree: LexborHTMLParser, html: str, url: str) -> bool:
    """It asks for a password, and says little else. If its title, headline or address says so, it may say more."""
    if _is_notice(tree, html):
        return True
    # A search that ignores case is ten times as slow, and nearly every page ends here.
    if ("assword" not in html and "ASSWORD" not in html) or not PASSWORD.search(html):
        return False
    page = tree.clone()
    text.remove_unseen(page)
    # A box that is hidden until someone asks for it does not count.
    text.remove(page.css('[hidden],[style*="display:none"],[style*="display: none"],dialog:not([open]),.modal'))
    fields = page.css("input[type=password i]")
    if not fields:
        return False
    labels = [anchor.text(strip=True) for anchor in page.css("a[href]")]
    titles = [label for label in labels if len(label.encode()) >= _SHORTEST_TITLE and not _SMALL_PRINT.search(label)]
    has_few_links = len(labels) <= _MOST_LINKS and len(titles) <= _MOST_TITLES
    # On a portal, the first heading may be that of its sign-in box.
    heading = page.css_first("h1") if has_few_links else None
    names = [*_BETWEEN_PARTS.split(metadata.own_title(tree)), text.one_line(heading.text()) if heading else ""]
    is_named = any(map(_SIGN_IN_NAME.fullmatch, names)) or bool(SIGN_IN.search(urls.target_of(url)))
    text.remove(page.css("a,label,button,select,h1,h2,h3,noscript"))
    visible = text.remaining_text(page)
    lines = text.split_menus(visible.whole, visible.menus)[0].splitlines()
    prose = sum(len(line.encode()) for line in lines if len(line) > 100 or not _SMALL_PRINT.search(line))
    return prose <= _MOST_PROSE_IF_NAMED if is_named else prose <= _MOST_PROSE and has_few_links


def may_be_notice(html: str) -> bool:
    is_worth_a_search = len(html) < _LONGEST_NOTICE_HTML and any(word in html for word in _IN_EVERY_NOTICE)
    return is_worth_a_search and bool(_NOTICE.search(html))


def _is_notice(tree: LexborHTMLParser, html: str) -> bool:
    """It has no form, and only says that one must sign in."""
    if not may_be_notice(html):
        return False
    whole = text.visible_text(tree.clone()).whole
    return len(whole.encode()) <= _LONGEST_NOTICE and bool(_NOTICE.search(whole))


def is_sign_in_html(html: str, url: str) -> bool:
    """For a caller that has no tree."""
    return is_sign_in_page(text.parse(html), html, url)
