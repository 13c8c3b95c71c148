"""One-time sign-in links, which take the place of a default password, and a user's own page."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_post_parameters

from webcrawl.models import Token

_CAME_BY_LINK = "came_by_link"


def first_admin() -> User:
    """The oldest active superuser, made if there is none."""
    if admin := User.objects.filter(is_superuser=True, is_active=True).order_by("pk").first():
        return admin
    name = "admin"
    while User.objects.filter(username=name).exists():
        name += "_"
    return User.objects.create_superuser(name)


def remember_address(address: str) -> None:
    (settings.WEBCRAWL_DATA_DIR / "address").write_text(address)


def address() -> str:
    """Where the product is served, as far as is known."""
    if settings.WEBCRAWL_URL:
        return settings.WEBCRAWL_URL
    saved = settings.WEBCRAWL_DATA_DIR / "address"
    return saved.read_text() if saved.exists() else "http://127.0.0.1:8000"


def link_for(user: User) -> str:
    return address() + path_for(user)


def path_for(user: User) -> str:
    # The token covers the time of the last sign-in, so using it ends it.
    return reverse("login-link", args=[user.pk, default_token_generator.make_token(user)])


def use_link(request: HttpRequest, pk: int, token: str) -> HttpResponse:
    user = User.objects.filter(pk=pk, is_active=True).first()
    if user is None or not default_token_generator.check_token(user, token):
        return render(request, "registration/used_link.html", status=403)
    if "invited" in request.GET and request.method != "POST":
        # A chat's preview or a mail scanner opens the link first, and must not use it up.
        return render(request, "registration/invitation.html", {"invited": user})
    login(request, user)
    request.session[_CAME_BY_LINK] = True
    return redirect("password")


@sensitive_post_parameters()
@login_required
def password(request: HttpRequest) -> HttpResponse:
    assert isinstance(request.user, User)
    form_class = SetPasswordForm if request.session.get(_CAME_BY_LINK) else PasswordChangeForm
    form = form_class(request.user, request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return render(request, "registration/password.html", {"form": form})
    update_session_auth_hash(request, form.save())
    request.session.pop(_CAME_BY_LINK, None)
    messages.success(request, _("Your password is set."))
    return redirect("search")


@login_required
def account(request: HttpRequest) -> HttpResponse:
    assert isinstance(request.user, User)
    secret = ""
    revoked_id = request.POST.get("revoke", "")
    if revoked_id.isdecimal():
        # More digits would not fit the database's integers.
        Token.objects.filter(user=request.user, pk=revoked_id[:18]).delete()
    elif request.method == "POST":
        name = request.POST.get("name", "").strip() or "token"
        secret = Token.issue(request.user, name)
    return render(request, "registration/account.html", {"secret": secret})
