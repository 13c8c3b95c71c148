"""What became of an address in one site: the evidence of its crawls, and what would mend it."""

from contextlib import suppress

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from crawls.engine.reader import link_policy
from crawls.models import Change, Crawl, Host, Page, Site, Visit
from crawls.options import Options
from crawls.sites import mends
from crawls.web import links, urls
from crawls.web.net import robots
from crawls.web.outcomes import PAGES, NoPage, Outcome
from crawls.web.read import stored
from crawls.web.reasons import joined
from crawls.web.sandbox.pool import Limits
from crawls.web.scope import Scope
from crawls.web.why import Why
from crawls.wording import labels, reasons
from crawls.wording.advice import ADVICE
from search.explaining.explanation import DELETED, HIDDEN, NO_CRAWL, NOT_LINKED, QUEUED, Explanation
from search.explaining.locating import telling_crawls
from search.models import HiddenPage

_MOST_STEPS = 100
_MOST_PAGES_READ = 10
# No option lets these in.
_FOR_GOOD = {Why.IS_HIDDEN.code, Why.IS_A_LINK.code, Why.IN_DATA_FOLDER.code, Why.SIGNS_OUT.code, Why.HOOK_DROPPED.code}


class Fate:
    def __init__(self, url: str, site: Site) -> None:
        self._url, self._site = url, site
        self._options = Options.load(site.saved_options)
        self._key = urls.request_key(url, self._options.ignored_params)
        self._crawls = telling_crawls().filter(site=site)
        self._visits = Visit.objects.filter(crawl__in=self._crawls).order_by("-crawl")

    def explain(self) -> Explanation:
        visit = self._visits.filter(key=self._key).first()
        page = self._site.pages.defer(*Page.BODIES).filter(key=self._key).first()
        found = Explanation(self._url, "", "", self._site, page, _path(visit, self._options) if visit else [])
        if page:
            self._of_stored(found, page, visit)
            return found
        removals = self._site.changes.filter(key=self._key, kind=Change.Kind.REMOVED, state=Change.State.APPLIED)
        found.removal = removals.defer("content").order_by("pk").last()
        if visit and visit.outcome in PAGES:
            self._of_deleted(found)
        elif visit:
            self._of_visit(found, visit)
        else:
            self._of_unmet(found)
        return found

    def _of_stored(self, found: Explanation, page: Page, visit: Visit | None) -> None:
        name = self._site.name
        if HiddenPage.objects.filter(site=self._site, page_key=self._key).exists():
            found.outcome = HIDDEN
            found.add(_("It is stored in %s, but staff have hidden it from search.") % name)
            return
        found.outcome = Outcome.STORED
        found.add(_("It is stored in %s, and can be found.") % name)
        waiting = self._site.changes.filter(key=self._key, state__in=Change.UNAPPLIED).values_list("state", flat=True)
        if state := waiting.first():
            held = _("A change of it is held, so searches still see it as it was.")
            found.add(held if state == Change.State.HELD else _("Its new text can be found once the crawl has ended."))
        if visit and visit.outcome and visit.outcome not in PAGES:
            found.add(_("The last crawl left it as it was."), _evidence(visit))
        elif visit and visit.reason:
            found.add(visit.reason)
            found.mends = mends.for_visit(visit, self._site)
        found.add(*_about_scans(page))

    def _of_deleted(self, found: Explanation) -> None:
        found.outcome = DELETED
        if self._site.changes.filter(key=self._key, kind=Change.Kind.NEW, state=Change.State.HELD).exists():
            found.add(_("It is new, and is held with the crawl's other changes."))
        elif found.removal:
            found.add(_("It was stored, and then removed."), found.removal.reason)
            found.leads_to = self._stored_url_in(found.removal.reason)
        else:
            found.add(_("It was stored, and then deleted. Fetch it again to bring it back."))
            found.mends = [mends.fetch_now()]

    def _stored_url_in(self, reason: str) -> str:
        return reasons.url_in(reason) if Why.SAME_CONTENT.code in reasons.codes_in(reason) else ""

    def _of_visit(self, found: Explanation, visit: Visit) -> None:
        found.outcome = visit.outcome or QUEUED
        found.add(_evidence(visit))
        if (
            visit.outcome == Outcome.DUPLICATE
            and visit.target
            and not self._site.pages.filter(key=visit.target).exists()
        ):
            found.add(_("That page is no longer stored, so neither can be found."))
            found.mends = [mends.fetch_now()]
            return
        if visit.outcome in (Outcome.DUPLICATE, Outcome.REDIRECTED) and visit.target:
            found.leads_to = reasons.url_in(visit.reason)
        if (end := _end_of_redirects(visit)) != visit:
            found.leads_to = end.url
            if end.outcome not in PAGES:
                found.add(_("In the end it leads to %s") % urls.readable(end.url), "—", _evidence(end))
                visit = end
        found.mends = mends.for_visit(visit, self._site)
        is_for_good = reasons.codes_in(visit.reason) & _FOR_GOOD
        if visit.outcome in (Outcome.ROBOTS, Outcome.NOINDEX) and self._options.ignore_robots and found.mends:
            found.add(_("The site's options have changed since, and no longer keep it out."))
        # A button says it better, and a reason that names an option has said it already.
        elif not is_for_good and "--" not in visit.reason and not found.mends:
            found.add(str(ADVICE[visit.outcome]))

    def _of_unmet(self, found: Explanation) -> None:
        """No crawl has a visit of it. It is judged as a crawl would judge a link to it."""
        found.outcome = NOT_LINKED
        last = self._crawls.filter(is_partial=False).order_by("pk").last()
        if verdict := self._verdict():
            found.outcome = verdict.outcome
            found.add(_evidence(verdict))
            found.mends = mends.for_visit(verdict, self._site)
        elif not self._site.crawls.filter(is_partial=False).exists():
            found.outcome = NO_CRAWL
            found.add(_("The site has not been crawled yet."))
            found.mends = [mends.crawl_now()]
        elif nearest := _nearest_holder(self._url, self._crawls, self._options):
            found.add(_("The crawl did not find it in %s") % urls.readable(nearest.url), "—", _evidence(nearest))
            found.mends = [mends.crawl_now()]
        elif last and last.is_open:
            found.add(_("The site's crawl has not come across it yet."))
            found.mends = [mends.fetch_now()]
        elif last and (cause := _cause_of_a_short_crawl(last)):
            found.add(_("The last crawl ended before it came across it."), cause)
            is_limited = Outcome.PAGE_LIMIT in last.counts and self._options.max_pages
            found.mends = [
                mends.with_options({"max_pages": None}) if is_limited else mends.crawl_now(),
                mends.fetch_now(),
            ]
        elif not self._of_unfollowed_link(found):
            if last and (left := last.counts.get(Outcome.TOO_DEEP)):
                found.add(
                    _("The crawl stopped at its depth, and one of the links that it left may lead here (%d).") % left
                )
            found.add(
                _("Nothing that the crawl read links to it. Fetch it now, add it as a start URL, or try --sitemaps.")
            )
            found.mends = [mends.fetch_now()]

    def _verdict(self) -> Visit | None:
        """The visit that would keep it out, wherever a link to it stood."""
        options, url = self._options, self._url
        moved_to = [
            url for each in self._crawls.exclude(moved_to=[]).values_list("moved_to", flat=True) for url in each
        ]
        visit = Visit(url=url, depth=0)
        if url not in Scope(options.scope, [*self._site.start_urls, *moved_to]):
            visit.outcome, visit.reason = Outcome.OUT_OF_SCOPE, Why.OUT_OF_SCOPE(scope=options.scope)
            return visit
        with suppress(NoPage):
            link = Limits().run_if_spare(links.judge, url, link_policy(options))
            if link.outcome and url not in self._site.start_urls and not urls.is_in_folder(url):
                visit.outcome, visit.reason = link.outcome, link.reason
                return visit
        if not options.ignore_robots and _forbidding_line(url, options.user_agent):
            visit.outcome, visit.reason = Outcome.ROBOTS, Why.ROBOTS_FORBID()
            return visit
        return None

    def _of_unfollowed_link(self, found: Explanation) -> bool:
        """Whether a stored page links to it whose links were not followed: it says nofollow, or was fetched alone."""
        alone = self._crawls.filter(is_partial=True, is_new_only=False)
        unfollowed = self._visits.filter(Q(reason=Why.NOFOLLOW()) | Q(crawl__in=alone), outcome__in=PAGES)
        last_step = urls.target_of(self._url).rstrip("/").rpartition("/")[2].partition("?")[0].partition("%")[0]
        pages = self._site.pages.filter(
            key__in=list(unfollowed.values_list("key", flat=True)[:500]), html__contains=last_step
        )
        for key, url, html in pages.values_list("key", "url", "html")[:_MOST_PAGES_READ]:
            with suppress(NoPage):
                if self._key in Limits().run_if_spare(stored.link_keys, url, html, link_policy(self._options)):
                    self._of_link_on(found, key, url)
                    return True
        return False

    def _of_link_on(self, found: Explanation, holder_key: int, holder_url: str) -> None:
        visits = self._visits.filter(key=holder_key)
        in_whole_crawl = visits.filter(crawl__is_partial=False).first()
        found.path = [*(_path(in_whole_crawl, self._options) if in_whole_crawl else [holder_url]), self._url]
        needed = {}
        if in_whole_crawl and self._options.depth is not None and in_whole_crawl.depth >= self._options.depth:
            found.outcome = Outcome.TOO_DEEP
            found.add(_("It would need depth %d.") % (in_whole_crawl.depth + 1))
            needed["depth"] = in_whole_crawl.depth + 1
        if visits.filter(reason=Why.NOFOLLOW()).exists():
            found.add(_("Only %s links to it, and that page says nofollow.") % urls.readable(holder_url))
            needed |= {} if self._options.ignore_robots else {"ignore_robots": True}
        else:
            found.add(
                _("Only %s links to it, and that page was fetched alone, without its links.")
                % urls.readable(holder_url)
            )
        found.mends = [mends.with_options(needed)] * bool(needed and in_whole_crawl) + [mends.fetch_now()]


