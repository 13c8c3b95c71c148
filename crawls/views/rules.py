"""The rule editor, and a site as a file."""

from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from crawls.models import Record, Site, vault
from crawls.options import rule_checks
from crawls.sites import edits, rule_forms, saving, site_file
from crawls.sites.edits import Edit
from crawls.sites.preview import Probe
from crawls.views.access import for_crawlers, site_or_404
from crawls.views.crawls import start_and_watch
from crawls.web import urls
from crawls.wording import labels


@for_crawlers
def editor(request: HttpRequest, pk: int) -> HttpResponse:
    site = site_or_404(request, pk)
    rules = rule_forms.from_post(request.POST) if request.POST else site.saved_options.get("rules") or [{}]
    action, _dash, place = request.POST.get("action", "").partition("-")
    number = int(place) if place.isdecimal() and len(place) < 4 else 0
    context: dict[str, Any] = {"site": site, "url": request.POST.get("url") or urls.readable(site.start_urls[0])}
    if action == "add":
        rules.append({})
    elif action == "remove":
        del rules[number : number + 1]
    elif action == "up" and 0 < number < len(rules):
        rules.insert(number - 1, rules.pop(number))
    elif action in ("try", "save", "crawl"):
        try:
            checked = rule_checks.check(rules)
            if action == "try":
                url = urls.start_url(context["url"])
                if urls.is_local(url) and not edits.is_trusted(request.user):
                    raise ValueError(_("Only a superuser can try rules on this machine's own files."))
                context |= _tried(site, checked, url)
            else:
                saving.apply(site, Edit(options={"rules": checked}), request.user)
                if action == "crawl":
                    return start_and_watch(request, site)
                messages.success(request, _("The rules are saved. They apply from the next crawl."))
                return redirect("rules", pk)
        except (ValueError, vault.WrongKey) as error:
            context["problem"] = str(error)
    return render(request, "crawls/sites/rules.html", context | {"rules": rule_forms.to_forms(rules)})


def _tried(site: Site, rules: tuple[dict[str, Any], ...], url: str) -> dict[str, Any]:
    with Probe(site, replace(site.options(), rules=rules)) as probe:
        trial = probe.try_url(url)
        records = probe.completed(trial.reading.records or [])
    number = trial.reading.rule
    names = [] if number is None else [field["name"] for field in rules[number].get("fields", ())]
    followed = [link for link in trial.inside if link.via and not link.outcome]
    return {
        "trial": trial,
        "outcome": labels.OUTCOMES[trial.reading.outcome],
        "own_rule": None if number is None else number + 1,
        "links": [[link.url for link in followed if link.via and link.via.rule == n] for n in range(len(rules))],
        "names": names,
        "records": [Record(values=each.values, problems=each.problems).cells(names) for each in records],
    }


@for_crawlers
def download(request: HttpRequest, pk: int) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="site-{pk}.toml"'}
    return HttpResponse(site_file.dump(site_or_404(request, pk)), "application/toml; charset=utf-8", headers=headers)
