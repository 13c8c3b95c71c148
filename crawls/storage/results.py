"""The store step: some `Result`s go in, and become outcomes, pages, new visits and records."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from django.utils import timezone

from crawls.changes import staging
from crawls.models import Page, Record, Visit
from crawls.options import Options
from crawls.scans import queueing
from crawls.storage import archives, records
from crawls.storage.following import Follower
from crawls.storage.frontier import Frontier
from crawls.storage.pages import PageWriter
from crawls.storage.sifting import Sieve
from crawls.storage.walks import Walks
from crawls.web import urls
from crawls.web.outcomes import FAILURES, GONE_STATUSES, PAGES, Outcome
from crawls.web.trail import GUESSES, Kind, Trail
from crawls.web.types import Reading

# With these, a walk takes something from the page, and so must be sure to have reached its id.
_TAKEN = (Outcome.STORED, Outcome.UNCHANGED, Outcome.READ, Outcome.NOINDEX)


@dataclass(frozen=True)
class Result:
    """How one try at a visit went."""

    visit: Visit
    reading: Reading
    status: int | None = None
    fetched: bool = True
    retry_in: float | None = None
    seconds: float = 0
    is_rendered: bool = False
    # See `Rendering`.
    is_incomplete: bool = False

    @property
    def size(self) -> int:
        """Roughly how many bytes it adds to a batch."""
        return _size_of(self.reading)


def _size_of(reading: Reading) -> int:
    texts = (reading.content.size if reading.content else 0) + len(reading.unstored_text)
    files = sum(len(file.body) for file in reading.scan_files)
    return texts + files + 200 * len(reading.links) + sum(_size_of(member.reading) for member in reading.members)


@dataclass(frozen=True)
class Written:
    pages_changed: bool = False
    # Pages of a walk that cannot be stored until earlier ids are decided.
    early: Sequence[Result] = ()


class ResultWriter:
    """For one transaction. Writing a result twice is harmless."""

    def __init__(
        self, frontier: Frontier, options: Options, start_urls: Sequence[str], known: dict[int, int], max_packet: int
    ) -> None:
        """`known` is as for `Follower`."""
        self._frontier = frontier
        self._options = options
        self._start_urls = start_urls
        self._known = known
        self._max_packet = max_packet
        self._walks = Walks(frontier, options)

    @property
    def has_reached_page_limit(self) -> bool:
        return self._options.max_pages is not None and self._frontier.stored >= self._options.max_pages

    def write(self, results: Sequence[Result]) -> Written:
        written = self._write(self._current(results)) if results else Written()
        self._walks.go_on()
        return written

    def _current(self, results: Sequence[Result]) -> list[tuple[Visit, Result]]:
        """Each result that still counts, with its visit as it is now. A shorter path may have lowered its depth."""
        frontier = self._frontier
        frontier.load(result.visit.key for result in results)
        by_walk_and_id = sorted(results, key=lambda result: Trail.load(result.visit.trail).walk or ())
        pairs = [(frontier.visits[result.visit.key], result) for result in by_walk_and_id]
        return [(visit, result) for visit, result in pairs if _is_current(visit, result)]

    def _write(self, current: list[tuple[Visit, Result]]) -> Written:
        frontier = self._frontier
        current = self._with_members([(visit, self._without_loss(visit, result)) for visit, result in current])
        with_pages = [(visit, each.reading) for visit, each in current if _has_page(each.reading)]
        told_of = [visit.key for visit, each in current if _tells_of_the_page(each)]
        # A look for new pages stages no removal, so it leaves standing those that are held.
        superseded = (
            [visit.key for visit, each in current if _was_read(each)] if frontier.crawl.is_new_only else told_of
        )
        staging.supersede(frontier.crawl.site_id, superseded)
        pages = PageWriter(frontier, with_pages, self._max_packet)
        early = []
        ended: list[tuple[Visit, Reading]] = []
        for visit, result in current:
            if self.has_reached_page_limit:
                break
            reading = result.reading
            if reading.outcome in _TAKEN and self._walks.is_early(visit):
                early.append(result)
                continue
            self._note_attempt(visit, result)
            if result.retry_in is None:
                frontier.crawl.rendered += result.is_rendered
                self._end_visit(visit, reading, pages)
                ended.append((visit, reading))
        pages_changed = pages.save()
        Follower(frontier, self._options, self._start_urls, self._known).follow(self._with_links_to_follow(ended))
        answered = {visit.key for visit, _ in ended if Trail.load(visit.trail).lookup}
        asked_for = records.save(frontier, ended)
        records.fill(frontier, answered | asked_for)
        return Written(pages_changed, early)

    def _with_links_to_follow(self, ended: list[tuple[Visit, Reading]]) -> list[tuple[Visit, Reading]]:
        if self._frontier.crawl.is_new_only:
            return Sieve(self._frontier.crawl, self._options, self._start_urls).sift(ended)
        if self._frontier.crawl.is_partial:
            return [(visit, _without_links(reading)) for visit, reading in ended]
        return ended

    def _with_members(self, current: list[tuple[Visit, Result]]) -> list[tuple[Visit, Result]]:
        """Each archive is followed by the files inside it."""
        by_key: dict[int, tuple[Visit, Result]] = {}
        for visit, result in current:
            members = result.reading.members
            inside = archives.member_visits(self._frontier, self._options, visit, members) if members else []
            if inside is None:
                self._frontier.read_again(visit)
                continue
            by_key[visit.key] = visit, result
            by_key |= {each.key: (each, Result(each, reading)) for each, reading in inside}
        return list(by_key.values())

    def _without_loss(self, visit: Visit, result: Result) -> Result:
        """A page of which a part has failed replaces no longer copy, and takes none of that copy's records away."""
        reading = result.reading
        if not result.is_incomplete:
            return result
        site_id = self._frontier.crawl.site_id
        if Record.objects.filter(site=site_id, page_key=visit.key).count() > len(reading.records or ()):
            reading = replace(reading, records=None)
        stored = Page.objects.filter(site=site_id, key=visit.key).values_list("puredata", flat=True).first()
        if reading.content and stored and len(stored) > len(reading.content.puredata):
            reading = replace(reading, outcome=Outcome.UNCHANGED, content=None, records=None)
        return replace(result, reading=reading)

    def _note_attempt(self, visit: Visit, result: Result) -> None:
        self._frontier.change(
            visit,
            attempts=visit.attempts + 1 if result.fetched else visit.attempts,
            status=result.status,
            reason=result.reading.reason,
            milliseconds=round(1000 * result.seconds),
        )
        if result.retry_in is not None:
            self._frontier.change(visit, retry_at=timezone.now() + timedelta(seconds=result.retry_in))

    def _end_visit(self, visit: Visit, reading: Reading, pages: PageWriter) -> None:
        for file in reading.scan_files:
            page_key = visit.key if reading.content else urls.request_key(visit.referrer, self._options.ignored_params)
            queueing.add(self._frontier.crawl.site_id, file, visit.url, page_key)
        if reading.content:
            pages.put(visit, reading)
        elif reading.outcome == Outcome.UNCHANGED:
            pages.keep(visit)
        elif is_wrong_guess(Trail.load(visit.trail), reading.outcome, visit.status):
            self._frontier.change(visit, outcome=Outcome.WRONG_GUESS)
        else:
            self._frontier.change(visit, outcome=reading.outcome)
        if reading.reason and visit.outcome in PAGES:
            self._frontier.change(visit, reason=reading.reason)
        if reading.answers:
            trail = Trail.load(visit.trail)._replace(answers=reading.answers)
            self._frontier.change(visit, trail=trail.dump())