def _cause_of_a_short_crawl(crawl: Crawl) -> str:
    if crawl.state != Crawl.State.FINISHED or crawl.counts.keys() & {Outcome.PAGE_LIMIT, Outcome.HOST_DOWN}:
        return str(crawl.get_state_display()) if not crawl.message else crawl.message
    return ""


def _about_scans(page: Page) -> list[str]:
    scans = page.site.scans.filter(key__in=page.scans or ()).defer("text")
    waits = [_("Its scanned text is still being recognised.")] if page.awaits_scans else []
    return waits + list(dict.fromkeys(scan.problem for scan in scans if scan.problem))


def _nearest_holder(url: str, crawls: QuerySet[Crawl], options: Options) -> Visit | None:
    """The visit to the archive or the nearest folder that it would be in."""
    archive = urls.archive_of(url)
    steps = urls.target_of(archive).rstrip("/").split("/")[:_MOST_STEPS] if urls.is_in_folder(url) else []
    folders = [urls.origin_of(url) + "/".join(steps[:number]) + "/" for number in range(1, len(steps))]
    keys = [urls.request_key(each, options.ignored_params) for each in (archive, *folders)]
    visits = Visit.objects.filter(crawl__in=crawls, key__in=keys).exclude(outcome="")
    return max(visits, key=lambda visit: (len(visit.url), visit.crawl_id), default=None)


