"""The tables: sites, crawls, visits, pages, records and their changes.

A model has its columns and what can be read from them. Writing is left to `crawls.sites`, `crawls.storage` and
`crawls.changes`. Read `sites.py` first, then `work.py` and `content.py`.
"""

from crawls.models.consumers import ChangedPage, Consumer
from crawls.models.content import Change, Page, Record, Wait
from crawls.models.link_texts import LinkText
from crawls.models.record_changes import RecordChange
from crawls.models.scans import Scan, ScanPart
from crawls.models.sites import Crawl, Site, SiteQuerySet
from crawls.models.templates import Template
from crawls.models.work import Host, Lane, Links, Visit, Worker

__all__ = [
    "Change",
    "ChangedPage",
    "Consumer",
    "Crawl",
    "Host",
    "Lane",
    "LinkText",
    "Links",
    "Page",
    "Record",
    "RecordChange",
    "Scan",
    "ScanPart",
    "Site",
    "SiteQuerySet",
    "Template",
    "Visit",
    "Wait",
    "Worker",
]
