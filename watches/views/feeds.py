"""The feed of a site's changes, and private feeds, which a key opens in place of a sign-in."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from uuid import uuid5

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from crawls.models import Change, Site, vault
from crawls.views.access import site_or_404
from search import feeds
from search.feeds import MOST_ENTRIES, Entry
from search.forms import FILTER_NAMES, SearchForm
from watches.models import Feed

MOST_FEEDS = 200
# Listings are among the latest changes, and are left out.
_LOOKED_AT = 4 * MOST_ENTRIES
_SUMMARY_CHARS = 240


def of_site(request: HttpRequest, pk: int) -> HttpResponse:
    return _changes(request, site_or_404(request, pk), request.user)


def _changes(request: HttpRequest, site: Site, user: Any) -> HttpResponse:
    entries = sorted(_entries(request, site, user), key=lambda entry: entry.updated, reverse=True)
    title = _("Changes of %s") % site.name
    return feeds.atom(request, title, reverse("search"), entries[:MOST_ENTRIES])


def _entries(request: HttpRequest, site: Site, user: Any) -> Iterator[Entry]:
    if site.first_crawled_at is None:
        return
    applied = site.changes.filter(state=Change.State.APPLIED)
    latest_ids = list(applied.order_by("-pk").values_list("pk", flat=True)[:_LOOKED_AT])
    changes = list(Change.objects.filter(pk__in=latest_ids).defer("content"))
    ids = {*site.pages.order_by("-pk").values_list("pk", flat=True)[:_LOOKED_AT]}
    ids |= {*site.pages.filter(key__in=[change.key for change in changes]).values_list("pk", flat=True)}
    articles = site.pages.filter(pk__in=ids, listing=False, changed_at__gt=site.first_crawled_at)
    newest_ids = list(articles.order_by("-changed_at").values_list("pk", flat=True)[:MOST_ENTRIES])
    for page in feeds.with_articles(newest_ids, [site.pk]):
        label = _("New") if page.changed_at == page.first_seen else _("Changed")
        link = feeds.link_to(page, request.build_absolute_uri("/"))
        summary = Truncator(page.article[: 2 * _SUMMARY_CHARS]).chars(_SUMMARY_CHARS)
        yield Entry(
            _id(site, page.key, page.changed_at.timestamp()), f"[{label}] {page}", link, summary, page.changed_at
        )
    # A page may have been removed so that it can no longer be found.
    if user.has_perm("crawls.add_crawl"):
        for change in changes:
            if change.kind == Change.Kind.REMOVED:
                link = request.build_absolute_uri(reverse("change", args=[change.pk]))
                title = f"[{change.get_kind_display()}] {change.title}"
                yield Entry(_id(site, change.key, change.at.timestamp()), title, link, change.url, change.at)


def _id(site: Site, page_key: int, moment: float) -> str:
    """Each change is an entry of its own, or a reader would not show a page's second one."""
    return uuid5(site.uuid, f"{page_key} {moment}").urn


def private(request: HttpRequest, key: str) -> HttpResponse:
    feed = Feed.opened_by(key)
    if feed is None:
        raise Http404
    sites = Site.objects.visible_to(feed.owner)
    form = SearchForm(feed.parameters)
    if "q" in feed.parameters and form.is_valid():
        return feeds.of_search(request, form, sites)
    return _changes(request, get_object_or_404(sites, pk=feed.parameters.get("site")), feed.owner)


def own_feeds(request: HttpRequest) -> list[tuple[Feed, str]]:
    """Each with its address, which is empty if it was saved under another secret key."""
    found = []
    for feed in Feed.objects.filter(owner=request.user.pk).order_by("-pk"):
        address = ""
        with suppress(vault.WrongKey):
            address = request.build_absolute_uri(feed.get_absolute_url())
        found.append((feed, address))
    return found


@login_required
@require_POST
def issue(request: HttpRequest) -> HttpResponse:
    """The address has a search's parameters, or only a `site`."""
    assert isinstance(request.user, User)
    parameters = {name: request.GET[name] for name in ("q", *FILTER_NAMES) if request.GET.get(name, "").strip()}
    names = [parameters["q"]] if "q" in parameters else []
    if "site" in parameters or not names:
        site = get_object_or_404(Site.objects.visible_to(request.user).named(parameters.get("site", "")))
        parameters["site"] = str(site.pk)
        names.append(site.name)
    form = SearchForm(parameters)
    own = list(request.user.feeds.all())
    if not form.is_valid():
        messages.error(request, form.problem)
    elif len(own) >= MOST_FEEDS:
        messages.error(request, _("You have %d private feeds, which is the most. Revoke one first.") % MOST_FEEDS)
    elif not any(feed.parameters == parameters for feed in own):
        Feed.issue(request.user, " · ".join(names), parameters)
    return redirect(reverse("watches") + "#feeds")


@login_required
@require_POST
def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    get_object_or_404(Feed, pk=pk, owner=request.user.pk).delete()
    messages.success(request, _("The feed's address no longer works."))
    return redirect("watches")
