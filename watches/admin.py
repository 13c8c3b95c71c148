"""Reviewing and deleting watches. Their channels stay secret here too."""

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from crawls.admin import ReviewAdmin
from crawls.models import Site
from watches.models import Watch


@admin.register(Watch)
class WatchAdmin(ReviewAdmin):
    list_display = fields = ("owner", "name", "query", "site", "frequency", "is_paused", "created_at")
    list_select_related = ("owner", "site")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Watch]:
        return Watch.objects.filter(Q(site=None) | Q(site__in=Site.objects.visible_to(request.user)))
