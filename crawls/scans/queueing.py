"""Keeping a crawl's scans until they are recognised. The caller holds the site's lock."""

from django.db.models import QuerySet

from crawls.database import STATEMENT_BYTES, chunks
from crawls.models import Page, Scan, ScanPart
from crawls.web import file_types, urls
from crawls.web.types import ScanFile
from crawls.web.why import Why

_PASSING_PROBLEMS = (Why.READING_KILLED.code, Why.READING_FAILED.code)


def add(site_id: int, file: ScanFile, url: str, page_key: int) -> None:
    scans = Scan.objects.filter(site=site_id)
    known = scans.filter(key=file.key).defer("text").first()
    if known and known.digest == file.digest and not may_go_better(known):
        return
    pages = len(file.leaves) or 1
    scan = Scan(site_id=site_id, key=file.key, digest=file.digest, page_key=page_key, url=url, leaves=file.leaves)
    scan.pages = scan.pages_left = pages
    # The same picture may have been read under another URL.
    twins = scans.filter(digest=file.digest, pages_left=0)[:1]
    twin = next((each for each in twins if not may_go_better(each)), None)
    if twin:
        scan.pages_left, scan.text, scan.problem = 0, twin.text, twin.problem
    if known:
        drop(known)
        # Another picture has taken its URL. The pages that show it need not have changed.
        Page.objects.filter(site=site_id, media_type="text/html", scans__isnull=False).update(awaits_scans=True)
    scan.save()
    if twin:
        Page.objects.filter(site=site_id, key=page_key, scans__isnull=False).update(awaits_scans=True)
        return
    for number, start in enumerate(range(0, len(file.body), STATEMENT_BYTES)):
        ScanPart.objects.create(scan=scan, number=number, content=file.body[start : start + STATEMENT_BYTES])


def may_go_better(scan: Scan) -> bool:
    """It has ended with a fault that was the machine's, and not the file's. The next crawl queues it anew."""
    return not scan.pages_left and getattr(scan.problem, "code", "") in _PASSING_PROBLEMS


def have_fetched_again(site_id: int, pages: QuerySet[Page]) -> None:
    """A scan's bytes come only with a download, so the next crawl must not hear that these are unchanged."""
    in_archives = pages.filter(url__contains=urls.IN_ARCHIVE).values_list("url", flat=True)
    for archives in chunks(list(set(map(urls.archive_of, in_archives)))):
        Page.objects.filter(site=site_id, media_type=file_types.ZIP, url__in=archives).update(reading_key=0)
    pages.update(reading_key=0)


def drop(scan: Scan) -> None:
    ScanPart.objects.filter(scan=scan).delete()
    scan.delete()


def body_of(scan: Scan) -> bytes:
    return b"".join(scan.parts.order_by("number").values_list("content", flat=True))
