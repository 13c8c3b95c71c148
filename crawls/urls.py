from django.urls import path

from crawls import views

urlpatterns = [
    path("sites/", views.site_list, name="sites"),
    path("sites/<int:pk>/", views.crawl_list, name="site"),
    path("sites/<int:pk>/options/", views.new_crawl, name="site-options"),
    path("crawls/", views.crawl_list, name="crawls"),
    path("crawls/new/", views.new_crawl, name="new-crawl"),
    path("crawls/<int:pk>/", views.crawl_page, name="crawl"),
    path("crawls/<int:pk>/visits/", views.visits, name="visits"),
    path("crawls/<int:pk>/<slug:action>/", views.steer, name="steer"),
]