def _end_of_redirects(visit: Visit) -> Visit:
    for _step in range(_MOST_STEPS):
        is_redirected = visit.outcome == Outcome.REDIRECTED and visit.target
        following = Visit.objects.filter(crawl=visit.crawl_id, key=visit.target or 0).first() if is_redirected else None
        if following is None:
            break
        visit = following
    return visit


def _evidence(visit: Visit) -> str:
    label = str(labels.OUTCOMES[visit.outcome])
    said: str = joined(_("%s:") % label, visit.reason) if visit.reason else label
    if visit.outcome == Outcome.TOO_DEEP:
        return joined(said, _("It would need depth %d.") % visit.depth)
    user_agent = visit.crawl.saved_options.get("user_agent", "") if visit.crawl_id else ""
    if visit.outcome == Outcome.ROBOTS and (line := _forbidding_line(visit.url, user_agent)):
        return _("Line %(number)d of robots.txt forbids it: “%(line)s”.") % {"number": line[0], "line": line[1]}
    return said


def _forbidding_line(url: str, user_agent: str) -> tuple[int, str] | None:
    text = Host.objects.filter(name=urls.host_of(url)).values_list("robots_txt", flat=True).first()
    # In a child, because a robots.txt can have tens of thousands of rules.
    with suppress(NoPage):
        return Limits(seconds=1).run_if_spare(robots.forbidding_line, text, url, user_agent) if text else None
    return None


def _path(visit: Visit, options: Options) -> list[str]:
    path = [visit.url]
    step: Visit | None = visit
    while step and step.referrer and step.referrer not in path and len(path) < _MOST_STEPS:
        path.append(step.referrer)
        key = urls.request_key(step.referrer, options.ignored_params)
        step = Visit.objects.filter(crawl=visit.crawl_id, key=key).first()
    return path[::-1]
