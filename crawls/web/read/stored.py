"""Reading a stored page again, with no new request. Both functions run in a child process."""

from crawls.web.article import describing, finding
from crawls.web.read import html_page
from crawls.web.sandbox import worker
from crawls.web.types import Article, Recipe, StoredPage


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