def is_wrong_guess(trail: Trail, outcome: Outcome, status: int | None) -> bool:
    """No link led there, so it is no failure. A guessed page that a server fails to give may well exist."""
    if trail.kind == Kind.SCRIPT:
        return outcome in FAILURES
    return trail.kind in GUESSES and outcome == Outcome.HTTP_ERROR and status in (400, 403, 405, *GONE_STATUSES)


def _without_links(reading: Reading) -> Reading:
    """A page's pictures are a part of it."""
    return replace(reading, links=[link for link in reading.links if link.kind == Kind.PICTURE])


def _is_current(visit: Visit, result: Result) -> bool:
    """False if it has been stored already, or must be read again under another rule or with other values."""
    if visit.outcome or visit.attempts != result.visit.attempts:
        return False
    return Trail.load(visit.trail).reading_inputs == Trail.load(result.visit.trail).reading_inputs


def _tells_of_the_page(result: Result) -> bool:
    """A failure says nothing new of a page, unless it says that there is none."""
    return result.reading.outcome not in FAILURES or result.status in GONE_STATUSES


def _was_read(result: Result) -> bool:
    return _has_page(result.reading) or result.reading.outcome == Outcome.READ


def _has_page(reading: Reading) -> bool:
    return reading.content is not None or reading.outcome == Outcome.UNCHANGED
