"""Why a crawl stored one page or none."""

import re
from collections import Counter

from crawls.models import Crawl
from crawls.options import Options
from crawls.web import urls
from crawls.web.outcomes import FAILURES, Outcome
from crawls.web.read.sign_in_pages import SIGN_IN
from crawls.web.reasons import joined
from crawls.web.trail import GUESSES, Trail
from crawls.web.why import Why
from crawls.wording import labels, reasons

_BLOCKED = re.compile(
    r"captcha|just a moment|access denied|are you (?:a )?(?:human|robot)|人机验证|安全验证|访问过于频繁", re.I
)


def why_nothing(crawl: Crawl) -> str:
    visits = crawl.visits.order_by("depth", "pk")
    telling = visits.exclude(outcome__in=[Outcome.REDIRECTED, Outcome.SITEMAP, Outcome.FOLDER])
    visit = telling.filter(depth=0).first() or telling.filter(outcome__in=FAILURES).first() or telling.first()
    visit = visit or visits[0]
    return joined(Why.NOTHING_STORED(), visit.url, "—", visit.reason or labels.in_english(visit.outcome))


def likely_cause(crawl: Crawl, options: Options) -> str:
    has_found_more = crawl.stored > 1 or Outcome.READ in crawl.counts
    may_want_only_one = Outcome.FOLDER in crawl.counts or crawl.is_partial or crawl.walks or options.max_pages == 1
    if has_found_more or may_want_only_one:
        return ""
    visits = [visit for visit in crawl.visits.order_by("pk")[:500] if Trail.load(visit.trail).kind not in GUESSES]
    statuses = {visit.status for visit in visits}
    page = crawl.site.pages.filter(key__in=[visit.key for visit in visits]).first() if crawl.stored else None
    html, text = (page.html, page.puredata) if page else ("", "")
    sent_to = [reasons.url_in(visit.reason) for visit in visits if visit.outcome == Outcome.REDIRECTED]
    elsewhere = Counter(urls.server_of(visit.url) for visit in visits if visit.outcome == Outcome.OUT_OF_SCOPE)
    codes = {code for visit in visits for code in reasons.codes_in(visit.reason)}
    if codes & {Why.PASSWORD_REFUSED.code, Why.WANTS_WINDOWS_SIGN_IN.code}:
        # The visit's own reason says all.
        return ""
    if 401 in statuses or Outcome.SIGN_IN in crawl.counts or any(map(SIGN_IN.search, sent_to)):
        if options.login_url:
            return Why.SIGN_IN_MAY_BE_REFUSED()
        return Why.SESSION_ENDED() if options.has_given_cookies else Why.SEEMS_TO_WANT_SIGN_IN()
    if crawl.counts.keys() == {Outcome.NOINDEX}:
        return Why.ASKS_TO_KEEP_OUT()
    if any(visit.outcome == Outcome.ROBOTS for visit in visits):
        # With no page at all, the visit's own reason says so.
        return Why.LINKS_FORBIDDEN() if page else ""
    if statuses & {403, 412, 429} or _BLOCKED.search(text[:1000]):
        return Why.SEEMS_BLOCKED()
    if page is None or options.depth == 0 or Why.NOFOLLOW.code in codes:
        return ""
    own_visits = len(visits) - elsewhere.total()
    is_an_empty_shell = len(text) < 300 and "<script" in html.lower() and own_visits < 3
    if is_an_empty_shell and not options.uses_browser:
        return Why.SEEMS_BUILT_BY_SCRIPT()
    if not elsewhere:
        return ""
    [(server, _count)] = elsewhere.most_common(1)
    return Why.LINKS_LEAVE_FOLDER() if server == urls.server_of(page.url) else Why.LINKS_LEAVE_HOST(server=server)
