"""Uploading a site file. If its site exists already, the user chooses between replacing that and making another."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST
from w3lib.encoding import html_to_unicode

from crawls.models import Site, vault
from crawls.sites import edits, saving, site_file
from crawls.sites.edits import Refused
from crawls.sites.forms import OptionsForm
from crawls.views.access import for_crawlers
from crawls.views.crawls import tell_differences
from crawls.wording.reasons import worded


@for_crawlers
@require_POST
def upload(request: HttpRequest) -> HttpResponse:
    try:
        return _take(request, _text(request))
    except ValueError as error:
        place = f"{error.key.removesuffix('_urls')}: " if isinstance(error, Refused) else ""
        messages.error(request, place + worded(str(error)))
        return redirect("new-crawl")


def _text(request: HttpRequest) -> str:
    file = request.FILES.get("file")
    if file and (file.size or 0) <= site_file.MAX_BYTES:
        return html_to_unicode(None, file.read())[1]
    # The page with the choice sends the file back sealed, because it may hold credentials.
    with suppress(vault.WrongKey):
        sent = vault.unseal(request.POST.get("sealed", ""))
        if isinstance(sent, dict) and "site_file" in sent:
            return str(sent["site_file"])
    raise ValueError(_("Choose a site file of at most 1 MB."))


def _take(request: HttpRequest, text: str) -> HttpResponse:
    file = site_file.parse(text)
    form = OptionsForm(file.values)
    if not form.is_valid():
        raise ValueError(form.problem)
    visible = Site.objects.visible_to(request.user)
    by_identity = visible.filter(uuid=file.uuid).first() if file.uuid else None
    existing = by_identity or visible.at(file.start_urls).first()
    choice = request.POST.get("choice")
    if existing is None or choice == "new":
        saved = saving.apply(None, replace(file.edit(form.given()), may_share_address=True), request.user)
    elif choice == "replace" and request.POST.get("site") == str(existing.pk):
        if file.widens(existing) and "widen" not in request.POST:
            file = file.without_access()
        saved = saving.apply(existing, file.edit(form.given()), request.user)
    else:
        return _offer_choice(request, existing, file, form, text)
    messages.success(request, _("The site is saved."))
    tell_differences(request, saved)
    return redirect(saved.site)


def _offer_choice(
    request: HttpRequest, site: Site, file: site_file.SiteFile, form: OptionsForm, text: str
) -> HttpResponse:
    context: dict[str, Any] = {"site": site, "sealed": vault.seal({"site_file": text})}
    if file.widens(site):
        context["wider"] = file.audience
        file = file.without_access()
    try:
        context["differences"] = edits.plan(site, file.edit(form.given()), request.user).differences
    except Refused as refusal:
        context["problem"] = str(refusal)
    return render(request, "crawls/sites/upload_choice.html", context)
