"""Crawling and searching inside the test's own process."""

import threading
import time

from crawls import control
from crawls.changes import consumers
from crawls.engine.slice import run_slice
from crawls.models import Crawl, Page, Site
from crawls.options import Options
from crawls.sites import saving
from crawls.web import urls
from search import indexer, results


def start(*start_urls, access=None, trusted=True, **options):
    return control.start(saving.save(start_urls, Options(**options), trusted, access))[0]


def finish(crawl):
    stop = threading.Event()
    watchdog = threading.Timer(90, stop.set)
    watchdog.start()
    try:
        while Crawl.objects.filter(pk=crawl.pk, state__in=Crawl.ACTIVE).exists():
            assert not stop.is_set(), "the crawl does not end"
            if not run_slice(crawl.pk, stop, on_pages=lambda: None, shared=False):
                time.sleep(0.05)
    finally:
        watchdog.cancel()
    crawl.refresh_from_db()
    return crawl


def crawl(*start_urls, **options):
    return finish(start(*start_urls, **options))


def outcomes(crawl):
    return {urls.target_of(visit.url): visit.outcome for visit in crawl.visits.all()}


def visit(crawl, path):
    return next(visit for visit in crawl.visits.all() if urls.target_of(visit.url) == path)


def stored():
    """The pages by their paths."""
    return {urls.target_of(page.url): page for page in Page.objects.all()}


def update_index():
    indexer.catch_up()


def add_pages(texts, site=None, **fields):
    """Store and index pages without a crawl. `texts` maps a name to a text, or to the page's fields."""
    site = site or Site.objects.get_or_create(name="docs.test", defaults={"start_urls": ["http://docs.test/"]})[0]
    for name, text in texts.items():
        values = fields | (text if isinstance(text, dict) else {"puredata": text})
        url = f"http://{site.name}/{name}"
        page = Page.objects.update_or_create(site=site, key=urls.request_key(url), defaults={"url": url, **values})[0]
        consumers.announce([page.pk])
    update_index()
    return site


def search(query, **how):
    return results.search(query, Site.objects.live(), **{"limit": 100} | how)


def found(query, partial=False, **how):
    """The names of the whole matches, or of the partial ones, in order."""
    return [urls.target_of(item.url)[1:] for item in search(query, **how).items if item.partial == partial]
