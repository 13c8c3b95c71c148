"""The stored truth. docs/architecture.md says how the tables work together."""

from crawls.models.content import Change, ChangedPage, Page, Record, Wait
from crawls.models.record_changes import RecordChange
from crawls.models.sites import Crawl, Site, SiteQuerySet
from crawls.models.work import Host, Lane, Links, Visit, Worker

__all__ = [
    "Change",
    "ChangedPage",
    "Crawl",
    "Host",
    "Lane",
    "Links",
    "Page",
    "Record",
    "RecordChange",
    "Site",
    "SiteQuerySet",
    "Visit",
    "Wait",
    "Worker",
]
