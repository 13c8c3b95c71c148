"""Which of one site's news each watch wants."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from crawls.database import chunks
from crawls.models import Site
from crawls.web.scrape import values
from search import retrieving
from search.backends import configured
from search.forms import SearchForm
from watches.models import News, Watch

Kind, Condition = News.Kind, Watch.Condition

_PAGES_IN_A_QUERY = 10_000


class NoIndex(Exception):
    """The index is being built, so the news must wait."""


class Matcher:
    def __init__(self, site: Site, news: Sequence[News], article_ids: dict[int, int]) -> None:
        """`article_ids` is as in `Sifted`."""
        self._site = site
        self._article_ids = article_ids
        self._of_articles = [
            each for each in news if each.kind in (Kind.NEW, Kind.CHANGED) and each.subject in article_ids
        ]
        self._of_records = [each for each in news if each.kind in News.OF_RECORDS]
        self._problems = [each for each in news if each.kind in News.PROBLEMS]
        self._by_page_key: dict[int, list[News]] = {}
        for each in news:
            if each.kind in News.OF_PAGES:
                self._by_page_key.setdefault(each.subject, []).append(each)
        # Many people watch the same words.
        self._search = cache(self._search_now)

    def wanted_by(self, watch: Watch) -> list[News]:
        """Raises NoIndex, Elsewhere or Refused."""
        found = self._changes_for(watch) if watch.tells_of_changes else []
        problems = self._problems if watch.tells_of_problems else []
        return [each for each in (*problems, *found) if each.at >= watch.since]

    def _changes_for(self, watch: Watch) -> list[News]:
        if watch.page_key is not None:
            return self._by_page_key.get(watch.page_key, [])
        if watch.record_kind:
            return [each for each in self._of_records if _meets_condition(each, watch)]
        if watch.query and self._of_articles:
            return self._search(watch.query, tuple(sorted(watch.filters.items())))
        return self._of_articles

    def _search_now(self, typed: str, chosen: tuple[tuple[str, str], ...]) -> list[News]:
        form = SearchForm(dict(chosen))
        form.full_clean()
        tab = form.chosen_tab()
        if form.cleaned_data["collection"] and not (tab and self._site.pk in tab.site_ids):
            return []
        filters = form.filters(Site.objects.none())
        query = retrieving.read_query(typed, [self._site.pk])
        keys = {page_id: key for key, page_id in self._article_ids.items()}
        found: list[News] = []
        for ids in chunks(list(keys), _PAGES_IN_A_QUERY):
            matches = configured.backend().articles_among(query, [self._site.pk], filters, ids)
            if matches is None:
                raise NoIndex
            found += (
                each for pk in sorted(matches) for each in self._by_page_key[keys[pk]] if each.kind != Kind.REMOVED
            )
        return found


def _meets_condition(news: News, watch: Watch) -> bool:
    facts = news.facts
    text = facts["text"].casefold()
    if facts["kind"] != watch.record_kind or not all(word in text for word in watch.query.casefold().split()):
        return False
    changed = [(old, new) for name, old, new in facts["fields"] if watch.field in ("", name)]
    match watch.condition:
        case Condition.NEW:
            return news.kind == Kind.NEW_RECORD
        case Condition.CHANGED:
            return news.kind == Kind.CHANGED_RECORD and bool(changed)
        case Condition.BELOW | Condition.ABOVE:
            return any(_is_beyond(new, watch) and not _is_beyond(old, watch) for old, new in changed)
    return True


def _is_beyond(written: str | None, watch: Watch) -> bool:
    if written is None or watch.number is None:
        return False
    with suppress(ValueError):
        # A field that is read as text may hold a price too.
        number = values.number(written)
        return number < watch.number if watch.condition == Condition.BELOW else number > watch.number
    return False
