"""A form for each kind of thing that staff tune. Each keeps to the sites that its user may search."""

from typing import Any

from django import forms
from django.db import transaction
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from crawls.models import Site, SiteQuerySet
from crawls.web import file_types
from crawls.web.markup import decoding
from crawls.wording.reasons import worded
from search import explaining
from search.models import Collection, HiddenPage, Pin, Portal, SiteWeight, Synonyms
from search.query import syntax
from search.staff import hiding, synonym_lists

MOST_GROUPS = 10_000
MOST_PINS_OF_A_QUERY = 10
_MOST_LIST_BYTES = 2_000_000
WEIGHTS = {0.25: _("Much less"), 0.6: _("Less"), 1.0: _("As usual"), 1.6: _("More"), 4.0: _("Much more")}


class CuratingForm(forms.ModelForm):  # type: ignore[type-arg]
    def __init__(self, sites: SiteQuerySet, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.sites = sites
        self.prepare()

    def prepare(self) -> None:
        """Fit the fields to the sites and to the instance."""


class _WordsField(forms.CharField):
    """One line on a screen, and a list in the API."""

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        try:
            return synonym_lists.checked(value if isinstance(value, list) else synonym_lists.words_in(value or ""))
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None


class SynonymsForm(CuratingForm):
    words = _WordsField(
        label=_("Words that mean the same"), help_text=_("With commas between them, as: 校车, 班车, shuttle")
    )

    class Meta:
        model = Synonyms
        fields = ["words"]

    def clean(self) -> None:
        if not self.instance.pk and Synonyms.objects.count() >= MOST_GROUPS:
            raise forms.ValidationError(gettext("There can be %s groups of synonyms.") % f"{MOST_GROUPS:,}")

    def save(self, commit: bool = True) -> Any:
        """A group that is there already is not added again."""
        same = (each for each in Synonyms.objects.all() if set(each.words) == set(self.instance.words))
        return (not self.instance.pk and next(same, None)) or super().save()


class SynonymListForm(forms.Form):
    pasted = forms.CharField(label=_("Paste a list"), required=False, widget=forms.Textarea({"rows": 4}))
    file = forms.FileField(
        label=_("Or upload one"), required=False, help_text=_("A text or CSV file, with a group on each line.")
    )

    def clean_file(self) -> str:
        file = self.cleaned_data["file"]
        content = file.read(_MOST_LIST_BYTES + 1) if file else b""
        if len(content) > _MOST_LIST_BYTES:
            raise forms.ValidationError(gettext("The list is larger than 2 MB."))
        text = decoding.decode("text/plain", content)[1]
        if file_types.signed_start(content) is not None or file_types.is_binary(text):
            raise forms.ValidationError(gettext("This is no text file. Save the list as CSV."))
        return text

    def clean(self) -> None:
        lists = [synonym_lists.parse(self.cleaned_data.get(name, "")) for name in ("pasted", "file")]
        self.problems = [problem for each in lists for problem in each.problems]
        groups = {frozenset(words): words for each in lists for words in each.groups}
        if not groups and not self.errors:
            raise forms.ValidationError(self.problems[:5] or gettext("Paste a list, or choose a file."))
        known = set(map(frozenset, Synonyms.objects.values_list("words", flat=True)))
        self.new_groups = [words for as_set, words in groups.items() if as_set not in known]
        if len(known) + len(self.new_groups) > MOST_GROUPS:
            raise forms.ValidationError(gettext("There can be %s groups of synonyms.") % f"{MOST_GROUPS:,}")

    @transaction.atomic
    def save(self) -> None:
        Synonyms.objects.bulk_create([Synonyms(words=words) for words in self.new_groups], batch_size=200)
        Portal.note_edit()


class _PageForm(CuratingForm):
    url = forms.CharField(
        label=_("The page's address"), max_length=10_000, widget=forms.TextInput({"inputmode": "url"})
    )

    def clean_url(self) -> str:
        if self.instance.pk and self.cleaned_data["url"] == self.instance.url:
            return str(self.instance.url)
        try:
            found = explaining.explain(self.cleaned_data["url"], self.sites)
        except ValueError as error:
            raise forms.ValidationError(worded(str(error))) from None
        if found.page is None:
            raise forms.ValidationError(gettext("No stored page has this address. %s") % worded(found.message))
        self.instance.site_id, self.instance.page_key = found.page.site_id, found.page.key
        return found.page.url


class PinForm(_PageForm):
    class Meta:
        model = Pin
        fields = ["query", "url"]
        labels = {"query": _("Query")}

    def clean(self) -> None:
        if self.errors:
            return
        typed = self.cleaned_data["query"]
        if not syntax.parse(typed).wanted:
            raise forms.ValidationError({"query": gettext("Give a word to look for.")})
        if HiddenPage.objects.filter(site=self.instance.site_id, page_key=self.instance.page_key).exists():
            raise forms.ValidationError({"url": gettext("This page is hidden. Show it again first.")})
        plain_form = syntax.plain_form(typed)
        visible = Pin.objects.filter(site__in=self.sites).exclude(pk=self.instance.pk)
        others = [each for each in visible if syntax.plain_form(each.query) == plain_form]
        if same := next((each for each in others if each.page_key == self.instance.page_key), None):
            if self.instance.pk:
                raise forms.ValidationError(gettext("This page is pinned for this query already."))
            self.instance.pk = same.pk
            self.instance._state.adding = False
        elif len(others) >= MOST_PINS_OF_A_QUERY:
            raise forms.ValidationError(gettext("A query can have %d pins.") % MOST_PINS_OF_A_QUERY)


class HiddenPageForm(_PageForm):
    class Meta:
        model = HiddenPage
        fields = ["url"]

    @transaction.atomic
    def save(self, commit: bool = True) -> Any:
        """It is hidden in each of the sites that have it."""
        for before in HiddenPage.objects.filter(pk=self.instance.pk).exclude(page_key=self.instance.page_key):
            hiding.show_again(before, self.sites)
        return hiding.hide(self.instance.site_id, self.instance.page_key, self.instance.url, self.sites)


class SiteWeightForm(CuratingForm):
    weight = forms.FloatField(label=_("Weight"), min_value=0.1, max_value=10, initial=1.6, widget=forms.Select)

    class Meta:
        model = SiteWeight
        fields = ["site", "weight"]
        labels = {"site": _("Site")}

    def prepare(self) -> None:
        self.fields["site"].queryset = self.sites.order_by("name")  # type: ignore[attr-defined]
        own = {self.instance.weight: f"{self.instance.weight:g}"} if self.instance.pk else {}
        self.fields["weight"].widget.choices = sorted((own | WEIGHTS).items())

    def clean_site(self) -> Site:
        """A second weight for a site takes the place of the first."""
        site: Site = self.cleaned_data["site"]
        if not self.instance.pk and (earlier := SiteWeight.objects.filter(site=site).first()):
            self.instance = earlier
        return site


class CollectionForm(CuratingForm):
    position = forms.IntegerField(label=_("Place among the tabs"), required=False, min_value=0, max_value=1000)

    class Meta:
        model = Collection
        fields = ["name", "sites", "position"]
        widgets = {"sites": forms.CheckboxSelectMultiple}

    def prepare(self) -> None:
        self.fields["sites"].queryset = self.sites.order_by("name")  # type: ignore[attr-defined]

    def clean_name(self) -> str:
        name = " ".join(self.cleaned_data["name"].split())
        if Collection.objects.filter(name__iexact=name).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError(gettext("A collection has this name already."))
        return name

    def clean_position(self) -> int:
        return int(self.cleaned_data["position"] or 0)

    def clean_sites(self) -> list[Site]:
        """Those that this user may not see stay in it."""
        unseen = self.instance.sites.exclude(pk__in=self.sites) if self.instance.pk else ()
        return [*self.cleaned_data["sites"], *unseen]
