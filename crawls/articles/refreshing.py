"""Bringing a site's articles up to date, a little at a time.

A round learns the template from the stored pages, finds the articles again that it affects, hangs the documents on
their pages, and collects the texts of links. Each part depends only on which pages the site has, so the order of a
crawl does not matter. Any step can be cut off or done twice.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from django.db.models import Q, QuerySet

from crawls.articles import attaching, link_texts, recipes
from crawls.changes import consumers
from crawls.database import atomically, chunks
from crawls.models import Crawl, Page, Site, Template
from crawls.options import Options
from crawls.scans import filling
from crawls.web import types
from crawls.web.article import describing, template
from crawls.web.markup import text
from crawls.web.outcomes import NoPage
from crawls.web.read import stored
from crawls.web.sandbox.pool import Limits
from crawls.web.types import Article, Recipe, StoredPage

# The template is learnt from the pages with the lowest keys. A key is a hash, so they are a fair sample.
SAMPLE_PAGES = 100
_PAGES_IN_A_STEP = 100
_PAGES_IN_MEMORY = 10
_TRIES = 3


def due_site() -> int | None:
    """One that is not being crawled, since a crawl does this work itself."""
    is_due = Q(template=None) | Q(template__is_due=True) | ~Q(template__version=types.ARTICLE_VERSION)
    sites = Site.objects.live().filter(is_due).exclude(crawls__state__in=Crawl.ACTIVE)
    return sites.order_by("pk").values_list("pk", flat=True).first()


def refresh_some(site_id: int) -> bool:
    """Do one step; false when there is nothing to do."""
    site = Site.objects.live().filter(pk=site_id).first()
    if site is None:
        return False
    state, _is_new = Template.objects.get_or_create(site=site)
    if not state.is_due and state.version == types.ARTICLE_VERSION:
        return False
    this_round = Template.objects.filter(site=site, round=state.round)
    if state.checked_to is None:
        lines = _learn(site)
        this_round.update(lines=lines, checked_to=0, checks_all=state.checks_all or lines != state.lines)
    elif last_id := _check_next_pages(site, state, this_round):
        this_round.update(checked_to=last_id)
    else:
        attaching.hang_documents(site)
        link_texts.collect(site)
        # A crawl that is under way may still store pages that it read under the template before this one.
        is_under_way = site.crawls.filter(started_at__isnull=False, finished_at=None).exists()
        checks_all = state.checks_all and is_under_way
        this_round.update(is_due=False, checks_all=checks_all, checked_to=None, version=types.ARTICLE_VERSION)
    return True


def _learn(site: Site) -> list[str]:
    web_pages = site.pages.filter(media_type="text/html")
    ids = list(web_pages.order_by("key").values_list("pk", flat=True)[:SAMPLE_PAGES])
    rows = (row for chunk in chunks(ids, _PAGES_IN_MEMORY) for row in _columns(chunk, "title", "puredata"))
    return template.learn(template.lines_of(row["title"], row["puredata"]) for row in rows)


def _columns(ids: Any, *names: str) -> list[dict[str, Any]]:
    return [dict(row) for row in Page.objects.filter(pk__in=ids).values("pk", *names)]


def _check_next_pages(site: Site, state: Template, this_round: QuerySet[Template]) -> int | None:
    """Returns the id of the last one, or None if none was left."""
    recipe = recipes.of(site)
    pages = site.pages.filter(pk__gt=state.checked_to or 0)
    if not state.checks_all:
        other_recipes = set(site.pages.values_list("article_recipe", flat=True).distinct()) - {recipe.key}
        pages = pages.filter(article_recipe__in=other_recipes)
    ids = list(pages.order_by("pk").values_list("pk", flat=True)[:_PAGES_IN_A_STEP])
    options = Options.load(site.saved_options)
    find = partial(_find_again, Limits(options.extract_seconds, options.extract_memory), recipe)
    for chunk in chunks(_outdated(ids, recipe), _PAGES_IN_MEMORY):
        rows = _columns(chunk, "html_digest", "menus", "recognised", *StoredPage._fields)
        with ThreadPoolExecutor(2) as pool:
            articles = list(pool.map(find, rows))
        atomically(partial(_store, site, this_round, rows, articles))
    return ids[-1] if ids else None


def _outdated(ids: list[int], recipe: Recipe) -> list[int]:
    """Those whose articles would come out differently now. Telling that needs no parsing."""
    key = recipe.key
    outdated = []
    for chunk in chunks(ids, 2 * _PAGES_IN_MEMORY):
        for row in _columns(chunk, "media_type", "title", "headline", "article", "article_recipe", "template_digest"):
            if row["article_recipe"] != key or _is_affected(row, recipe.template):
                outdated.append(row["pk"])
    return outdated


def _is_affected(row: dict[str, Any], lines: template.TemplateLines) -> bool:
    if row["media_type"] != "text/html":
        return False
    if not row["template_digest"]:
        return template.shows_in(lines, row["title"], row["headline"], row["article"].split("\n"))
    puredata = Page.objects.filter(pk=row["pk"]).values_list("puredata", flat=True).first() or ""
    return bool(row["template_digest"] != template.digest_of_part(lines, row["title"], puredata))


def _find_again(limits: Limits, recipe: Recipe, row: dict[str, Any]) -> Article:
    """If that fails, the article is all of the text but its menus."""
    page = StoredPage(**{name: row[name] for name in StoredPage._fields})
    for _try in range(_TRIES):
        try:
            return limits.run(stored.article, page, recipe)
        except NoPage as failure:
            if not failure.transient:
                break
    without_menus, _menus = text.split_menus(page.puredata, row["menus"])
    return describing.of_file(page.title, without_menus.strip(), [], recipe)


def _store(site: Site, this_round: QuerySet[Template], rows: list[dict[str, Any]], articles: list[Article]) -> None:
    Site.objects.only("pk").lock(site.pk)
    if not this_round.exists():
        return
    changed = []
    for row, article in zip(rows, articles, strict=True):
        # A crawl may have replaced the page meanwhile.
        as_it_was_read = Page.objects.filter(pk=row["pk"], html_digest=row["html_digest"], recognised=row["recognised"])
        if row["recognised"] and row["html"]:
            own_text = article.text.removesuffix(row["recognised"])
            article = article._replace(text=filling.followed_by(own_text, row["recognised"]), listing=False)
        if as_it_was_read.update(**Page.columns_of(article)):
            changed.append(row["pk"])
    consumers.announce(changed)
