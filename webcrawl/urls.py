from django.contrib import admin
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path
from django.views.generic import RedirectView

from webcrawl import accounts, health

admin.site.site_header = admin.site.site_title = "Webcrawl"

urlpatterns = [
    path("", include("search.urls")),
    path("", include("crawls.urls")),
    path("login/", LoginView.as_view(), name="login"),
    path("login/<int:pk>/<token>/", accounts.use_link, name="login-link"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("password/", accounts.password, name="password"),
    path("healthz", health.healthz),
    path("status/", health.status, name="status"),
    path("favicon.ico", RedirectView.as_view(url="/static/webcrawl/icon.svg")),
    path("admin/", admin.site.urls),
]
