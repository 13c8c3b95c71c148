"""The portal's look."""

import re
from collections.abc import Callable
from typing import Any
from uuid import uuid4

from django import forms
from django.conf import settings
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from crawls.options import checks
from crawls.options.fields import LinesField
from crawls.web import urls
from search.models import Portal

USUAL_COLOUR = "#0f766e"
MOST_LOGO_BYTES = 1_000_000
MOST_LINES = 12

_LOGO_TYPES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8",
    "image/webp": rb"RIFF....WEBP",
    "image/svg+xml": rb"(?:\xef\xbb\xbf)?\s*<.{0,2000}?(?<=<)svg\b",
}
_LINK = re.compile(
    r"(?:(?P<text>.*?)[\s|｜,，:：]*)??(?P<url>(?:https?://|mailto:|tel:|www\.)\S+)\s*\|?\s*(?P<after>.*)", re.I
)


def _lines(label: Any, help_text: Any, check: Callable[[str], Any] = str) -> LinesField:
    field = LinesField(check)
    field.label, field.help_text, field.required = label, help_text, False
    return field


class PortalForm(forms.ModelForm):  # type: ignore[type-arg]
    instance: Portal

    new_logo = forms.FileField(label=_("Logo"), required=False, help_text=_("PNG, JPEG, GIF, WebP or SVG, up to 1 MB."))
    remove_logo = forms.BooleanField(label=_("Remove the logo"), required=False)
    colour = forms.RegexField(r"^#[0-9a-fA-F]{6}$", label=_("Colour"), widget=forms.TextInput({"type": "color"}))
    language = forms.ChoiceField(
        label=_("Default language"), required=False, choices=[("", _("The visitor's browser's")), *settings.LANGUAGES]
    )
    footer_links = _lines(_("Footer links"), _("One a line, as: Contact https://example.com/contact"))
    suggested_searches = _lines(_("Suggested searches"), _("One a line."))
    origins = _lines(
        _("Search box origins"),
        _("The addresses, such as https://example.com, whose pages may search every public site."),
        checks.origin,
    )

    class Meta:
        model = Portal
        fields = [
            *("name", "new_logo", "remove_logo", "colour", "language"),
            *("suggested_searches", "footer_links", "origins", "keeps_log"),
        ]
        labels = {"keeps_log": _("Keep a log of queries, with no address or user in it")}
        help_texts = {"name": _("Once it has a name, visitors see no trace of crawling and no link to sign in.")}

    def __init__(self, portal: Portal, data: Any = None, files: Any = None) -> None:
        super().__init__(data, files, instance=portal)
        self.initial["colour"] = portal.colour or USUAL_COLOUR
        self.initial["footer_links"] = [f"{each['text']} {each['url']}" for each in portal.footer_links]
        if not portal.logo_type:
            del self.fields["remove_logo"]

    def clean_colour(self) -> str:
        """The usual one has a twin for dark screens, which a saved colour would replace."""
        colour: str = self.cleaned_data["colour"].lower()
        return "" if colour == USUAL_COLOUR else colour

    def clean_new_logo(self) -> tuple[bytes, str] | None:
        file = self.cleaned_data["new_logo"]
        if file is None:
            return None
        content = file.read(MOST_LOGO_BYTES + 1)
        if len(content) > MOST_LOGO_BYTES:
            raise forms.ValidationError(gettext("The logo is larger than 1 MB."))
        for media_type, start in _LOGO_TYPES.items():
            if re.match(start, content, re.S):
                return content, media_type
        raise forms.ValidationError(gettext("This is no PNG, JPEG, GIF, WebP or SVG picture."))

    def clean_suggested_searches(self) -> list[str]:
        return self._few_lines("suggested_searches")

    def clean_origins(self) -> list[str]:
        return list(self.cleaned_data["origins"] or ())

    def clean_footer_links(self) -> list[dict[str, str]]:
        return [_link(line) for line in self._few_lines("footer_links")]

    def _few_lines(self, name: str) -> list[str]:
        lines = list(self.cleaned_data[name] or ())
        if len(lines) > MOST_LINES or any(len(line) > 500 for line in lines):
            raise forms.ValidationError(gettext("Give at most %d lines, of up to 500 characters.") % MOST_LINES)
        return lines

    def save(self, commit: bool = True) -> Portal:
        portal = self.instance
        if self.cleaned_data["new_logo"] or self.cleaned_data.get("remove_logo"):
            portal.logo, portal.logo_type = self.cleaned_data["new_logo"] or (b"", "")
        portal.edition = uuid4()
        portal.save()
        return portal


def _link(line: str) -> dict[str, str]:
    match = _LINK.fullmatch(line)
    url = match["url"] if match else ""
    if url.lower().startswith("www."):
        url = f"https://{url}"
    if not match or not (url.lower().startswith(("mailto:", "tel:")) or urls.resolve(url, url, "utf-8")):
        raise forms.ValidationError(gettext("“%s” has no address that starts with https://, mailto: or tel:.") % line)
    return {"text": match["text"] or match["after"] or url, "url": url}
