"""The kinds of things that staff tune, by the names that they have in addresses."""

from collections.abc import Callable
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from crawls.models import SiteQuerySet
from search.models import Collection, HiddenPage, Pin, SiteWeight, Synonyms
from search.staff import forms, hiding


class Kind(NamedTuple):
    title: Any
    purpose: Any
    form: type[forms.CuratingForm]
    # Those that someone who may search these sites may see and edit, in their order.
    rows: Callable[[SiteQuerySet], QuerySet[Any]]
    delete: Callable[[Any, SiteQuerySet], object] = lambda row, sites: row.delete()


def _collections(sites: SiteQuerySet) -> QuerySet[Collection]:
    return Collection.objects.filter(Q(sites__in=sites) | Q(sites=None)).distinct().order_by("position", "pk")


KINDS = {
    "synonyms": Kind(
        _("Synonyms"),
        _("A search for one word of a group finds the others too."),
        forms.SynonymsForm,
        lambda sites: Synonyms.objects.order_by("-pk"),
    ),
    "pins": Kind(
        _("Pins"),
        _("A pinned page comes first for its query, even if it lacks the words."),
        forms.PinForm,
        lambda sites: Pin.objects.filter(site__in=sites).order_by("-pk"),
    ),
    "hidden-pages": Kind(
        _("Hidden pages"),
        _("No search finds a hidden page. It stays stored, and its saved copy can still be opened."),
        forms.HiddenPageForm,
        lambda sites: HiddenPage.objects.filter(site__in=sites).order_by("-pk"),
        hiding.show_again,
    ),
    "weights": Kind(
        _("Weights"),
        _("The pages of a site that weighs more come earlier among the results."),
        forms.SiteWeightForm,
        lambda sites: SiteWeight.objects.filter(site__in=sites).select_related("site").order_by("-pk"),
    ),
    "collections": Kind(
        _("Collections"),
        _("Each collection of sites is a tab above the results."),
        forms.CollectionForm,
        _collections,
    ),
}
