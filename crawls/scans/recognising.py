"""Working off the queue of scans. Each step recognises one page, and can be cut off or done by another worker."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Now

from crawls.database import after, atomically
from crawls.models import Crawl, Page, Scan, ScanPart, Site
from crawls.models.reason_codes import reason_columns
from crawls.scans import filling, queueing
from crawls.web import extras
from crawls.web.formats import ocr
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.sandbox.pool import Child, Limits
from crawls.web.why import Why

# For one page or picture.
LIMITS = Limits(seconds=180, megabytes=4096)
_TRIES = 3
_PAGES_FILLED_IN_A_STEP = 50
_AFTER_FAILED_INSTALL_SECONDS = 600

# The models stay loaded in it between steps.
_child = Child()
_child_lock = threading.Lock()
_last_site_id = 0


class NotInstalled(Exception):
    """Its text is a reason."""


def waiting(site_id: int | None = None) -> QuerySet[Scan]:
    scans = Scan.objects.filter(pages_left__gt=0, site__deleting=False)
    return scans.filter(site=site_id) if site_id else scans


def is_due() -> bool:
    return waiting().filter(due_at__lte=Now()).exists() or _left_waiting(None).exists()


def step(site_id: int | None = None) -> bool:
    """For one site or for any. False if there is nothing to do right now. Raises NotInstalled."""
    if scan := _claim(site_id):
        _work_on(scan)
        return True
    pages = list(_left_waiting(site_id).values_list("site", "key")[:_PAGES_FILLED_IN_A_STEP])
    for site, key in pages:
        atomically(partial(filling.fill, site, key, is_final=True))
    return bool(pages)


def try_again_now(site_id: int) -> None:
    """For scans that were put off because the extra could not be installed."""
    Scan.objects.filter(site=site_id, pages_left__gt=0).exclude(problem="").update(due_at=Now())


def rest() -> None:
    """Give the models' memory back."""
    with _child_lock:
        _child.stop()


def _left_waiting(site_id: int | None) -> QuerySet[Page]:
    """The pages for which nothing more will come."""
    is_being_crawled = Exists(Crawl.objects.filter(site=OuterRef("site"), state__in=Crawl.ACTIVE))
    busy_sites = set(waiting(site_id).values_list("site", flat=True).distinct())
    pages = filling.awaiting().filter(~is_being_crawled).exclude(site__in=busy_sites)
    return pages.filter(site=site_id) if site_id else pages


def _claim(site_id: int | None) -> Scan | None:
    """Sites take turns, so that one with thousands of scans holds up no other."""
    global _last_site_id
    due = waiting(site_id).filter(due_at__lte=Now())
    in_order = due.order_by("site", "pk").values_list("pk", flat=True)
    pk = in_order.filter(site__gt=_last_site_id).first() or in_order.first()
    # Only one of the workers that saw it can move its time on.
    if not pk or not Scan.objects.filter(pk=pk, due_at__lte=Now()).update(due_at=after(_lease_seconds())):
        return None
    scan = Scan.objects.filter(pk=pk, pages_left__gt=0).first()
    _last_site_id = scan.site_id if scan else _last_site_id
    return scan


def _lease_seconds() -> float:
    return float(settings.WEBCRAWL_LEASE_SECONDS)


def _work_on(scan: Scan) -> None:
    if not scan.site.saved_options.get("ocr"):
        # The option was turned off. Turning it on again has the files fetched anew.
        atomically(partial(_drop_waiting, scan.site_id))
        return
    leaf = scan.leaves[scan.pages - scan.pages_left] if scan.leaves else None
    with ThreadPoolExecutor(1) as pool:
        recognising = pool.submit(_recognise, queueing.body_of(scan), leaf)
        while not wait([recognising], _lease_seconds() / 3).done:
            Scan.objects.filter(pk=scan.pk).update(due_at=after(_lease_seconds()))
    try:
        text, problem = recognising.result()
    except NotInstalled as error:
        put_off = {"due_at": after(_AFTER_FAILED_INSTALL_SECONDS), **reason_columns("problem", error.args[0])}
        Scan.objects.filter(site=scan.site_id, pages_left__gt=0).update(**put_off)
        raise
    atomically(partial(_store, scan, text, problem))


def _recognise(body: bytes, leaf: int | None) -> tuple[str, str]:
    """The text, or else why there is none."""
    if not extras.is_at_hand("rapidocr"):
        raise NotInstalled(Why.NEEDS_OCR_EXTRA())
    try:
        extras.install("ocr", "rapidocr")
    except ValueError as error:
        raise NotInstalled(error.args[0]) from None
    tries_left = _TRIES
    while True:
        try:
            with _child_lock:
                return LIMITS.run_in(_child, ocr.recognise, body, leaf), ""
        except NoPage as failure:
            tries_left -= 1
            if failure.outcome == Outcome.TOO_COMPLEX:
                return "", Why.RECOGNITION_OVER_LIMIT(seconds=LIMITS.seconds, megabytes=LIMITS.megabytes)
            if not (failure.transient and tries_left):
                return "", failure.reason


def _store(scan: Scan, text: str, problem: str) -> None:
    Site.objects.only("pk").lock(scan.site_id)
    was_put_off = getattr(scan.problem, "code", "") in (Why.NEEDS_OCR_EXTRA.code, Why.EXTRA_NOT_INSTALLED.code)
    # It is gone if its picture has changed, and further on if another worker has taken it over.
    is_stored = Scan.objects.filter(pk=scan.pk, digest=scan.digest, pages_left=scan.pages_left).update(
        text=scan.text + text + Scan.BETWEEN_PAGES,
        pages_left=scan.pages_left - 1,
        due_at=Now(),
        **reason_columns("problem", problem or ("" if was_put_off else scan.problem)),
    )
    if is_stored and scan.pages_left == 1:
        ScanPart.objects.filter(scan=scan).delete()
        filling.fill(scan.site_id, scan.page_key)
        if queueing.may_go_better(Scan.objects.defer("text").get(pk=scan.pk)):
            queueing.have_fetched_again(scan.site_id, Page.objects.filter(site=scan.site_id, key=scan.page_key))


def _drop_waiting(site_id: int) -> None:
    Site.objects.only("pk").lock(site_id)
    for scan in waiting(site_id).only("pk")[:_PAGES_FILLED_IN_A_STEP]:
        queueing.drop(scan)
    # The option may be back on before the next crawl.
    queueing.have_fetched_again(site_id, filling.awaiting().filter(site=site_id))
