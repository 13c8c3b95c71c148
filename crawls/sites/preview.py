"""Trying one address as a crawl would, for someone who is waiting. It takes no lease and stores nothing."""

from dataclasses import dataclass, field, replace

from django.utils.translation import gettext as _

from crawls.articles import recipes
from crawls.engine.fetcher import PageFetcher, Target
from crawls.engine.reader import PageReader
from crawls.models import Site
from crawls.options import Options
from crawls.web import ids, urls
from crawls.web.links import Link
from crawls.web.net import robots
from crawls.web.outcomes import NoPage, Outcome
from crawls.web.scope import Scope
from crawls.web.trail import Answers, Trail
from crawls.web.types import Found, Reading
from crawls.web.why import Why

MOST_SECONDS = 10
MOST_LOOKUPS = 3
MOST_TURNS = 2


@dataclass
class Trial:
    url: str
    reading: Reading = field(default_factory=lambda: Reading(Outcome.ERROR))
    robots: str = ""
    inside: list[Link] = field(default_factory=list)
    outside: list[Link] = field(default_factory=list)


class Probe:
    def __init__(self, site: Site, options: Options) -> None:
        self.site = site
        self.options = options
        self._fetcher = PageFetcher(
            site,
            replace(options, timeout=min(options.timeout, MOST_SECONDS), max_turns=min(options.max_turns, MOST_TURNS)),
        )
        self._reader = PageReader(site, options, recipes.of(site, options))
        self._robots: dict[str, robots.Robots] = {}

    def __enter__(self) -> "Probe":
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._fetcher.close()

    def _robots_for(self, url: str) -> robots.Robots:
        if (host := urls.host_of(url)) not in self._robots:
            self._robots[host] = robots.Robots(robots.download(self._fetcher.network, url, lambda response: None))
        return self._robots[host]

    def _ask_robots(self, trial: Trial) -> None:
        if urls.is_in_folder(trial.url):
            return
        trial.robots = _("Ignored")
        if self.options.ignore_robots:
            return
        trial.robots = _("Could not be read")
        rules = self._robots_for(trial.url)
        user_agent = self.options.user_agent
        delay = rules.delay_for(user_agent)
        trial.robots = _("Allows it") + (f" (Crawl-delay: {delay:g})" if delay else "")
        if not rules.allows(trial.url, user_agent):
            _number, trial.robots = robots.forbidding_line(rules.text, trial.url, user_agent) or (0, "Disallow")
            raise NoPage(Outcome.ROBOTS, _("The site's robots.txt forbids it."))

    def try_url(self, url: str, trail: dict[str, object] | None = None) -> Trial:
        """`trail` is as `Trail.dump` gives it."""
        first_id, _last = ids.id_range(self.options.ids)
        trial = Trial(ids.filled(url, first_id))
        try:
            for _hop in range(min(self.options.max_redirects, 10) + 1):
                self._ask_robots(trial)
                fetched = self._fetcher.fetch(Target(trial.url, Trail.load(trail), is_start=True))
                trial.reading = reading = self._reader.read(fetched)
                if reading.outcome != Outcome.REDIRECTED or not reading.redirect:
                    break
                trial.url = reading.redirect.url
        except NoPage as failure:
            trial.reading = Reading(failure.outcome, failure.reason)
        scope = Scope(self.options.scope, [*self.site.start_urls, trial.url])
        for link in trial.reading.links:
            (trial.inside if link.url in scope else trial.outside).append(link)
        return trial

    def completed(self, records: list[Found]) -> list[Found]:
        """With the first few second requests made."""
        wanted = [(record, lookup) for record in records for lookup in record.lookups]
        for number, (record, lookup) in enumerate(wanted):
            reading = Reading(Outcome.READ, Why.WOULD_FETCH(url=lookup.url))
            if number < MOST_LOOKUPS:
                reading = self.try_url(lookup.url, Trail(lookup=lookup).dump()).reading
            answers = reading.answers or Answers(values={}, problems=dict.fromkeys(lookup.fields, reading.reason))
            record.values.update(answers["values"])
            record.problems.update(answers["problems"])
        return records
