"""What in a page's HTML suggests that scripts build it or page it. This runs in a child."""

import re
from collections import Counter
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawls.web.discovery import finding, lists, pager_words, script_links
from crawls.web.discovery.pager_words import says
from crawls.web.links import LinkPolicy
from crawls.web.markup import decoding, text
from crawls.web.net.messages import Response
from crawls.web.read import html_page
from crawls.web.sandbox import worker
from crawls.web.trail import Kind

_LOADING = re.compile(
    r"(?:正在|数据|页面)?(?:加载|载入|跳转)中?|请稍[候后等]|loading|please wait|redirecting|[\s.…,，!！]", re.I
)
_MOUNT_ID = re.compile(r"app|root|__next|__nuxt|___gatsby|q-app", re.I)
_NO_CONTENT_NAME = re.compile(
    r"share|qr|comment|\bads?\b|banner|weather|clock|time|date|count|hits|foot|clear|mask|overlay|modal|toast|icon",
    re.I,
)
_TEMPLATE_ATTRIBUTES = (
    "[v-for],[v-html],[v-text],[ng-repeat],[ng-view],[x-for],[hx-trigger*=load],[hx-trigger*=revealed]"
)
_CALL_WITH_ARGUMENT = re.compile(r"[\w$]\(\s*[^\s)]|location|open")
_REAL_LINK = "a[href]:not([href='']):not([href^='#']):not([href^='javascript:' i])"
_LEAST_ROWS = 3


class Signs(NamedTuple):
    # Whatever its scripts are, it needs a browser.
    is_sure: bool = False
    # The ids, classes and tags of the elements that may be waiting for content.
    empty_names: frozenset[str] = frozenset()
    # Bytes of text that is neither a link, a heading nor a menu.
    prose: int = 0
    # The same, with its links and headings.
    own_text: int = 0
    link_keys: frozenset[int] = frozenset()
    # It is mostly links, and has no pager that can be followed without a browser.
    is_unpaged_list: bool = False
    has_known_pager: bool = False
    # It has a "next" or rows with ids, which do nothing unless a script gives them handlers.
    awaits_handlers: bool = False
    inline_script: str = ""
    script_urls: tuple[str, ...] = ()

    @property
    def is_bare(self) -> bool:
        """It has nothing that would be worth storing."""
        return self.prose < 20 and len(self.link_keys) < 5


def of(page: Response) -> Signs:
    worker.allow_time_for(len(page.body))
    encoding, html = decoding.decode(page.headers.get("content-type"), page.body, page.url)
    tree = text.parse(html)
    base, _canonical = html_page.base_and_canonical(tree, page.url, encoding)
    place = finding.Place(page.url, base, encoding, LinkPolicy(max_links=len(html)))
    discovered = finding.in_page(tree, html, place, more_hrefs=(), is_rendered=False)
    inline_script, script_urls = finding.scripts_of(tree, place)
    has_script = tree.css_first("script,[onload]") is not None
    has_unreached_pages = not discovered.has_known_pager and lists.stated_count(html) > 1
    is_sure = bool(discovered.remark or has_unreached_pages or tree.css_first(_TEMPLATE_ATTRIBUTES))
    is_sure = is_sure or _has_rows_with_handlers(tree)
    has_frames = tree.css_first("frame,iframe,embed,object") is not None
    awaits_handlers = _has_rows_with_ids(tree) or (not discovered.has_known_pager and _has_idle_pager(tree))

    text.remove(tree.css("noscript"))
    text.remove_unseen(tree)
    empty = [node for node in tree.css("body *") if _may_await_content(node)]
    is_blank = tree.body is not None and not _LOADING.sub("", tree.body.text()) and not has_frames
    own_text = _bytes_outside_menus(tree.clone())
    text.remove(tree.css("a,h1,h2,h3,button"))
    prose = _bytes_outside_menus(tree)
    has_mount = any(_MOUNT_ID.fullmatch(node_id) for node_id in _ids(empty))
    link_keys = frozenset(link.key for link in discovered.links if link.kind in ("", Kind.PAGER))
    return Signs(
        is_sure=is_sure or (has_script and (is_blank or (has_mount and prose < 1000))),
        empty_names=frozenset(name for node in empty for name in _names_of(node)),
        prose=prose,
        own_text=own_text,
        link_keys=link_keys,
        is_unpaged_list=not discovered.has_known_pager and len(link_keys) >= 5 and own_text - prose > prose / 3,
        has_known_pager=discovered.has_known_pager,
        awaits_handlers=awaits_handlers,
        inline_script=inline_script,
        script_urls=tuple(script_urls),
    )


