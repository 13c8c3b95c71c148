"""Crawling a folder, and seeing what became of its files."""

from urllib.parse import unquote_to_bytes

from crawls.changes import applying
from crawls.models import Page
from crawls.web import names
from tests.support import crawling


def crawl(*start_urls, **options):
    done = crawling.crawl(*start_urls, **options)
    while applying.apply_some():
        pass
    crawling.update_index()
    return done


def name_of(url):
    return names.decode(unquote_to_bytes(url.rstrip("/").rpartition("/")[2]))


def texts():
    """By the files' own names."""
    return {name_of(page.url): page.puredata for page in Page.objects.all()}


def reasons(done):
    return {name_of(visit.url): visit.reason for visit in done.visits.all()}


def downloaded(response):
    assert response.status_code == 200
    return b"".join(response.streaming_content)
