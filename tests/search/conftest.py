import pytest

from tests.support.crawling import crawl, update_index
from tests.support.server import page


@pytest.fixture
def crawled(db, serve):
    """Crawls and indexes a site with these routes, and returns its server."""

    def run(routes, **options):
        start = {} if "*" in routes else {"/": page("", *routes)}
        site = serve(start | routes)
        crawl(site.url, depth=None, **options)
        update_index()
        return site

    return run
