from django.urls import path

from watches.views import feeds, watches

urlpatterns = [
    path("watches/", watches.watch_list, name="watches"),
    path("watches/new/", watches.new_watch, name="new-watch"),
    path("watches/<int:pk>/", watches.watch_page, name="watch"),
    path("watches/<int:pk>/edit/", watches.edit_watch, name="edit-watch"),
    path("watches/<int:pk>/<slug:action>/", watches.steer, name="steer-watch"),
    path("watches/reports/<int:pk>/", watches.report_page, name="watch-report"),
    path("sites/<int:pk>/changes.atom", feeds.of_site, name="site-feed"),
    path("feeds/new/", feeds.issue, name="new-feed"),
    path("feeds/<int:pk>/revoke/", feeds.revoke, name="revoke-feed"),
    path("feeds/<slug:key>.atom", feeds.private, name="private-feed"),
]
