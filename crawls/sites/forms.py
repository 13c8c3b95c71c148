"""The forms that check a new crawl, for the browser and the command line alike."""

import copy
import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.models import Group
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from crawls.models import Site, vault
from crawls.options import DEFAULTS, SPECS, Options, as_written, defaults_for, schedules
from crawls.sites import audiences, credentials, edits, saving, url_lists
from crawls.sites.audiences import Audience
from crawls.sites.edits import Edit, Refused
from crawls.web import urls as web_urls
from crawls.web.browser import chromium
from crawls.web.reasons import joined

_SCHEDULES = ("schedule", "new_only_schedule")


@dataclass
class Section:
    title: Any
    fields: list[forms.BoundField]

    @property
    def changed(self) -> int:
        """How many of its options the site has saved with another value than the default."""
        return sum(bool(getattr(each.field, "saved_note", "")) for each in self.fields)


class OptionsForm(forms.Form):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, spec in SPECS.items():
            field = copy.deepcopy(spec.field)
            self.fields[name] = field
            default = getattr(DEFAULTS, name)
            if isinstance(field, forms.IntegerField) and default is not None:
                field.widget.attrs["placeholder"] = f"{default:g}"
            if spec.secret:
                field.widget.attrs["autocomplete"] = "off"

    @property
    def problem(self) -> str:
        parts = []
        for name, errors in self.errors.items():
            # A mistake in the rules names its own place.
            parts += ["" if name == "rules" else f"{name}:", str(errors[0])]
        return joined(*parts)

    def options(self) -> Options:
        """What was left blank has its default."""
        filled = (name for name in SPECS if str(self.data.get(name, "")).strip() or name in self.files)
        return Options(**{name: self.cleaned_data[name] for name in filled})

    def given(self) -> dict[str, Any]:
        """Only the options that the data names."""
        options = self.options()
        return {name: getattr(options, name) for name in SPECS if name in self.data}


