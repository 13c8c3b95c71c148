"""From a response's bytes to its page and its links. This runs in the child processes."""

import re
from dataclasses import replace
from datetime import date
from itertools import chain

from w3lib.encoding import html_to_unicode

from crawls.web import links, traps, urls
from crawls.web.links import Link, LinkPolicy
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.read import directives, documents, metadata, sitemaps, text
from crawls.web.sandbox import worker
from crawls.web.types import Content, Reading, Source
from crawls.web.why import Why

HTML_TYPES = ("text/html", "application/xhtml+xml", "application/vnd.wap.xhtml+xml")
# With less content than this, two pages may differ in their pictures alone.
_TELLING_CHARS = 200
_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe|noscript|select|video|audio|canvas)\b([^<>]*)/>")
_CDATA = re.compile(r"<!\[CDATA\[(.*?)\]\]>", re.S)
_INDEX_FILE = re.compile(r"/(?:index|default)\.(?:s?html?|php|aspx?|jsp)(?=$|\?)", re.I)


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].partition(",")[0].strip().lower()


def is_page_type(content_type: str) -> bool:
    return media_type(content_type) in (*HTML_TYPES, "text/plain", "")


def is_sitemap_type(content_type: str) -> bool:
    return is_page_type(content_type) or bool(re.search("xml|gzip|rss|octet-stream", media_type(content_type)))


def read(source: Source, policy: LinkPolicy) -> Reading:
    if policy.ignore_robots:
        source = source._replace(robots_headers=())
    body = sitemaps.unpack(source.body) if source.may_be_sitemap else source.body
    worker.allow_time_for(len(body))
    if documents.is_one(body[:1024]):
        if "noindex" in directives.parse(source.robots_headers):
            return Reading(Outcome.NOINDEX, Why.NOINDEX_HEADER())
        return of_document(source, documents.read(body), policy)
    encoding, decoded = html_to_unicode(source.content_type, body, url=source.url)
    if source.may_be_sitemap and (listed := sitemaps.entries(decoded)):
        pages, children = (links.resolve_all(source.url, part, "utf-8", policy) for part in listed)
        reason = Why.LISTS_URLS(count=len(pages) + len(children))
        return Reading(Outcome.SITEMAP, reason, links=pages, sitemaps=children)
    kind = media_type(source.content_type) or ("text/html" if decoded.lstrip()[:1] == "<" else "text/plain")
    if not is_page_type(kind):
        raise NoPage(Outcome.NOT_A_PAGE, Why.UNWANTED_TYPE_AND_NO_SITEMAP(media_type=kind[:100]))
    if len(re.findall("[\x00-\x08\x0e-\x1a]", decoded[:1024])) > 16:
        raise NoPage(Outcome.NOT_A_PAGE, Why.NOT_TEXT())
    if kind == "text/plain":
        if "noindex" in directives.parse(source.robots_headers):
            return Reading(Outcome.NOINDEX, Why.NOINDEX_HEADER())
        content = _content(source, decoded, kind, text.plain_text(decoded), {}, "", None, source.url, policy)
        return Reading(Outcome.STORED, content=content, encoding=encoding)
    return _read_html(source, decoded, kind, encoding, policy)


def of_document(source: Source, document: documents.Document, policy: LinkPolicy) -> Reading:
    in_url = urls.readable(source.url).rpartition("/")[2]
    title = document.title or text.one_line(documents.file_name(source.disposition)) or source.link_text or in_url
    seen = text.Text(document.puredata, [], document.headings)
    content = _content(source, "", document.media_type, seen, {}, title, None, source.url, policy)
    # It has no HTML, so its text alone tells it from others, whatever it is called.
    own = urls.digest(seen.whole)
    content = replace(content, media_type=document.media_type, leaves=document.leaves, html_digest=own, digest=own)
    return Reading(Outcome.STORED, content=content)


