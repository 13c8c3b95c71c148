"""What a stored page calls the pages that it links to. It runs in a child process."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawls.web import urls
from crawls.web.markup import decoding, text
from crawls.web.sandbox import worker

_LONGEST = 80
_MOST_LINKS = 2000
_HAS_A_WORD = re.compile(r"[^\W\d_]{2}")
_IS_AN_ADDRESS = re.compile(r"(?:https?:|www\.|\.{0,2}/)\S*|\S+\.(?:s?html?|php|aspx?|jsp)")
# These say where a link leads from here, and nothing of the page there.
_POINTS_THE_WAY = re.compile(
    r"\W*(?:(?:click |read |see |learn |view )?(?:here|more)|next|prev(?:ious)?|up|back|top|first|last|details?|link"
    r"|(?:next|previous) page|continue reading|download|permalink"
    r"|[上下前后]一?[页篇条章]|[首尾末]页|(?:查看|了解|阅读|点击)?(?:更多|详情|详细|全文|这里|此处|查看|下载|进入)|返回\w{0,2})\W*",
    re.IGNORECASE,
)


def of(url: str, html: str, ignored_params: frozenset[str]) -> set[tuple[int, str]]:
    """The key of each page that it links to, with the link's text. A link to a part of a page names only that part."""
    worker.allow_time_for(len(html))
    tree = text.parse(html)
    encoding, base = _encoding_and_base(tree, url, html)
    found = set()
    for link in tree.css("a[href]:not([href*='#'])")[:_MOST_LINKS]:
        said = _text(link)
        if _names_a_page(said) and (target := urls.resolve(base, link.attrs.sget("href"), encoding)):
            found.add((urls.request_key(target, ignored_params), said))
    return found


def of_every_link(url: str, html: str) -> dict[str, str]:
    """By the address of each link and picture, its first words, whatever they are."""
    worker.allow_time_for(len(html))
    tree = text.parse(html)
    encoding, base = _encoding_and_base(tree, url, html)
    found: dict[str, str] = {}
    for node in tree.css("a[href],img"):
        attrs = node.attrs
        written = attrs.sget("href") or attrs.sget("data-src") or attrs.sget("src")
        said = _text(node) if node.tag == "a" else text.one_line(attrs.sget("alt"))
        if said and (target := urls.resolve(base, written, encoding)):
            found.setdefault(target, said[: 2 * _LONGEST])
    return found


def _encoding_and_base(tree: LexborHTMLParser, url: str, html: str) -> tuple[str, str]:
    encoding = decoding.declared_encoding(html)
    base_tag = tree.css_first("base[href]")
    return encoding, (base_tag and urls.resolve(url, base_tag.attrs.sget("href"), encoding)) or url


def _text(link: LexborNode) -> str:
    if said := text.one_line(link.text()):
        return said
    picture = link.css_first("img[alt]")
    return text.one_line(picture.attrs.sget("alt") if picture else link.attrs.sget("title"))


def _names_a_page(said: str) -> bool:
    if len(said) > _LONGEST or not _HAS_A_WORD.search(said):
        return False
    return not (_POINTS_THE_WAY.fullmatch(said) or _IS_AN_ADDRESS.fullmatch(said))
