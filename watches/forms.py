"""Making and editing a watch, for the screen and the API alike."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest
from django.utils import timezone, translation
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from crawls.changes import consumers
from crawls.models import Page, Site
from crawls.reports import exports
from search import forms as search_forms
from search.forms import SearchForm
from search.query import syntax
from watches import channels, steering
from watches.channels import Channel
from watches.models import Watch
from watches.news import collecting, rounds

Condition = Watch.Condition

MOST_WATCHES = 2000
FILTER_NAMES = tuple(name for name in search_forms.FILTER_NAMES if name != "site")
# The channels of so many of a user's latest watches are offered again.
_WATCHES_WITH_CHANNELS = 50


def draft(request: HttpRequest, site: Site | None, page: Page | None = None, record_kind: str = "") -> Watch:
    """What a new watch is on. The caller has checked that the user may search the site."""
    assert isinstance(request.user, User)
    watch = Watch(owner=request.user, site=site, record_kind=record_kind)
    watch.language = translation.get_language() or settings.LANGUAGE_CODE
    watch.zone = timezone.get_current_timezone_name()
    watch.origin = request.build_absolute_uri("/").rstrip("/")
    if page:
        watch.site, watch.page_key, watch.page_url = page.site, page.key, page.url
    return watch


def has_record_kind(site: Site, kind: str) -> bool:
    is_declared = any(rule.get("record") == kind for rule in site.saved_options.get("rules", ()))
    return is_declared or site.records.filter(kind=kind).exists()


class WatchForm(forms.ModelForm):  # type: ignore[type-arg]
    """It keeps only the fields that its kind of watch has. The caller gives the instance its `filters`."""

    instance: Watch

    kept = forms.MultipleChoiceField(label=_("Send to"), required=False, widget=forms.CheckboxSelectMultiple)
    notify = forms.CharField(
        label=_("Send to"),
        required=False,
        max_length=channels.MOST_CHANNELS * channels.LONGEST_ADDRESS,
        widget=forms.Textarea({"rows": 2, "autocomplete": "off", "spellcheck": "false"}),
    )
    query = forms.CharField(label=_("Search"), required=False, max_length=syntax.MAX_CHARS)
    field = forms.ChoiceField(label=_("Field"), required=False)
    number = forms.FloatField(label=_("Number"), required=False)
    language = forms.ChoiceField(label=_("Language of the messages"), choices=settings.LANGUAGES)

    class Meta:
        model = Watch
        fields = [
            *("query", "condition", "field", "number", "tells_of_changes", "tells_of_problems"),
            *("kept", "notify", "frequency", "language", "name"),
        ]
        labels = {
            "condition": _("Tell me when"),
            "tells_of_changes": _("Tell me of new and changed articles"),
            "tells_of_problems": _("Tell me when a scheduled crawl fails, finds nothing, or holds changes"),
        }
        help_texts = {"name": _("Unless given, it is called after what it watches.")}

    def __init__(self, watch: Watch, data: Any = None) -> None:
        super().__init__(data, instance=watch)
        self._fit_to_kind(watch)
        self._offer_channels(watch)

    def _fit_to_kind(self, watch: Watch) -> None:
        unused = set()
        if watch.record_kind and watch.site:
            self.fields["query"].label = _("Only records with these words")
            sample = watch.site.records.filter(kind=watch.record_kind).values_list("values", flat=True).first() or {}
            names = dict.fromkeys([*exports.declared_fields(watch.site, watch.record_kind), *sample, watch.field])
            choices = [("", _("Any field")), *((name, name) for name in names if name)]
            self.fields["field"].choices = choices  # type: ignore[attr-defined]
        else:
            unused |= {"condition", "field", "number"}
        if watch.page_url:
            unused.add("query")
        elif watch.site and not watch.record_kind:
            self.fields["query"].help_text = _("Leave it empty to hear of every article.")
        is_of_articles = watch.site and not watch.page_url and not watch.record_kind
        if not is_of_articles or not watch.owner.has_perm("crawls.add_crawl"):
            unused |= {"tells_of_changes", "tells_of_problems"}
        for name in unused:
            del self.fields[name]

    def _offer_channels(self, watch: Watch) -> None:
        latest = list(watch.owner.watches.order_by("-pk")[:_WATCHES_WITH_CHANNELS])
        self._known = {each.id: each for other in [watch, *latest] for each in channels.of(other)}
        notify = self.fields["notify"]
        notify.help_text = _(
            "A DingTalk, Feishu, WeCom, Slack or other webhook's address, or an Apprise URL. One a line."
        )
        notify.help_text = " ".join([str(notify.help_text), gettext("With none, you read the messages here.")])
        if settings.MAIL_SETTINGS:
            notify.help_text = " ".join([gettext("Your email address is enough."), str(notify.help_text)])
        if not self._known:
            del self.fields["kept"]
            self.initial["notify"] = watch.owner.email if settings.MAIL_SETTINGS else ""
            return
        notify.label = _("And to")
        self.fields["kept"].choices = [(each.id, each.label) for each in self._known.values()]  # type: ignore[attr-defined]
        self.initial["kept"] = [each.id for each in channels.of(watch if watch.pk else latest[0])]

    def clean_query(self) -> str:
        typed: str = self.cleaned_data["query"]
        if self.instance.record_kind:
            return typed
        search = SearchForm(self.instance.filters | {"q": typed})
        if not search.is_valid():
            raise forms.ValidationError(search.problem)
        needs_words = typed or self.instance.filters or not self.instance.site
        if needs_words and not syntax.parse(typed).wanted:
            raise forms.ValidationError(gettext("Give a word to look for."))
        return typed

    def clean_notify(self) -> list[Channel]:
        typed = channels.split(self.cleaned_data["notify"])
        if len(typed) + len(self.cleaned_data.get("kept", ())) > channels.MOST_CHANNELS:
            raise forms.ValidationError(gettext("A watch can have %d channels.") % channels.MOST_CHANNELS)
        found = [self._known[channel_id] for channel_id in self.cleaned_data.get("kept", ())]
        for number, address in enumerate(typed, 1):
            try:
                found.append(channels.read(address, self.instance.owner.is_superuser))
            except ValueError as error:
                said = gettext("Address %(number)d: %(problem)s") % {"number": number, "problem": error}
                raise forms.ValidationError(said if len(typed) > 1 else str(error)) from None
        return list({each.id: each for each in found}.values())

    def clean(self) -> None:
        given = self.cleaned_data
        if given.get("condition") in (Condition.BELOW, Condition.ABOVE):
            for name in ("field", "number"):
                if given.get(name, 0) in ("", None):
                    self.add_error(name, gettext("This condition needs a field and a number."))
        if given.get("tells_of_changes") is False and not given.get("tells_of_problems"):
            self.add_error("tells_of_changes", gettext("Choose something to be told of."))
        if not self.instance.pk and self.instance.owner.watches.count() >= MOST_WATCHES:
            self.add_error(None, gettext("You have %d watches, which is the most. Delete one first.") % MOST_WATCHES)

    def save(self, commit: bool = True) -> Watch:
        watch = self.instance
        watch.sealed_channels = channels.seal(self.cleaned_data["notify"]) if self.cleaned_data["notify"] else ""
        watch.problem = ""
        # Before it exists, so that it misses nothing.
        consumers.subscribe(collecting.CONSUMER)
        watch.save()
        if "frequency" in self.changed_data:
            watch.reports.filter(attempts=0, is_test=False).update(due_at=watch.next_message_at())
        if {"query", "site", "field", "condition", "number"} & set(self.changed_data):
            rounds.match_again(watch)
        steering.try_again_now(watch)
        return watch
