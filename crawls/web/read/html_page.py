"""Reading an HTML page. It is parsed once, and its links, facts and text all come from that tree."""

import re
from itertools import chain

from selectolax.lexbor import LexborHTMLParser

from crawls.web import links, urls
from crawls.web.article import describing, finding, pictures
from crawls.web.article.finding import Finding, Head
from crawls.web.discovery import page_links
from crawls.web.discovery.finding import Discovered, Place, in_page
from crawls.web.links import Link, LinkPolicy
from crawls.web.markup import decoding, metadata, text
from crawls.web.outcomes import Outcome
from crawls.web.read import content, directives, pictured, sign_in_pages
from crawls.web.read.content import MetaTags, Seen
from crawls.web.trail import Kind
from crawls.web.types import Article, Reading, Recipe, Source, StoredPage
from crawls.web.why import Why

_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe|noscript|select|video|audio|canvas)\b([^<>]*)/>")
# Of tags and lines together. Judging more would take a page that can be read past the limits on time and memory.
_MOST_PIECES = 150_000
_CDATA = re.compile(r"<!\[CDATA\[(.*?)\]\]>", re.S)


def read(source: Source, html: str, media_type: str, encoding: str, policy: LinkPolicy) -> Reading:
    tree = text.parse(html if media_type == "text/html" else _xhtml_as_html(html))
    meta = _meta_tags(tree)
    asked = set() if policy.ignore_robots else _robots_directives(source, meta, policy)
    nofollow = "nofollow" in asked
    base, canonical = base_and_canonical(tree, source.url, encoding)
    place = Place(source.url, base, encoding, policy)
    discovered = Discovered([], remark=Why.NOFOLLOW()) if nofollow else _discover(source, tree, html, meta, place)
    found = discovered.links
    redirect = _refresh(source, meta, base, encoding, policy)
    if "noindex" in asked:
        return Reading(Outcome.NOINDEX, Why.NOINDEX(), links=found, redirect=redirect, nofollow=nofollow)

    if sign_in_pages.is_sign_in_page(tree, html, source.url):
        return Reading(Outcome.SIGN_IN, Why.SHOWS_SIGN_IN_FORM(), links=found, nofollow=nofollow)

    title = metadata.own_title(tree)
    # It only goes into `text_digest`, which must stay as it is in stored pages. The article has the date that counts.
    published = metadata.declared_date(tree, html, meta)
    watched = text.visible_text(_without(source.ignored_parts, tree)).whole if source.ignored_parts else None
    # Both steps take their tree apart. A copy forgets that on a page with no doctype, a site's selectors match class
    # names in any case, so the article gets the tree itself.
    is_too_large = is_too_large_to_judge(html)
    text.remove_unseen(tree)
    visible = text.remaining_text(tree if is_too_large else tree.clone())
    if redirect and not visible.whole:
        return Reading(Outcome.REDIRECTED, Why.REFRESHES(url=redirect.url), links=found, redirect=redirect)
    head = _head(metadata.title(title, meta, visible, source.url), html, meta, base, encoding)
    article, own = (None, None) if is_too_large else _article(tree, head, html, visible.whole, source.recipe)
    seen = Seen("text/html", html, visible, title, meta, published, canonical, watched, article)
    page = content.of(source, seen, policy)
    reading = Reading(Outcome.STORED, discovered.remark, page, found, redirect, nofollow=nofollow, encoding=encoding)
    return pictured.with_pictures(reading, pictures.in_place_of_text(own), place) if own else reading


def article_of(page: StoredPage, recipe: Recipe) -> Article:
    """From what is stored, as `read` would find it."""
    tree, head = parse_stored(page)
    return _article(tree, head, page.html, page.puredata, recipe)[0]


def is_too_large_to_judge(html: str) -> bool:
    """Then all of its text is its article."""
    return len(html) > _MOST_PIECES and html.count("<") + html.count("\n") > _MOST_PIECES


def _article(tree: LexborHTMLParser, head: Head, html: str, puredata: str, recipe: Recipe) -> tuple[Article, Finding]:
    for_changes = _without(recipe.ignored_parts, tree) if recipe.ignored_parts else None
    own = finding.find(tree, head, recipe)
    watched = finding.find(for_changes, head, recipe) if for_changes else own
    return describing.of_page(own, watched, head, html, puredata, recipe), own


