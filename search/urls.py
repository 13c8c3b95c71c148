from django.urls import path

from search import views

urlpatterns = [
    path("", views.home, name="search"),
    path("api/search", views.api),
    path("suggest", views.suggest, name="suggest"),
    path("opensearch.xml", views.opensearch, name="opensearch"),
    path("pages/<int:pk>/", views.saved, name="saved"),
]
