"""What would bring in a page that a crawl did not store. A mend is offered only if it can work."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from crawls import control
from crawls.models import Crawl, Site, Visit
from crawls.options import DEFAULTS, SPECS, Options, flag
from crawls.sites import edits, saving
from crawls.sites.edits import Edit, Refused
from crawls.web import extras, links, urls
from crawls.web.net import addresses
from crawls.web.outcomes import FAILURES, GONE_STATUSES, NoPage, Outcome
from crawls.web.sandbox.pool import Limits
from crawls.web.scope import Scope
from crawls.web.trail import Trail
from crawls.web.why import Why
from crawls.wording import labels, reasons


class Action(StrEnum):
    # Save the options, and crawl the site.
    CRAWL = "crawl"
    # Save the options, and fetch the one page.
    FETCH = "fetch"
    RESUME = "resume"
    # Only a person knows the value, so it leads to the field `to_fill_in`.
    EDIT = "edit"


@dataclass(frozen=True)
class Mend:
    label: str
    action: Action
    options: dict[str, Any] = field(default_factory=dict)
    # A start URL to add, or with FETCH one whose private server to permit.
    url: str = ""
    to_fill_in: str = ""

    @property
    def name(self) -> str:
        return "-".join([self.action, *self.options, "url" * bool(self.url), self.to_fill_in]).strip("-")

    def edit_of(self, site: Site) -> Edit:
        is_added = self.url and self.action == Action.CRAWL
        start_urls = [*site.start_urls, self.url] if is_added else None
        return Edit(options=self.options, start_urls=start_urls, permit=[self.url] if self.url else None)

    def is_open_to(self, user: Any, site: Site) -> bool:
        """`user` is None for the command line."""
        if not edits.is_trusted(user):
            if not user.has_perm("crawls.add_crawl") or (self.url and addresses.is_private_host(self.url)):
                return False
            if self.action == Action.EDIT or self.options or self.url:
                try:
                    edits.plan(site, self.edit_of(site), user)
                except Refused:
                    return False
        return True

    def command(self, site: Site, page_url: str) -> str:
        """The arguments that do the same on the command line. It is empty if there are none."""
        if self.action == Action.RESUME and not _open_crawl(site).filter(
            is_partial=False, saved_options=site.saved_options
        ):
            return ""
        words = ["crawl", "--site", str(site.pk)]
        words += dict.fromkeys([*site.start_urls, self.url]) if self.url and self.action == Action.CRAWL else ()
        for name, value in self.options.items():
            if value == getattr(DEFAULTS, name):
                words += ["--unset", flag(name)[2:]]
            elif value is True:
                words.append(flag(name))
            else:
                words += (f"{flag(name)}={each}" for each in (value if isinstance(value, tuple) else [value]))
        words += ["--page", page_url] if self.action == Action.FETCH else ()
        hint = f" {flag(self.to_fill_in)} {SPECS[self.to_fill_in].value_name}" if self.to_fill_in else ""
        return shlex.join(words) + hint


# By a reason's code, the limit to raise.
_LIMITS = {
    Why.TIMED_OUT.code: "timeout",
    Why.NOT_RENDERED.code: "timeout",
    Why.OVER_REDIRECT_LIMIT.code: "max_redirects",
    Why.TOO_MANY_LINKS.code: "max_links",
    Why.URL_TOO_LONG.code: "max_url_length",
    Why.OVER_TIME_LIMIT.code: "extract_seconds",
    Why.OVER_MEMORY_LIMIT.code: "extract_memory",
    Why.DOCUMENT_OVER_TIME_LIMIT.code: "document_seconds",
    Why.ARCHIVE_OVER_TIME.code: "document_seconds",
    Why.DOCUMENT_OVER_MEMORY_LIMIT.code: "document_memory",
    Why.TOO_MANY_MEMBERS.code: "max_archive_files",
    Why.UNPACKS_TOO_LARGE.code: "max_archive_size",
    Why.OVER_SCAN_LIMIT.code: "max_ocr_pages",
}
# The same, for the switch to turn on.
_SWITCHES = {
    Why.ROBOTS_FORBID.code: "ignore_robots",
    Why.NOINDEX.code: "ignore_robots",
    Why.NOINDEX_HEADER.code: "ignore_robots",
    Why.TRY_CA_FILE.code: "insecure",
    Why.TRY_INSECURE.code: "insecure",
    Why.TRY_OLD_TLS.code: "old_tls",
    Why.HANDSHAKE_FAILED.code: "old_tls",
    Why.IS_A_SCAN.code: "ocr",
    Why.HAS_SCANNED_PAGES.code: "ocr",
    Why.TEXT_IN_A_PICTURE.code: "ocr",
}
# The same, for the field that a person must fill in.
_FIELDS = {
    Why.TRY_CREDENTIALS.code: "auth",
    Why.PASSWORD_REFUSED.code: "auth",
    Why.FTP_WANTS_PASSWORD.code: "auth",
    Why.FTP_REFUSED_PASSWORD.code: "auth",
    Why.TRY_COOKIE.code: "cookie",
    Why.SESSION_ENDED.code: "cookie",
    Why.COOKIES_DO_NOT_OPEN_IT.code: "cookie",
    Why.SIGN_IN_HAS_CAPTCHA.code: "cookie",
    Why.REDIRECT_LOOP.code: "cookie",
    Why.TRY_CA_FILE.code: "ca_file",
    Why.TRY_LONGER_DELAY.code: "delay",
    Why.NOT_RENDERED.code: "wait_for",
    Why.MATCHES_MISS_TEXT.code: "miss_text",
    Why.SAYS_NO_SUCH_ID.code: "miss_text",
}
_FIELDS_BY_OUTCOME: dict[str, str] = {
    Outcome.PROXY: "proxy",
    Outcome.SIGN_IN: "login_url",
    Outcome.SIGN_IN_FAILED: "login_field",
}
# These are bound to end in the same way until an option changes.
_NEED_AN_OPTION = (Outcome.PRIVATE_ADDRESS, Outcome.TOO_LARGE, Outcome.TOO_COMPLEX, Outcome.SIGN_IN_FAILED)
_RAISED_TIMES = 10


def fetch_now() -> Mend:
    return Mend(_("Fetch this page now"), Action.FETCH)


def crawl_now() -> Mend:
    return Mend(_("Crawl the site now"), Action.CRAWL)


def with_options(options: dict[str, Any], action: Action = Action.CRAWL, denied: tuple[str, ...] = ()) -> Mend:
    """`denied` has the site's patterns as they are now."""
    removed = [pattern for pattern in denied if pattern not in options.get("deny", denied)]
    said = [
        _("Remove “%(pattern)s” from “%(field)s”") % {"pattern": each, "field": SPECS["deny"].field.label}
        for each in removed
    ]
    said += [_in_words(name, value) for name, value in options.items() if name != "deny"]
    ending = _("%s, and crawl again") if action == Action.CRAWL else _("%s, and fetch it again")
    return Mend(ending % "; ".join(said), action, options)


