"""Why a URL is, or is not, among the results: the evidence, and the mends.

`locating` finds the site that knows it, `fate` says what its crawls did with it,
and `in_results` how a search treats it.
"""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from crawls.models import SiteQuerySet
from crawls.sites import mends
from crawls.web import urls
from crawls.web.reasons import joined
from search.explaining import in_results, locating
from search.explaining.explanation import NO_SITE
from search.explaining.explanation import Explanation as Explanation
from search.explaining.fate import Fate
from search.forms import FILTER_NAMES, SearchForm
from search.query import syntax

# What of a search's parameters, besides its query, decides whether and where a page is listed.
PARAMETERS = (*FILTER_NAMES, "order", "fold")


def explain(typed: str, sites: SiteQuerySet, words: str = "", asked: Mapping[str, Any] | None = None) -> Explanation:
    """Only these `sites` are looked at. `asked` may have PARAMETERS. Raises ValueError if it is no address."""
    url = urls.start_url(typed)
    known = locating.best_known(url, sites)
    if known is None:
        return Explanation(url, NO_SITE, _("No site that you may search covers this address."))
    found = Fate(*known).explain()
    found.mends = mends.beside_the_open_crawl(found.mends, known[1])
    if found.page and found.url != url and not urls.is_in_folder(url):
        found.message = joined(_("The page's address is %s") % urls.readable(found.page.url), "—", found.message)
    if found.page and found.is_searchable and words.strip():
        form = SearchForm({name: (asked or {}).get(name) for name in PARAMETERS} | {"q": words[: syntax.MAX_CHARS]})
        if form.is_valid():
            in_results.explain(found, found.page, form, sites)
        else:
            found.add(form.problem)
    return found
