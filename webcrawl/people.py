"""Adding a colleague in one step. Everything else about users is in the admin."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import Group, Permission, User
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from crawls.views.access import PER_PAGE
from webcrawl import accounts

_CRAWLING = {"codename": "add_crawl", "content_type__app_label": "crawls"}
# The groups that are made at the first start. A role stands for each.
_SEARCHERS, _CRAWLERS = "Searchers", "Crawlers"


class InvitationForm(forms.ModelForm):  # type: ignore[type-arg]
    role = forms.ChoiceField(
        label=_("What they may do"),
        choices=[("search", _("Search, and watch for changes")), ("crawl", _("Also add, edit and crawl sites"))],
        initial="search",
        widget=forms.RadioSelect,
    )

    class Meta:
        model = User
        fields = ["username", "role", "groups"]
        widgets = {"groups": forms.CheckboxSelectMultiple}
        labels = {"groups": _("Groups")}
        help_texts = {
            "username": _("With no spaces. An email address will do."),
            "groups": _("For the sites that only some groups may search."),
        }

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        others = Group.objects.exclude(name__in=[_SEARCHERS, _CRAWLERS]).order_by("name")
        self.fields["groups"].queryset = others  # type: ignore[attr-defined]
        if not others.exists():
            del self.fields["groups"]

    def clean_username(self) -> str:
        name: str = self.cleaned_data["username"]
        if User.objects.filter(username__iexact=name).exists():
            raise forms.ValidationError(
                gettext("Someone has this name already. The list below makes a new link for them.")
            )
        return name

    @transaction.atomic
    def save(self, commit: bool = True) -> User:
        self.instance.set_unusable_password()
        self.instance.email = self.instance.username if "@" in self.instance.username else ""
        user: User = super().save()
        may_crawl = self.cleaned_data["role"] == "crawl"
        user.groups.add(*Group.objects.filter(name__in=[_SEARCHERS, *[_CRAWLERS] * may_crawl]))
        # An admin may have renamed that group, or taken its permission away.
        if may_crawl and not User.objects.get(pk=user.pk).has_perm("crawls.add_crawl"):
            user.user_permissions.add(Permission.objects.get(**_CRAWLING))
        return user


@login_required
def people(request: HttpRequest) -> HttpResponse:
    if not request.user.is_superuser:
        raise PermissionDenied(gettext("Only a superuser can add people."))
    invited = None
    again_for = request.POST.get("link-for", "")[:18]
    form = InvitationForm(request.POST if request.method == "POST" and not again_for else None)
    if again_for.isdecimal():
        invited = get_object_or_404(User, pk=again_for, is_active=True)
        if not invited.has_usable_password():
            # A link covers this random text, so the earlier one ends.
            invited.set_unusable_password()
            invited.save(update_fields=["password"])
    elif form.is_valid():
        invited, form = form.save(), InvitationForm(None)
    held = Permission.objects.filter(Q(group__user=OuterRef("pk")) | Q(user=OuterRef("pk")), **_CRAWLING)
    users = User.objects.filter(is_active=True).annotate(may_crawl=Exists(held)).order_by("-pk")
    origin = settings.WEBCRAWL_URL or f"{request.scheme}://{request.get_host()}"
    context = {
        "form": form,
        "invited": invited,
        "link": invited and f"{origin}{accounts.path_for(invited)}?invited",
        "page": Paginator(users, PER_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "registration/people.html", context)