def _bytes_outside_menus(tree: LexborHTMLParser) -> int:
    visible = text.remaining_text(tree)
    own, _menus = text.split_menus(visible.whole, visible.menus)
    return len(_LOADING.sub("", own).encode())


def _has_rows_with_handlers(tree: LexborHTMLParser) -> bool:
    """Several elements whose handlers differ only in their arguments, and name no address."""
    handlers_by_shape: dict[str, set[str]] = {}
    for node in tree.css('[onclick],a[href^="javascript:" i]'):
        handler = node.attrs.sget("onclick") or node.attrs.sget("href").replace("void(0)", "")
        label = lists.label_of(node)
        is_title = len(label.encode()) >= 6 and not says(label, pager_words.OTHER_PAGE)
        has_link = node.css_first(_REAL_LINK) is not None
        is_resolved = any(script_links.handler_targets(handler))
        is_control = node.tag in ("button", "input") or re.search("share|tab|font|zoom|size|menu", handler, re.I)
        if is_title and _CALL_WITH_ARGUMENT.search(handler) and not (has_link or is_resolved or is_control):
            shape = re.sub(r"""'[^']*'|"[^"]*"|\d+""", "", handler)
            handlers_by_shape.setdefault(f"{node.tag} {shape}", set()).add(handler + label)
    return any(len(handlers) >= _LEAST_ROWS for handlers in handlers_by_shape.values())


def _has_rows_with_ids(tree: LexborHTMLParser) -> bool:
    rows = (node for node in tree.css("tr,li,div,a") if any(name.startswith("data-") for name in node.attrs))
    unlinked = (node for node in rows if node.css_first(_REAL_LINK) is None)
    counts = Counter((node.tag, *sorted(node.attrs)) for node in unlinked if 6 <= len(node.text().encode()) < 2000)
    return any(count >= _LEAST_ROWS for count in counts.values())


def _has_idle_pager(tree: LexborHTMLParser) -> bool:
    leaves = (node for node in tree.css("a,span,div,li,button,p") if node.child is not None and node.child.next is None)
    unlinked = (
        node for node in leaves if not node.attrs.sget("href").strip("#") or "javascript:" in node.attrs.sget("href")
    )
    for node in unlinked:
        label = node.text(deep=False)
        if says(label, pager_words.NEXT_PAGE, pager_words.LOAD_MORE):
            return True
        if says(label, pager_words.NEXT, pager_words.MORE, "2"):
            names = lists.names_around(node, levels=2)
            is_control = node.tag == "button" or (node.tag == "a" and says(label, pager_words.MORE))
            is_likely = is_control or re.search(f"{pager_words.PAGER_NAME}|more", names, re.I)
            if is_likely and not re.search(pager_words.NO_PAGER_NAME, names, re.I):
                return True
    return False


def _may_await_content(node: LexborNode) -> bool:
    tag = node.tag or ""
    if tag not in ("div", "ul", "ol", "dl", "tbody", "table", "main", "section", "article", "nav") and "-" not in tag:
        return False
    if _NO_CONTENT_NAME.search(lists.names_around(node, levels=0)):
        return False
    children = [child for child in node.iter() if child.is_element_node]
    # A table's head is often there before its rows are.
    is_bare_table = tag in ("tbody", "table") and len(children) == 1 and node.css_first("td") is None
    if len(children) > 1 or any(child.css_first("img,a,input,div,li") for child in children if not is_bare_table):
        return False
    return is_bare_table or not _LOADING.sub("", node.text())


def _names_of(node: LexborNode) -> list[str]:
    named = node.parent if node.tag == "tbody" and node.parent else node
    own_tag = [node.tag] if node.tag and (node.tag in ("tbody", "main") or "-" in node.tag) else []
    names = f"{lists.names_around(node, levels=0)} {lists.names_around(named, levels=0)}".split()
    return [*names, *own_tag]


def _ids(nodes: list[LexborNode]) -> list[str]:
    return [node.attrs.sget("id") for node in nodes]