class CrawlForm(OptionsForm):
    name = forms.CharField(label=_("Name"), help_text=_("Unless given, its address."), required=False)
    url = forms.CharField(
        label=_("Address"),
        required=False,
        widget=forms.TextInput(
            {"placeholder": "example.com", "autofocus": True, "inputmode": "url", "autocapitalize": "off"}
        ),
    )
    urls = forms.CharField(
        label=_("More start URLs"),
        help_text=_("One on each line, or a column pasted from a spreadsheet."),
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 2, "spellcheck": "false"}),
    )
    access = forms.ChoiceField(label=_("Who may search it"), choices=Site.Access.choices, required=False)
    groups = forms.ModelMultipleChoiceField(
        Group.objects.order_by("name"), label=_("Groups"), required=False, widget=forms.CheckboxSelectMultiple
    )
    forget_secrets = forms.BooleanField(label=_("Forget the saved credentials and proxies"), required=False)

    # A hash of each value as it was shown. A form that was opened long ago must not undo what others have saved since.
    opened_with = forms.JSONField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: Any, user: Any, site: Site | None = None, files: Any = None) -> None:
        """With a `site`, the form starts from what it has saved, but never shows its secrets."""
        self._saved_hashes = _hashes(_values_of(site))
        initial: dict[str, Any] = {"depth": DEFAULTS.depth}
        if site:
            first_url, *other_urls = site.start_urls
            initial |= as_written(site.saved_options)
            initial |= {name: schedules.worded(initial[name]) for name in _SCHEDULES if name in initial}
            initial |= {
                "name": site.name,
                "url": first_url,
                "urls": "\n".join(other_urls),
                "access": site.access,
                "groups": list(site.groups.all()) if site.access == Site.Access.GROUPS else [],
                "opened_with": self._saved_hashes,
            }
        else:
            initial |= {"whole_lists": True, "render_when_needed": chromium.is_usable(settings.WEBCRAWL_BROWSER)}
        super().__init__(data, files, initial=initial)
        self.user, self.site = user, site
        self.start_urls: list[str] = []
        self.skipped: list[str] = []
        # The site that saving would change: the one that is edited, else the one that has this address.
        self.existing = site
        self.edit = Edit()
        if site:
            self.fields["name"].help_text = ""
        else:
            self.fields["access"].initial = Site.Access.USERS
        if not (site and site.secrets):
            del self.fields["forget_secrets"]
        if site:
            del self.fields["url"].widget.attrs["autofocus"]
            self._note_what_is_saved(site)

    def _note_what_is_saved(self, site: Site) -> None:
        usual = defaults_for(site.start_urls)
        saved = Options.load(site.saved_options)
        try:
            secrets = vault.unseal(site.secrets) or {}
        except vault.WrongKey:
            secrets = {}
        for name, spec in SPECS.items():
            default = getattr(usual, name)
            if name in secrets:
                note = gettext("Saved, and never shown. Leave it empty to keep it.")
            elif spec.secret or getattr(saved, name) == default:
                continue
            elif isinstance(default, bool) or not default:
                note = gettext("Changed")
            else:
                note = gettext("Changed from %s") % dict(getattr(spec.field, "choices", ())).get(default, default)
            self.fields[name].saved_note = note  # type: ignore[attr-defined]

    def focus_first_error(self) -> None:
        if first := next((each for each in self._in_order() if each.errors), None):
            self.fields["url"].widget.attrs.pop("autofocus", None)
            first.field.widget.attrs["autofocus"] = True

    def _in_order(self) -> list[forms.BoundField]:
        return [self["url"], self["depth"], *(each for section in self.sections() for each in section.fields)]

    @property
    def fields_with_errors(self) -> list[forms.BoundField]:
        return [each for each in self._in_order() if each.errors]

    def clean(self) -> None:
        data = self.cleaned_data
        if data.get("login_field") and not self.data.get("login_url"):
            self.add_error("login_url", _("Give the address of the sign-in page too."))
        typed = url_lists.parse(data.get("url", ""))
        pasted = url_lists.parse(data.get("urls", ""))
        self.start_urls = list(dict.fromkeys(typed.urls + pasted.urls))
        self.skipped = pasted.problems
        if typed.problems or not self.start_urls:
            self.add_error("url", typed.problems or pasted.problems[:5] or _("Enter the address of a site."))
        if self.errors:
            return
        self.existing = self.site or Site.objects.visible_to(self.user).at(self.start_urls).first()
        try:
            self.edit = self._edit()
            edits.plan(self.existing, self.edit, self.user)
        except Refused as refusal:
            self.refuse(refusal)

    def refuse(self, refusal: Refused) -> None:
        self.add_error("url" if refusal.key == "start_urls" else refusal.key, str(refusal))

    def _edit(self) -> Edit:
        """What differs from what the form showed."""
        data = self.cleaned_data
        options = self.options()
        groups = sorted(group.name for group in data["groups"])
        # A browser sends nothing for a box that is not ticked.
        sent = [name for name in SPECS if name in self.data or isinstance(self.fields[name], forms.BooleanField)]
        sent += SPECS.keys() & self.files.keys()
        values = {name: getattr(options, name) for name in sent}
        values |= {"name": data["name"], "start_urls": self.start_urls, "access": data["access"], "groups": groups}
        changed = self._changed_since_opened(values)
        chose_audience = (data["access"] or groups) and ("access" in changed or "groups" in changed)
        return Edit(
            name=changed.get("name"),
            start_urls=changed.get("start_urls"),
            audience=self._audience(groups, set(changed)) if chose_audience else None,
            options={name: value for name, value in changed.items() if name in SPECS},
            forget=credentials.NAMES if data.get("forget_secrets") else (),
            permit=edits.named_urls(self.start_urls, options),
        )

    def _changed_since_opened(self, values: dict[str, Any]) -> dict[str, Any]:
        old_hashes = self.cleaned_data["opened_with"]
        if not isinstance(old_hashes, dict):
            old_hashes = self._saved_hashes
        new_hashes = _hashes(values)
        return {name: value for name, value in values.items() if new_hashes[name] != old_hashes.get(name)}

    def _audience(self, groups: list[str], touched: set[str]) -> Audience:
        access = self.cleaned_data["access"] or (self.existing.access if self.existing else Site.Access.USERS)
        if not self.cleaned_data["opened_with"]:
            # A program sent it, and no form had ticked these groups.
            touched.add("groups")
        try:
            return audiences.chosen(access, groups, touched)
        except ValueError as error:
            raise Refused("groups", str(error)) from None

    def draft(self) -> tuple[Site, Options]:
        """The site as it would be saved."""
        planned = saving.preview(self.existing, self.edit, self.user).settings
        return Site(start_urls=planned.start_urls, private_servers=planned.private_servers), planned.options

    def save(self) -> Site:
        """Raises Refused if the site has changed since the form was checked."""
        return saving.apply(self.existing, self.edit, self.user).site

    def sections(self) -> Iterator[Section]:
        """The fields under "More options"."""
        own = ("name", "urls", "access", "groups", "forget_secrets")
        yield Section(_("Site"), [self[name] for name in own if name in self.fields])
        for group, names in groupby(SPECS, lambda name: SPECS[name].group):
            if group:
                yield Section(group, [self[name] for name in names])

    @property
    def has_hidden_errors(self) -> bool:
        return bool(self.errors.keys() - {"url", "depth"})


def _values_of(site: Site | None) -> dict[str, Any]:
    options = Options.load(site.saved_options if site else {})
    audience = audiences.of(site) if site else audiences.SIGNED_IN
    return {name: getattr(options, name) for name in SPECS} | {
        "name": site.name if site else "",
        "start_urls": site.start_urls if site else [],
        "access": audience.access,
        "groups": sorted(audience.groups),
    }


def _hashes(values: dict[str, Any]) -> dict[str, str]:
    hashes = {}
    for name, value in values.items():
        # A number field gives 20.0 where the default is 20.
        comparable = float(value) if type(value) is int else value
        digest = web_urls.digest(json.dumps(comparable, sort_keys=True))
        hashes[name] = f"{digest:x}"
    return hashes
