"""Lists that have several pages: which links lead to the others, and whether only a script can turn them."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawls.web import urls
from crawls.web.discovery import pager_words, script_links
from crawls.web.discovery.pager_words import LOAD_MORE, NEXT, NEXT_PAGE, OTHER_PAGE, says

# What differs between the paths of one list's pages.
_PAGE_PART = re.compile(rf"\.(?:{script_links.PAGE_EXTENSIONS})$|index|default|list|page|\bp(?=\d)|[\d/_-]", re.I)
_PAGE_NUMBER = re.compile(r"[?&](?:\w*page\w*|pn|start|offset)=\d|/page/\d|(?:index|list|page|default)[\w-]*\d\b", re.I)
_STATED_COUNT = re.compile(r"共(?:\s|&nbsp;|<[^<>]*>)*+(\d{1,5})(?:\s|&nbsp;|<[^<>]*>)*+[页頁]")
_POSTS_BACK_FOR_PAGE = re.compile(r"__doPostBack.*Page\$")
_PAGER_NAME = re.compile(pager_words.PAGER_NAME, re.I)
_NO_PAGER_NAME = re.compile(pager_words.NO_PAGER_NAME, re.I)
_DOES_NOTHING = re.compile(r"(?:javascript:|void\s*\(?0?\)?|return false|[\s;#])*", re.I)
_ARROW_NAME = re.compile(pager_words.ARROW_NAME, re.I)
_CONTROLS = (
    "button,input[type=button],input[type=submit],select[onchange],[onclick],[role=button],"
    'a[href^="javascript:" i],a[href="#"]'
)


class PagerLinks(NamedTuple):
    # The URLs that surely are further pages of this page's list.
    further: set[str]
    # All of the pager's plain links. A list's last page has some too.
    every: set[str]


def pager_links(tree: LexborHTMLParser, found: Iterable[str], url: str, base: str, encoding: str) -> PagerLinks:
    """A manual's next chapter and a site's next article are no pages of a list, whatever their links say."""
    own_stem = _stem(url)
    alike = {each for each in found if _stem(each) == own_stem and each != url}
    further = set()
    every = set()
    for anchor in tree.tags("a") if alike else ():
        label = label_of(anchor)
        if not says(label, NEXT_PAGE, LOAD_MORE, NEXT, OTHER_PAGE):
            continue
        in_handler = script_links.handler_targets(anchor.attrs.sget("onclick") + " " + anchor.attrs.sget("href"))
        for href in (anchor.attrs.sget("href"), *in_handler):
            if (target := urls.resolve(base, href, encoding)) in alike:
                every.add(target)
                if says(label, NEXT_PAGE, LOAD_MORE) or _PAGE_NUMBER.search(target):
                    further.add(target)
    return PagerLinks(further, every)


def is_same_list(url: str, other: str) -> bool:
    """Whether two addresses, with their routes, differ only as those of one list's pages do."""

    def stem(address: str) -> str:
        return _PAGE_PART.sub(
            "", address.partition("#")[0].partition("?")[0] + urls.route_of(address).partition("?")[0]
        )

    return stem(url) == stem(other)


def stated_count(html: str) -> int:
    """The 12 of 共12页, or 0."""
    stated = _STATED_COUNT.search(html)
    return int(stated[1]) if stated else 0


def has_script_pager(tree: LexborHTMLParser) -> bool:
    """Whether a control surely shows more of a list, and does so by a script or a form."""
    controls = tree.css(_CONTROLS)
    return any(_is_beside_count(each) if each.tag == "select" else _turns_by_script(each) for each in controls)


def label_of(node: LexborNode) -> str:
    attrs = node.attrs
    if text := node.text(strip=True) or attrs.sget("value") or attrs.sget("aria-label") or attrs.sget("title"):
        return text
    picture = node.css_first("img[alt]")
    return picture.attrs.sget("alt") if picture else ""


def names_around(node: LexborNode, levels: int) -> str:
    """The classes and ids of the element and of its nearest ancestors."""
    named = (each for each in islice(_with_ancestors(node), levels + 1) if each.tag not in ("body", "html"))
    return " ".join(f"{each.attrs.sget('class')} {each.attrs.sget('id')}" for each in named)


def _turns_by_script(control: LexborNode) -> bool:
    attrs = control.attrs
    handler = attrs.sget("onclick") + attrs.sget("href")
    if _POSTS_BACK_FOR_PAGE.search(handler):
        return True
    label = label_of(control)
    is_numbered = label == "2" and "page" in handler.lower()
    is_arrow = not label and bool(_ARROW_NAME.search(f"{names_around(control, levels=0)} {attrs.sget('src')}"))
    if not (is_numbered or is_arrow or says(label, NEXT_PAGE, LOAD_MORE, NEXT)):
        return False
    names = names_around(control, levels=3)
    if "disabled" in attrs or "disabled" in names or _NO_PAGER_NAME.search(names):
        return False
    if any(script_links.handler_targets(handler)):
        return False
    if control.tag == "a" and _DOES_NOTHING.fullmatch(handler) and not (attrs.sget("id") or says(label, LOAD_MORE)):
        # So looks the "next" of a list that has one page.
        return False
    is_vague = is_arrow or says(label, NEXT)
    return not is_vague or bool(_PAGER_NAME.search(names)) or "page" in handler.lower() or _is_beside_count(control)


def _is_beside_count(control: LexborNode) -> bool:
    return control.parent is not None and stated_count(control.parent.text(deep=False)) > 1


def _with_ancestors(node: LexborNode | None) -> Iterator[LexborNode]:
    while node is not None and node.is_element_node:
        yield node
        node = node.parent


@lru_cache(maxsize=30_000)
def _stem(url: str) -> str:
    return urls.origin_of(url) + _PAGE_PART.sub("", urls.target_of(url).partition("?")[0])
