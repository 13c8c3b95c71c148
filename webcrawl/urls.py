from django.contrib import admin
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path
from django.views.decorators.csrf import csrf_exempt
from django.views.generic import RedirectView
from django.views.i18n import set_language

from webcrawl import accounts, health, metrics, people
from webcrawl.agents import over_http
from webcrawl.api import curation, routes, watches  # noqa: F401 - importing them adds their endpoints
from webcrawl.api.base import api

admin.site.site_header = admin.site.site_title = "Webcrawl"

urlpatterns = [
    path("", include("search.urls")),
    path("", include("crawls.urls")),
    path("", include("watches.urls")),
    path("login/", LoginView.as_view(), name="login"),
    path("login/<int:pk>/<token>/", accounts.use_link, name="login-link"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("password/", accounts.password, name="password"),
    path("account/", accounts.account, name="account"),
    path("people/", people.people, name="people"),
    path("api/docs", routes.docs, name="api-docs"),
    path("api/", api.urls),
    path("api/<path:rest>", csrf_exempt(routes.unknown)),
    path("mcp", over_http.serve),
    path("mcp/", over_http.serve),
    path("language/", set_language, name="language"),
    path("healthz", health.healthz),
    path("metrics", metrics.metrics),
    path("status/", health.status, name="status"),
    path("favicon.ico", RedirectView.as_view(url="/static/webcrawl/icon.svg")),
    path("admin/", admin.site.urls),
]
