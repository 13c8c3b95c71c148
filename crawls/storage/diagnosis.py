"""Why a crawl stored one page or none."""

import re
from collections import Counter

from crawls.models import Crawl
from crawls.options import Options
from crawls.web import urls
from crawls.web.net.signing_in import PASSWORD, SIGN_IN
from crawls.web.outcomes import FAILURES, Outcome
from crawls.wording import labels

_BLOCKED = re.compile(
    r"captcha|just a moment|access denied|are you (?:a )?(?:human|robot)|人机验证|安全验证|访问过于频繁", re.I
)


def why_nothing(crawl: Crawl) -> str:
    visits = crawl.visits.order_by("depth", "pk")
    telling = visits.exclude(outcome__in=[Outcome.REDIRECTED, Outcome.SITEMAP])
    visit = (
        telling.filter(depth=0).first() or telling.filter(outcome__in=FAILURES).first() or telling.first() or visits[0]
    )
    return f"No page was stored. {visit.url} — {visit.reason or labels.OUTCOMES[visit.outcome]}"


def likely_cause(crawl: Crawl, options: Options) -> str:
    if crawl.stored > 1 or crawl.is_partial or crawl.walks or options.max_pages == 1 or Outcome.READ in crawl.counts:
        return ""
    visits = list(crawl.visits.order_by("pk")[:500])
    statuses = {visit.status for visit in visits}
    page = crawl.site.pages.filter(key__in=[visit.key for visit in visits]).first() if crawl.stored else None
    html, text = (page.html, page.puredata) if page else ("", "")
    sent_to = [visit.reason for visit in visits if visit.outcome == Outcome.REDIRECTED]
    elsewhere = Counter(urls.server_of(visit.url) for visit in visits if visit.outcome == Outcome.OUT_OF_SCOPE)
    if 401 in statuses or PASSWORD.search(html) or any(map(SIGN_IN.search, sent_to)):
        return "The site seems to want a sign-in. Give it one with --login-url, --auth or --cookie."
    if crawl.counts.keys() == {Outcome.NOINDEX}:
        return "The site asks crawlers to keep out. If you run it, --ignore-robots overrides that."
    if statuses & {403, 412, 429} or Outcome.ROBOTS in crawl.counts or _BLOCKED.search(text[:1000]):
        return "The crawler seems to be blocked. Ask the site's owner to let it in, or try a longer --delay."
    if page is None or options.depth == 0:
        return ""
    if (
        not options.render
        and len(text) < 300
        and "<script" in html.lower()
        and len(visits) - sum(elsewhere.values()) < 3
    ):
        return "The page seems to be built by script, so its links are not in its HTML. Crawl it with --render."
    if elsewhere and (server := elsewhere.most_common(1)[0][0]) != urls.server_of(page.url):
        return f"The links go to another host, {server}. Add it as a start URL, or widen --scope."
    return "The links lead out of the start URL's folder. Widen --scope." if elsewhere else ""
