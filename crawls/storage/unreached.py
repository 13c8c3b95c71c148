"""What an ended crawl has seen of and not reached: the further pages of lists, pages behind a sign-in, and scans."""

from collections import Counter

from crawls.database import by_key
from crawls.models import Crawl, Visit
from crawls.options import Options
from crawls.web import urls
from crawls.web.outcomes import PAGES, Outcome
from crawls.web.reasons import JOINED, joined
from crawls.web.trail import Kind
from crawls.web.why import Why
from crawls.wording import reasons

_MOST_LIST_PAGES = 200
# Any site has a page or two that are closed to everyone.
_MANY_FORBIDDEN = 3
_OF_SCANS = {Why.IS_A_SCAN.code, Why.HAS_SCANNED_PAGES.code, Why.TEXT_IN_A_PICTURE.code}


def summary(crawl: Crawl, options: Options) -> str:
    """With what would mend each. It is empty if there is nothing to say."""
    if crawl.is_partial:
        return ""
    return joined(
        *_remarks_of_pages(crawl, options),
        _lists_cut_by_depth(crawl, options),
        _pages_behind_sign_in(crawl) or _pages_refused(crawl, options),
    )


def scans(crawl: Crawl) -> str:
    """It is empty if the crawl met none that it left unread."""
    with_reasons = crawl.visits.filter(outcome__in=[*PAGES, Outcome.UNREADABLE]).exclude(reason="")
    rows = by_key(with_reasons, "url", "reason", "reason_code")
    found = (row["url"] for row in rows if reasons.codes_in(Visit(**row).reason) & _OF_SCANS)
    first = next(found, None)
    return Why.SCANS_NOT_READ(count=1 + sum(1 for _url in found), url=urls.readable(first)) if first else ""


def _remarks_of_pages(crawl: Crawl, options: Options) -> list[str]:
    counts: Counter[str] = Counter()
    examples: dict[str, Visit] = {}
    remarked = crawl.visits.filter(outcome__in=PAGES).exclude(reason="")
    for row in by_key(remarked, "url", "depth", "trail", "reason", "reason_code"):
        visit = Visit(**row)
        codes = reasons.codes_in(visit.reason)
        if codes & _OF_SCANS and codes <= {*_OF_SCANS, JOINED}:
            continue
        if Why.NOFOLLOW.code in codes:
            kind = "nofollow" if visit.depth == 0 and options.depth != 0 else "unimportant"
        else:
            kind = "needs browser" if Why.LIST_TURNED_BY_SCRIPT.code in codes else "cut"
        counts[kind] += 1
        examples.setdefault(kind, visit)
    said: list[str] = [Why.START_PAGE_SAYS_NOFOLLOW()] if counts["nofollow"] else []
    if example := examples.get("needs browser"):
        said.append(Why.LISTS_NEED_BROWSER(count=counts["needs browser"], url=urls.readable(example.url)))
    if example := examples.get("cut"):
        said += [Why.PAGES_CUT(count=counts["cut"], url=urls.readable(example.url)), example.reason]
    return said


def _lists_cut_by_depth(crawl: Crawl, options: Options) -> str:
    """The items of a list's first page were within the depth, and those of a later page were not."""
    if options.whole_lists or Outcome.TOO_DEEP not in crawl.counts:
        return ""
    last_reached = crawl.visits.filter(outcome__in=PAGES, depth=options.depth or 0, trail__kind=Kind.LIST_PAGE.value)
    lists_by_page = dict(last_reached.values_list("url", "referrer")[:_MOST_LIST_PAGES])
    cut = crawl.visits.filter(outcome=Outcome.TOO_DEEP, referrer__in=lists_by_page).first()
    return Why.LISTS_NEED_DEPTH(url=urls.readable(lists_by_page.get(cut.referrer, cut.referrer))) if cut else ""


def _pages_behind_sign_in(crawl: Crawl) -> str:
    if Outcome.SIGN_IN not in crawl.counts:
        return ""
    rows = by_key(crawl.visits.filter(outcome=Outcome.SIGN_IN), "reason", "reason_code")
    counts = Counter(code for row in rows for code in reasons.codes_in(Visit(**row).reason))
    if count := counts[Why.COOKIES_DO_NOT_OPEN_IT.code]:
        return joined(Why.PAGES_WANT_SIGN_IN(count=count), Why.SESSION_MAY_HAVE_ENDED())
    if count := counts[Why.SIGN_IN_IN_DOUBT.code]:
        return joined(Why.PAGES_WANT_SIGN_IN(count=count), Why.SIGN_IN_MAY_BE_REFUSED())
    return ""


def _pages_refused(crawl: Crawl, options: Options) -> str:
    errors = crawl.visits.filter(outcome=Outcome.HTTP_ERROR)
    unauthorized = errors.filter(status=401).first() if options.auth else None
    if unauthorized and Why.PASSWORD_REFUSED.code in reasons.codes_in(unauthorized.reason):
        return Why.PAGES_REFUSE_PASSWORD(count=errors.filter(status=401).count())
    if options.has_given_cookies and (count := errors.filter(status=403).count()) >= _MANY_FORBIDDEN:
        return joined(Why.PAGES_FORBIDDEN(count=count), Why.SESSION_MAY_HAVE_ENDED())
    return ""
