from django.urls import path

from search import downloading, portal, views
from search.staff import views as staff

urlpatterns = [
    path("", views.home, name="search"),
    path("pages/", views.export_pages, name="export-pages"),
    path("suggest", views.suggest, name="suggest"),
    path("opensearch.xml", views.opensearch, name="opensearch"),
    path("pages/<int:pk>/", views.saved, name="saved"),
    path("pages/<int:pk>/file", downloading.file, name="file"),
    path("versions/<int:pk>/", views.version, name="version"),
    path("explain/", views.why_missing, name="explain"),
    path("opened", views.opened, name="opened"),
    path("portal/logo", portal.logo, name="logo"),
    path("portal/style.css", portal.stylesheet, name="portal-style"),
    path("portal/", staff.look, name="portal"),
    path("portal/queries/", staff.queries, name="queries"),
    path("portal/box/", staff.box, name="box"),
    path("portal/<slug:kind>/", staff.rows, name="curated"),
    path("portal/<slug:kind>/<int:pk>/", staff.rows, name="curated"),
]
