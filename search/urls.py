from django.urls import path

from search import downloading, views

urlpatterns = [
    path("", views.home, name="search"),
    path("pages/", views.export_pages, name="export-pages"),
    path("suggest", views.suggest, name="suggest"),
    path("opensearch.xml", views.opensearch, name="opensearch"),
    path("pages/<int:pk>/", views.saved, name="saved"),
    path("pages/<int:pk>/file", downloading.file, name="file"),
    path("versions/<int:pk>/", views.version, name="version"),
    path("explain/", views.why_missing, name="explain"),
]
