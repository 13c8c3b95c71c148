"""Putting recognised text into the pages that it belongs to."""

from bisect import bisect_right
from itertools import accumulate, pairwise

from django.db import transaction
from django.db.models import QuerySet

from crawls.changes import consumers
from crawls.models import Page, Scan, Site
from crawls.web.markup import metadata

_CHANGING = "puredata article recognised leaves sections listing language published size awaits_scans".split()
# Fewer letters are a sign or a caption in a photograph, and not a notice.
_LEAST_CHARS_OF_A_NOTICE = 8


def awaiting() -> QuerySet[Page]:
    # For a plain True, Django writes a condition for which SQLite uses no index.
    return Page.objects.filter(awaits_scans__in=[True])


def add_known_text(page: Page) -> None:
    """It changes the page, and does not save it."""
    done = Scan.objects.filter(site=page.site_id, key__in=page.scans, pages_left=0)
    by_key = {scan.key: scan for scan in done}
    scans = [by_key[key] for key in page.scans if key in by_key]
    page.awaits_scans = len(scans) < len(page.scans)
    if page.media_type == "text/html":
        texts = (scan.text.removesuffix(Scan.BETWEEN_PAGES) for scan in scans)
        add_to_notice(page, "\n".join(text for text in texts if len(text) >= _LEAST_CHARS_OF_A_NOTICE))
    elif scans and not page.recognised:
        _add_to_pdf(page, dict(zip(scans[0].leaves, scans[0].text.split(Scan.BETWEEN_PAGES), strict=False)))
    page.language = metadata.language(page.language, page.article)
    page.published = page.published or metadata.written_date(page.recognised)
    page.size = len(page.html.encode()) + len(page.puredata.encode())


def add_to_notice(page: Page, recognised: str) -> None:
    """After the page's own text, and in place of what was recognised before."""
    page.puredata = followed_by(page.puredata.removesuffix(page.recognised), recognised)
    page.article = followed_by(page.article.removesuffix(page.recognised), recognised)
    page.recognised = recognised
    page.listing = page.listing and not recognised


def followed_by(own_text: str, recognised: str) -> str:
    return "\n".join(filter(None, [own_text.rstrip("\n"), recognised]))


def _add_to_pdf(page: Page, texts_by_leaf: dict[int, str]) -> None:
    """Each goes onto its own page of the file, so that a result can open there."""
    starts = [*page.leaves, len(page.puredata) + 1]
    texts, added = [], []
    for number, (start, end) in enumerate(pairwise(starts)):
        own = page.puredata[start : end - 1]
        # A stamp or a page number is text already.
        new_lines = [line for line in texts_by_leaf.get(number, "").split("\n") if line not in own.split("\n")]
        added.append("\n".join(filter(None, new_lines)))
        texts.append(followed_by(own, added[-1]))
    leaves = [0, *accumulate(len(text) + 1 for text in texts[:-1])]
    for section in page.sections:
        leaf = bisect_right(page.leaves, section["start"]) - 1
        section["start"] += leaves[leaf] - page.leaves[leaf]
    page.leaves = leaves
    page.puredata = page.article = "\n".join(texts)
    page.recognised = "\n".join(filter(None, added))


@transaction.atomic
def fill(site_id: int, page_key: int, is_final: bool = False) -> None:
    """With `is_final`, the page stops waiting for what is not there, such as a picture that could not be fetched."""
    Site.objects.only("pk").lock(site_id)
    page = Page.objects.filter(site=site_id, key=page_key).first()
    if page is None or not (page.scans or page.awaits_scans):
        return
    before = page.recognised
    if page.scans:
        add_known_text(page)
    page.awaits_scans = page.awaits_scans and not is_final
    if page.recognised == before:
        page.save(update_fields=["awaits_scans"])
    else:
        page.save(update_fields=_CHANGING)
        consumers.announce([page.pk])