def parse_stored(page: StoredPage) -> tuple[LexborHTMLParser, Head]:
    # The page's type and encoding are not stored, but what it declares of them is.
    is_xhtml = page.html.lstrip().startswith("<?xml")
    tree = text.parse(_xhtml_as_html(page.html) if is_xhtml else page.html)
    encoding = decoding.declared_encoding(page.html)
    base, _canonical = base_and_canonical(tree, page.url, encoding)
    head = _head(page.title, page.html, _meta_tags(tree), base, encoding)
    text.remove_unseen(tree)
    return tree, head


def _head(title: str, html: str, meta: MetaTags, base: str, encoding: str) -> Head:
    social_title = text.one_line((meta.get("articletitle") or meta.get("og:title") or [""])[0])
    return Head(
        title, social_title[: metadata.MAX_TITLE], metadata.stated_date(html, meta), base, encoding, "<time" in html
    )


def _xhtml_as_html(xhtml: str) -> str:
    """To an HTML parser, `<script/>` never ends and CDATA is a comment."""
    closed = _SELF_CLOSED.sub(r"<\1\2></\1>", xhtml)
    return _CDATA.sub(lambda match: match[1].replace("&", "&amp;").replace("<", "&lt;"), closed)


def _meta_tags(tree: LexborHTMLParser) -> MetaTags:
    """The `lang` of the page counts as its content-language."""
    meta = metadata.meta_tags(tree)
    if tree.root is not None:
        language = tree.root.attrs.get("lang") or tree.root.attrs.get("xml:lang")
        if language:
            meta["content-language"] = [language]
    return meta


def _robots_directives(source: Source, meta: MetaTags, policy: LinkPolicy) -> set[str]:
    in_tags = (value for name in ("robots", *policy.own_names) for value in meta.get(name, ()))
    return directives.parse(chain(source.robots_headers, in_tags), policy.own_names)


def base_and_canonical(tree: LexborHTMLParser, url: str, encoding: str) -> tuple[str, str]:
    first_hrefs: dict[str | None, str] = {}
    for node in tree.css("base[href],link[rel~=canonical i]"):
        first_hrefs.setdefault(node.tag, node.attrs.sget("href"))
    base = canonical = url
    if "base" in first_hrefs:
        base = urls.resolve(url, first_hrefs["base"], encoding) or url
    if "link" in first_hrefs:
        canonical = urls.resolve(base, first_hrefs["link"], encoding) or url
    return base, canonical


def _discover(source: Source, tree: LexborHTMLParser, html: str, meta: MetaTags, place: Place) -> Discovered:
    without_scripts = map(page_links.refresh_target, meta.get("noscript-refresh", ()))
    if rendering := source.rendering:
        discovered = in_page(tree, html, place, rendering.links, is_rendered=not rendering.has_failed)
        next_pages = place.guess(rendering.next_pages, Kind.GUESSED_LIST_PAGE)
        found = {link.key: link for link in (*discovered.links, *next_pages)}
        return Discovered(list(found.values()), remark=rendering.remark)
    return in_page(tree, html, place, without_scripts, is_rendered=False)


def _refresh(source: Source, meta: MetaTags, base: str, encoding: str, policy: LinkPolicy) -> Link | None:
    """Where the page moves on to by itself. One that only reloads goes nowhere."""
    targets = map(page_links.refresh_target, [source.refresh_header, *meta.get("refresh", ())])
    for link in links.resolve_all(base, targets, encoding, policy):
        if link.key != urls.request_key(source.url, policy.ignored_params):
            return link
    return None


def _without(selectors: tuple[str, ...], tree: LexborHTMLParser) -> LexborHTMLParser:
    # Chosen in the tree itself: a copy forgets that on a page with no doctype, class names match in any case.
    ignored = {node.mem_id for node in tree.css(",".join(selectors)) if node.tag not in ("html", "body")}
    copy = tree.clone()
    for node, its_copy in zip(tree.css("*"), copy.css("*"), strict=True):
        if node.mem_id in ignored:
            its_copy.decompose(recursive=False)
    return copy
