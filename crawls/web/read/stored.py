"""Reading a stored page again, with no new request. Each function runs in a child process."""

from dataclasses import replace

from crawls.web.article import describing, finding
from crawls.web.links import LinkPolicy
from crawls.web.markup import decoding
from crawls.web.read import html_page
from crawls.web.sandbox import worker
from crawls.web.types import Article, Recipe, Source, StoredPage


def article(page: StoredPage, recipe: Recipe) -> Article:
    """As a crawl would find it now."""
    worker.allow_time_for(len(page.html))
    if page.media_type == "text/html" and page.html and not html_page.is_too_large_to_judge(page.html):
        return html_page.article_of(page, recipe)
    return describing.of_file(page.title, page.puredata, page.headings.split("\n"), recipe)


def as_markdown(page: StoredPage, recipe: Recipe) -> str:
    """For a page with HTML."""
    worker.allow_time_for(4 * len(page.html))
    # It loads Beautiful Soup, which no crawl should have to wait for.
    from crawls.web.article import markdown

    if html_page.is_too_large_to_judge(page.html):
        return markdown.of_text(page.title, page.puredata)
    tree, head = html_page.parse_stored(page)
    return markdown.of_html(tree, finding.find(tree, head, recipe), head)


def link_keys(url: str, html: str, policy: LinkPolicy) -> set[int]:
    """Those that a crawl would find on the page, if it followed them."""
    source = Source(url, html.encode(errors="replace"), "text/html; charset=utf-8")
    worker.allow_time_for(len(html))
    reading = html_page.read(
        source, html, "text/html", decoding.declared_encoding(html), replace(policy, ignore_robots=True)
    )
    return {link.key for link in reading.links}
