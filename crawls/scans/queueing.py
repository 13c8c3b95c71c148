"""Keeping a crawl's scans until they are recognised. The caller holds the site's lock."""

from crawls.database import STATEMENT_BYTES
from crawls.models import Page, Scan, ScanPart
from crawls.web.types import ScanFile


def add(site_id: int, file: ScanFile, url: str, page_key: int) -> None:
    scans = Scan.objects.filter(site=site_id)
    known = scans.filter(key=file.key).only("digest").first()
    if known and known.digest == file.digest:
        return
    pages = len(file.leaves) or 1
    scan = Scan(site_id=site_id, key=file.key, digest=file.digest, page_key=page_key, url=url, leaves=file.leaves)
    scan.pages = scan.pages_left = pages
    # The same picture may have been read under another URL.
    twin = next(iter(scans.filter(digest=file.digest, pages_left=0)[:1]), None)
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


def drop(scan: Scan) -> None:
    ScanPart.objects.filter(scan=scan).delete()
    scan.delete()


def body_of(scan: Scan) -> bytes:
    return b"".join(scan.parts.order_by("number").values_list("content", flat=True))
