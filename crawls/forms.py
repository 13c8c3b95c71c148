"""The forms that check a new crawl, for the browser and the command line alike."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from django import forms
from django.contrib.auth.models import Group
from django.utils.translation import gettext_lazy as _

from crawls import sites, url_lists, vault
from crawls.models import Site
from crawls.options import DEFAULTS, SPECS, Options


class OptionsForm(forms.Form):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, spec in SPECS.items():
            self.fields[name] = field = copy.deepcopy(spec.field)
            default = getattr(DEFAULTS, name)
            if isinstance(field, forms.IntegerField) and default is not None:
                field.widget.attrs["placeholder"] = f"{default:g}"
            if spec.secret:
                field.widget.attrs["autocomplete"] = "off"

    @property
    def problem(self) -> str:
        return " ".join(f"{name}: {errors[0]}".removeprefix("rules: ") for name, errors in self.errors.items())

    def options(self) -> Options:
        """What was left blank has its default."""
        given = (name for name in SPECS if str(self.data.get(name, "")).strip())
        return Options(**{name: self.cleaned_data[name] for name in given})


class CrawlForm(OptionsForm):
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

    def __init__(self, data: Any, user: Any, site: Site | None = None) -> None:
        """With a `site`, the form starts from what it has saved, but never shows its secrets."""
        initial: dict[str, Any] = {"depth": DEFAULTS.depth}
        if site:
            initial |= site.saved_options | {"access": site.access, "groups": list(site.groups.all())}
            initial |= {"url": site.start_urls[0], "urls": "\n".join(site.start_urls[1:])}
            if initial["depth"] is None:
                initial["depth"] = "all"
        super().__init__(data, initial=initial)
        self.user = user
        self.start_urls: list[str] = []
        self.skipped: list[str] = []
        self.existing: Site | None = None
        unchanged = ("", _("Signed-in users (or as before)"))
        self.fields["access"].widget.choices = [*([] if site else [unchanged]), *Site.Access.choices]
        if not (site and site.secrets):
            del self.fields["forget_secrets"]

    def clean(self) -> None:
        data = self.cleaned_data
        if data.get("login_field") and not self.data.get("login_url"):
            self.add_error("login_url", _("Give the address of the sign-in page too."))
        typed, pasted = url_lists.parse(data.get("url", "")), url_lists.parse(data.get("urls", ""))
        self.start_urls, self.skipped = list(dict.fromkeys(typed.urls + pasted.urls)), pasted.problems
        if typed.problems or not self.start_urls:
            self.add_error("url", typed.problems or pasted.problems[:5] or _("Enter the address of a site."))
        elif len(self.start_urls) > url_lists.MAX_URLS:
            self.add_error("urls", _("Give at most %(limit)d.") % {"limit": url_lists.MAX_URLS})
        self.existing = Site.objects.filter(key=sites.key_of(self.start_urls)).first()
        if self.existing and not Site.objects.visible_to(self.user).contains(self.existing):
            self.add_error("url", _("You may not crawl this address. Ask an admin."))
        if data.get("access") == Site.Access.GROUPS:
            chosen = data.get("groups")
            if not chosen:
                self.add_error("groups", _("Choose at least one group."))
            elif not self.user.is_superuser and not chosen.filter(user=self.user).exists():
                self.add_error("groups", _("Choose a group that you are in, or you could not see the site."))

    def draft(self) -> tuple[Site, Options]:
        """The site as it would be saved."""
        options = self._all_options()
        permitted = self.existing.private_servers if self.existing else []
        if self.user.is_superuser:
            permitted = sites.private_servers(self.start_urls, options)
        return Site(start_urls=self.start_urls, private_servers=permitted), options

    def save(self) -> Site:
        data = self.cleaned_data
        site = sites.save(self.start_urls, self._all_options(), self.user.is_superuser, data["access"])
        if data["access"]:
            site.groups.set(data["groups"])
        return site

    def _all_options(self) -> Options:
        data, options = self.cleaned_data, self.options()
        # Saved credentials are kept, unless someone could send them to a proxy or a form of their own choice.
        diverted = options.proxy or (
            self.existing and options.login_url != self.existing.saved_options.get("login_url", "")
        )
        if self.existing and not data.get("forget_secrets") and (self.user.is_superuser or not diverted):
            try:
                kept = vault.unseal(self.existing.secrets) or {}
            except vault.WrongKey:
                kept = {}
            options = Options.load(kept | options.chosen() | options.chosen(secret=True))
        if self.existing and "rules" not in self.data:
            options = replace(options, rules=tuple(self.existing.saved_options.get("rules", ())))
        return options

    def sections(self) -> Iterator[tuple[Any, list[forms.BoundField]]]:
        """The fields under "More options"."""
        yield _("Site"), [self[name] for name in ("urls", "access", "groups", "forget_secrets") if name in self.fields]
        for group, names in groupby(SPECS, lambda name: SPECS[name].group):
            if group:
                yield group, [self[name] for name in names]

    @property
    def has_hidden_errors(self) -> bool:
        return bool(self.errors.keys() - {"url", "depth"})
