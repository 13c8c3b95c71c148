"""What an agent can do. All of it only reads, and keeps to the sites that it is given. Each raises Refused."""

import re
from bisect import bisect_right
from itertools import accumulate
from typing import Any
from urllib.parse import unquote

from django.db.models import Count
from django.db.models.functions import Substr

from crawls.articles import recipes
from crawls.models import Page, SiteQuerySet
from crawls.reports import markdown
from crawls.web import urls
from crawls.web.outcomes import NoPage
from search import explaining, forms, results
from search.forms import SearchForm
from search.models import HiddenPage

PASSAGE_CHARS = 1200
PART_CHARS = 20_000
# A passage starts with the line of its match, if that begins no further back.
_LEAD_CHARS = 300
_OPENING_LETTERS = 60
_LINK_TARGET = re.compile(r"\]\([^()\s]*(?: \"[^\"\n]*\")?\)")
_NO_LETTERS = re.compile(r"[\W_]+")


class Refused(Exception):
    """The text tells the agent what to do instead."""


def search(sites: SiteQuerySet, query: str, **asked: Any) -> dict[str, Any]:
    form = SearchForm(asked | {"q": query, "fold": True})
    if not form.is_valid():
        raise Refused(form.problem)
    chosen = form.cleaned_data
    is_unknown_site = chosen["site"] and not sites.named(chosen["site"]).exists()
    if is_unknown_site or (chosen["collection"] and not form.in_collection(sites).exists()):
        raise Refused("No site or collection has this name. The tool `sites` lists them.")
    found = form.search(sites)
    if found.is_refused:
        raise Refused(found.notice)
    answer: dict[str, Any] = {"total": found.total - found.folded, "results": list(map(_result, found.items))}
    return answer | {name: said for name in ("notice", "suggestion") if (said := getattr(found, name))}


def _result(item: results.Result) -> dict[str, Any]:
    return {
        "url": item.link,
        "title": item.title.text,
        "section": item.section,
        "passage": _passage(item),
        "site": item.site,
        "date": item.date and item.date.isoformat(),
        "partial": item.partial,
    }


def _passage(item: results.Result) -> str:
    """Longer than a snippet, so that it often has the answer."""
    start = max(0, item.snippet.place - _LEAD_CHARS)
    around = Page.objects.filter(pk=item.id).values_list(Substr("article", start + 1, _LEAD_CHARS + PASSAGE_CHARS))
    [text] = around.first() or [""]
    if item.outside_article or not text.strip():
        return item.snippet.text
    passage: str = text[text.rfind("\n", 0, item.snippet.place - start) + 1 :]
    return passage if len(passage) < PASSAGE_CHARS else passage[:PASSAGE_CHARS] + " …"


def read(sites: SiteQuerySet, url: str, offset: int | None) -> str:
    try:
        found = explaining.explain(url[:10_000], sites)
    except ValueError as error:
        raise Refused(str(error)) from None
    if found.page is None or not found.is_searchable:
        raise Refused("No page that you may search has this address. Use one that `search` gives.")
    page = Page.objects.get(pk=found.page.pk)
    try:
        whole = markdown.of_page(page, recipes.of(page.site))
    except NoPage:
        raise Refused("The server is busy with other pages. Try again in a moment.") from None
    if offset is None:
        offset = _offset_of(unquote(url.partition("#")[2]), page, whole) if len(whole) > PART_CHARS else 0
    if not 0 <= offset < len(whole):
        raise Refused(f"The offset must be from 0 to {len(whole) - 1}.")
    end = offset + PART_CHARS
    if end < len(whole):
        end = whole.rfind("\n", end - PART_CHARS // 4, end) + 1 or end
    if offset == 0 and end >= len(whole):
        return whole
    note = f"This is characters {offset} to {min(end, len(whole))} of {len(whole)}."
    note += f" For the next part, call `read` with offset={end}." if end < len(whole) else ""
    note += " For the start, give offset=0." if offset else ""
    return f"{whole[offset:end].rstrip()}\n\n[{note}]"


def _offset_of(fragment: str, page: Page, whole: str) -> int:
    """Where in the Markdown the line starts that opens the section or the PDF's page which the fragment names."""
    starts = {section["anchor"]: section["start"] for section in reversed(page.sections) if section["anchor"]}
    starts |= {f"page={number}": start for number, start in enumerate(page.leaves, 1)}
    if not (start := starts.get(fragment)):
        return 0
    # Markdown has the article's letters in the same order, with signs and addresses between them.
    opening = _letters(page.article[start : start + 10 * _OPENING_LETTERS])[:_OPENING_LETTERS]
    letters_before = len(_letters(page.article[:start]))
    lines = whole.splitlines(keepends=True)
    letters_of_lines = [_letters(_LINK_TARGET.sub("", line)) for line in lines]
    places = (match.start() for match in re.finditer(re.escape(opening), "".join(letters_of_lines)))
    place = min(places, key=lambda each: abs(each - letters_before), default=letters_before)
    number = bisect_right(list(accumulate(map(len, letters_of_lines))), place)
    return min(sum(map(len, lines[:number])), len(whole) - 1)


def _letters(text: str) -> str:
    return _NO_LETTERS.sub("", text)


def list_sites(sites: SiteQuerySet) -> dict[str, Any]:
    shown = Page.objects.filter(site__in=sites).exclude(HiddenPage.has_each_page())
    pages = dict(shown.values_list("site").annotate(Count("pk")))
    tabs = forms.visible_tabs(sites)
    listed = [
        {
            "name": site.name,
            # The rest of a start URL can hold a key.
            "url": next((urls.origin_of(url) + "/" for url in site.start_urls if url.startswith("http")), ""),
            "pages": pages.get(site.pk, 0),
            "collections": [tab.name for tab in tabs if site.pk in tab.site_ids],
        }
        for site in sites.order_by("name")
    ]
    return {"sites": listed}