def beside_the_open_crawl(mends: list[Mend], site: Site) -> list[Mend]:
    """A page that is fetched now joins the site's open crawl, and so has that crawl's options and its pause."""
    crawl = _open_crawl(site).first()
    fitting = {}
    for mend in mends:
        if crawl and mend.action == Action.FETCH and mend.options:
            mend = with_options(mend.options)
        elif crawl and mend.action == Action.FETCH and crawl.state == Crawl.State.PAUSED and not mend.url:
            mend = resume()
        fitting[mend.name] = mend
    return list(fitting.values())


def _open_crawl(site: Site) -> QuerySet[Crawl]:
    return site.crawls.filter(state__in=Crawl.OPEN, checks_links_of=None)


def resume() -> Mend:
    return Mend(_("Resume the crawl"), Action.RESUME)


def _in_words(name: str, value: Any) -> str:
    label = SPECS[name].field.label
    if value is True:
        return _("Turn on “%s” for the whole site") % label
    if value is None:
        return _("Lift “%s”") % label
    if isinstance(value, tuple):
        return _("Let it past “%s”") % label
    shown = dict(getattr(SPECS[name].field, "choices", ())).get(value, value)
    return _("Set “%(field)s” to %(value)s") % {"field": label, "value": shown}


def for_visit(visit: Visit, site: Site) -> list[Mend]:
    """The visit need not be saved. The site's options may have changed since its crawl."""
    options = Options.load(site.saved_options)
    if not visit.attempts and visit.outcome in _LEFT_OUT:
        return list(_for_left_out(visit, site, options))
    found = list(_by_reason(visit, options))
    if visit.outcome == Outcome.PRIVATE_ADDRESS:
        found.append(Mend(_("Permit this private server, and fetch it again"), Action.FETCH, url=visit.url))
    can_pass = visit.outcome in FAILURES and visit.outcome not in _NEED_AN_OPTION and visit.status not in GONE_STATUSES
    has_other_options = visit.pk and visit.crawl.saved_options != site.saved_options
    if (can_pass and not found) or (
        has_other_options and visit.outcome in (*FAILURES, Outcome.ROBOTS, Outcome.NOINDEX)
    ):
        found.append(fetch_now())
    return found


