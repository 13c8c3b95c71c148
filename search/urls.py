from django.urls import path

from search import views

urlpatterns = [
    path("", views.home, name="search"),
    path("api/search", views.api),
]
