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

_SIGN_IN_WORDS = re.compile(r"\b(?:log|sign)[ -]?(?:in|on)\b|authenticat|登[录陆錄入]|身份(?:认证|验证)", re.I)
_SMALL_PRINT = re.compile(r"©|copyright|版权|ICP|技术支持|浏览器|分辨率|browser|powered by|password|密码", re.I)
_MOST_LINKS = 8
# In bytes of UTF-8, so that Chinese and English weigh about the same.
_MOST_PROSE = 60
_MOST_PROSE_IF_NAMED = 1200


def is_sign_in_page(tree: LexborHTMLParser, html: str, url: str) -> bool:
    """It asks for a password, and says little else. If its title, headline or address says so, it may say more."""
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
    first_heading = page.css_first("h1")
    names = f"{metadata.own_title(tree)} {first_heading.text() if first_heading else ''}"
    is_named = bool(_SIGN_IN_WORDS.search(names) or SIGN_IN.search(urls.target_of(url)))
    links = len(page.css("a[href]"))
    text.remove(page.css("a,label,button,select,h1,h2,h3,noscript"))
    visible = text.remaining_text(page)
    lines = text.split_menus(visible.whole, visible.menus)[0].splitlines()
    prose = sum(len(line.encode()) for line in lines if len(line) > 100 or not _SMALL_PRINT.search(line))
    return prose <= _MOST_PROSE_IF_NAMED if is_named else prose <= _MOST_PROSE and links <= _MOST_LINKS


def is_sign_in_html(html: str, url: str) -> bool:
    """For a caller that has no tree."""
    return is_sign_in_page(text.parse(html), html, url)
