"""Why a stored page is not among a search's results, or is low among them. It asks what the search itself asks."""

from datetime import date
from itertools import pairwise

from django.utils.translation import gettext as _

from crawls.models import Page, SiteQuerySet
from search import matches, reranking, results, retrieving, sections
from search.backends import configured
from search.backends.base import Elsewhere, Group, Hit
from search.explaining.explanation import Explanation
from search.forms import FILTER_LABELS, SearchForm
from search.matches import Match
from search.query import cost
from search.query.syntax import Query

_MOST_RANKS = 500
# A share or a fit that is larger by this much is worth naming.
_CLEARLY = 0.15


def explain(found: Explanation, page: Page, form: SearchForm, sites: SiteQuerySet) -> None:
    """`form` is valid, and has a query."""
    try:
        with cost.limited(2 * cost.MOST_SECONDS):
            _explain(found, page, form, sites)
    except (Elsewhere, cost.Refused) as error:
        found.add(str(error))


def _explain(found: Explanation, page: Page, form: SearchForm, sites: SiteQuerySet) -> None:
    typed, backend = form.cleaned_data["q"], configured.backend()
    within, filters = form.in_collection(sites), form.filters(sites)
    site_ids = list(within.values_list("pk", flat=True))
    query = retrieving.read_query(typed, site_ids or [page.site_id])
    failed = backend.lacking(query, page.pk)
    if failed is None:
        found.add(_("It is not in the index yet."))
        return
    exclusions = {f"-{term.typed}" for term in query.unwanted}
    found.lacks = [each for each in failed if each not in exclusions]
    found.excluded = [each[1:] for each in failed if each in exclusions]
    found.add(_("It lacks: %s.") % ", ".join(found.lacks) if found.lacks else "")
    found.add(_("It has words that the query excludes: %s.") % ", ".join(found.excluded) if found.excluded else "")
    found.add("" if failed else _("It matches all of the query."))
    names = backend.failed_filters(filters, page.pk) + ["collection"] * (page.site_id not in site_ids)
    found.filtered_by = ["period" if name == "since" and form.cleaned_data["period"] else name for name in names]
    if names:
        found.add(_("These filters hide it: %s.") % ", ".join(str(FILTER_LABELS[name]) for name in found.filtered_by))
        is_undated = page.published is None and {"since", "until"} & set(names)
        found.add(_("It has no date.") if is_undated else "")
    elif query.wanted:
        _explain_rank(found, page, form, within, query)


def _explain_rank(found: Explanation, page: Page, form: SearchForm, sites: SiteQuerySet, query: Query) -> None:
    typed, filters = form.cleaned_data["q"], form.filters(sites)
    by_date = form.cleaned_data["order"] == "date"
    folds = form.cleaned_data["fold"]
    site_names = dict(sites.values_list("pk", "name"))
    request = retrieving.Request(list(site_names), filters, by_date, 0, _MOST_RANKS, fold=folds, prefix=False)
    listed = retrieving.retrieve(typed, query, request, may_correct=False).listed
    first = results.search(typed, sites, reranking.WINDOW, 0, filters, by_date, fold=folds, correct=False).items
    ids = list(dict.fromkeys([*(item.id for item in first), *listed.hits.ids]))
    if original := next((pk for pk, copies in listed.copies.items() if page.pk in copies), None):
        name = Page.objects.only("url", "title", "headline").filter(pk=original).first()
        found.add(_("It is folded under “%s”, which has nearly the same text. “Show every page” lists it.") % name)
    elif page.pk in ids:
        found.rank = ids.index(page.pk) + 1
        found.add(_("It is result %d.") % found.rank)
        if page.pk in query.pinned and not by_date:
            found.add(_("Staff have pinned it for this query."))
        elif found.rank > 1 and by_date:
            found.add(_("The results are sorted by date."))
        elif found.rank > 1 and (hits := {pk: listed.hits.by_id[pk] for pk in (ids[0], page.pk)}):
            finder = sections.Finder(query, listed.hits.weights)
            for best, own in pairwise(matches.load(hits, site_names, finder)):
                found.add(*_disadvantages(best, own, finder, query))
    elif found.lacks or found.excluded:
        found.add(_("So it is not among the results."))
    elif listed.outside_article and not configured.backend().articles_among(
        query, list(site_names), filters, [page.pk]
    ):
        found.add(_("It has the words only outside its article, so it is folded away. “Show every page” lists it."))
    else:
        found.add(_("It is not among the first %d results.") % len(ids))


def _disadvantages(best: Match, own: Match, finder: sections.Finder, query: Query) -> list[str]:
    """What speaks for the first result, by the measures that order them."""
    if best.hit.group < own.hit.group:
        return [_by_group(best.hit, own.hit)]
    said = []
    if own.hit.is_partial and not best.hit.is_partial:
        said.append(_by_group(best.hit, own.hit))
    if query.site_weights.get(best.site, 1) > query.site_weights.get(own.site, 1):
        said.append(_("The first result's site weighs more."))
    if finder.share_in(best.headline) > finder.share_in(own.headline) + _CLEARLY:
        said.append(_("The first result, “%s”, has more of the query in its headline.") % best.headline)
    elif finder.fit(best.headline) > finder.fit(own.headline) + _CLEARLY:
        said.append(_("The first result's headline, “%s”, is closer to the query.") % best.headline)
    if best.best.heading > own.best.heading + _CLEARLY:
        said.append(_("The first result has a heading that names the query."))
    if best.best.share > own.best.share + _CLEARLY:
        said.append(_("The first result has more of the query in one passage."))
    if not said and best.hit.score > own.hit.score:
        said.append(_("The first result has the words more often for its length, or closer together."))
    if not said and best.published and best.published > (own.published or date.min):
        said.append(_("The first result answers about as well, and is newer."))
    return said or [_("The first result answers about as well.")]


def _by_group(best: Hit, own: Hit) -> str:
    if best.group == Group.PINNED:
        return _("Staff have pinned another page for this query.")
    if own.is_partial:
        return _("Pages with all of the query come first.")
    if own.group == Group.QUOTING:
        return _("It is a listing, and articles come first.")
    return _("It has the words only outside its article, and articles come first.")