def _read_html(source: Source, html: str, kind: str, encoding: str, policy: LinkPolicy) -> Reading:
    tree = text.parse(html if kind == "text/html" else _xhtml_as_html(html))
    meta = metadata.meta_tags(tree)
    if tree.root is not None and (lang := tree.root.attrs.get("lang") or tree.root.attrs.get("xml:lang")):
        meta["content-language"] = [lang]
    said = directives.parse(chain(source.robots_headers, meta.get("robots", ()), meta.get("webcrawl", ())))
    if policy.ignore_robots:
        said.clear()

    base = canonical = source.url
    heads = tree.css("base[href],link[rel~=canonical i]")
    if first := next((node for node in heads if node.tag == "base"), None):
        base = urls.resolve(base, first.attrs.sget("href"), encoding) or base
    if first := next((node for node in heads if node.tag == "link"), None):
        canonical = urls.resolve(base, first.attrs.sget("href"), encoding) or canonical

    found: list[Link] = []
    if "nofollow" not in said:
        written = chain(links.hrefs(tree), map(links.refresh_target, meta.get("noscript-refresh", ())))
        found = links.labelled(links.resolve_all(base, written, encoding, policy), tree, base, encoding)
    refreshes = map(links.refresh_target, [source.refresh_header, *meta.get("refresh", ())])
    own_key = urls.request_key(source.url, policy.ignored_params)
    moves = [link for link in links.resolve_all(base, refreshes, encoding, policy) if link.key != own_key]
    redirect = moves[0] if moves else None
    if "noindex" in said:
        return Reading(
            Outcome.NOINDEX,
            Why.NOINDEX(),
            None,
            found,
            redirect,
            nofollow="nofollow" in said,
        )

    title = metadata.own_title(tree)
    published = metadata.declared_date(tree, html, meta)
    seen = text.visible_text(tree)
    if redirect and not seen.whole:
        return Reading(Outcome.REDIRECTED, Why.REFRESHES(url=redirect.url), None, found, redirect)
    content = _content(source, html, kind, seen, meta, title, published, canonical, policy)
    return Reading(Outcome.STORED, "", content, found, redirect, nofollow="nofollow" in said, encoding=encoding)


def check_miss(source: Source, seen: str) -> None:
    if source.miss_text and (source.miss_text.casefold() in seen.casefold() or _search(source.miss_text, seen)):
        raise NoPage(Outcome.NO_SUCH_ID, Why.MATCHES_MISS_TEXT())


def _search(pattern: str, seen: str) -> bool:
    """The text may be meant as a pattern, but need not be a valid one."""
    try:
        return bool(re.search(pattern, seen, re.I))
    except re.error:
        return False


def _xhtml_as_html(xhtml: str) -> str:
    """To an HTML parser, `<script/>` never ends and CDATA is a comment."""
    closed = _SELF_CLOSED.sub(r"<\1\2></\1>", xhtml)
    return _CDATA.sub(lambda match: match[1].replace("&", "&amp;").replace("<", "&lt;"), closed)


def _content(
    source: Source,
    html: str,
    kind: str,
    seen: text.Text,
    meta: dict[str, list[str]],
    own_title: str,
    published: date | None,
    canonical: str,
    policy: LinkPolicy,
) -> Content:
    check_miss(source, f"{own_title}\n{seen.whole}")
    main = text.split_menus(seen.whole, seen.menus)[0].strip()
    html_digest = urls.digest(html)
    words = urls.digest(f"{own_title}\n{seen.whole}")
    digest = words if len(main) >= _TELLING_CHARS else html_digest
    language = metadata.language(meta.get("content-language", [source.language_header])[0], main)
    claimed = urls.canonical(canonical, policy.ignored_params)
    description = (meta.get("description") or meta.get("og:description") or [""])[0]
    return Content(
        html=html.replace("\0", "\ufffd"),
        puredata=seen.whole,
        title=metadata.title(own_title, meta, seen, source.url),
        description=text.one_line(description)[:1000],
        language=language,
        media_type=kind if kind == "text/plain" else "text/html",
        published=published or metadata.written_date(seen.whole),
        headings=seen.headings,
        menus=seen.menus,
        size=len(html.encode()) + len(seen.whole.encode()),
        html_digest=html_digest,
        text_digest=urls.digest(f"{words} {language} {published}"),
        watched_digest=_watched(html, own_title, source.ignored_parts) if source.ignored_parts else words,
        digest=digest,
        canonical_digest=urls.digest(f"{_INDEX_FILE.sub('/', claimed)}\n{main}") if main else digest,
        is_canonical=claimed == urls.canonical(source.url, policy.ignored_params),
        skeleton=traps.skeleton(main),
    )


def _watched(html: str, own_title: str, ignored: tuple[str, ...]) -> int:
    tree = text.parse(html)
    for node in tree.css(",".join(ignored)):
        if node.tag not in ("html", "body"):
            node.decompose(recursive=False)
    return urls.digest(f"{own_title}\n{text.visible_text(tree).whole}")