_LEFT_OUT = (
    *(Outcome.OUT_OF_SCOPE, Outcome.EXCLUDED, Outcome.TOO_DEEP, Outcome.TRAP),
    *(Outcome.PAGE_LIMIT, Outcome.PAST_THE_WALK, Outcome.CANCELLED, labels.QUEUED),
)


def _by_reason(visit: Visit, options: Options) -> Iterator[Mend]:
    every = reasons.parts_of(visit.reason)
    for reason in every:
        is_body = reason.code == Why.BODY_TOO_LARGE.code
        if limit := reason.args["flag"][2:].replace("-", "_") if is_body else _LIMITS.get(reason.code):
            most = SPECS[limit].field.max_value  # type: ignore[attr-defined]
            raised = most if is_body else min(most, max(1, getattr(options, limit)) * _RAISED_TIMES)
            if raised > getattr(options, limit):
                yield with_options({limit: raised}, Action.FETCH)
        switch = _SWITCHES.get(reason.code)
        if switch and not getattr(options, switch) and (switch != "ocr" or extras.is_at_hand("rapidocr")):
            yield with_options({switch: True}, Action.FETCH)
    names = [_FIELDS[reason.code] for reason in every if reason.code in _FIELDS]
    for name in dict.fromkeys(names or filter(None, [_FIELDS_BY_OUTCOME.get(visit.outcome)])):
        yield Mend(_("Fill in “%s”") % SPECS[name].field.label, Action.EDIT, to_fill_in=name)


def _for_left_out(visit: Visit, site: Site, options: Options) -> Iterator[Mend]:
    """One link can be out of scope, excluded and too deep at once, so one mend lifts all that stands in its way."""
    if visit.outcome == labels.QUEUED:
        if visit.crawl.state == Crawl.State.PAUSED:
            yield resume()
        return
    codes = reasons.codes_in(visit.reason)
    if visit.outcome == Outcome.EXCLUDED and not codes & {Why.DENIED.code, Why.NOT_ALLOWED.code}:
        return
    moved_to = visit.crawl.moved_to if visit.crawl_id else []
    roots = [*site.start_urls, *moved_to]
    scopes = [name for name in (options.scope, "host", "domain") if visit.url in Scope(name, roots)]
    if not scopes:
        if not urls.is_in_folder(visit.url) and not links.judge(visit.url, links.LinkPolicy()).outcome:
            yield Mend(_("Add it as a start URL, and crawl again"), Action.CRAWL, url=visit.url)
        return
    patterns = _patterns_that_let_in(visit.url, options)
    if patterns is None or links.judge(visit.url, links.LinkPolicy(follow_traps=True)).outcome:
        return
    needed = patterns | ({} if scopes[0] == options.scope else {"scope": scopes[0]})
    can_be_fetched = not needed and visit.outcome != Outcome.PAST_THE_WALK
    if options.depth is not None and visit.depth > options.depth:
        needed["depth"] = visit.depth
    if visit.outcome == Outcome.TRAP and not options.follow_traps:
        needed["follow_traps"] = True
    if visit.outcome == Outcome.PAGE_LIMIT and options.max_pages:
        needed["max_pages"] = None
    if (step := Trail.load(visit.trail).walk) and visit.outcome == Outcome.PAST_THE_WALK:
        needed["max_misses"] = min(1000, options.max_misses + step.id - visit.crawl.walks[step.number]["decided"])
    yield with_options(needed, denied=options.deny) if needed else crawl_now()
    if can_be_fetched:
        yield fetch_now()


def _patterns_that_let_in(url: str, options: Options) -> dict[str, Any] | None:
    """The options that must change for that. None if it cannot be told."""
    if not (options.allow or options.deny):
        return {}
    with suppress(NoPage):
        allow, deny = Limits().run_if_spare(links.letting_in, url, options.allow, options.deny)
        return {name: value for name, value in (("allow", allow), ("deny", deny)) if value != getattr(options, name)}
    return None


def apply(mend: Mend, site: Site, url: str, user: Any) -> Crawl:
    """Raises ValueError. The caller wakes a worker."""
    if mend.action == Action.RESUME and (paused := _open_crawl(site).first()):
        control.resume(paused)
        return paused
    if mend.options or mend.url:
        site = saving.apply(site, mend.edit_of(site), user).site
    return control.fetch_now(site, url) if mend.action == Action.FETCH else control.start(site)[0]
