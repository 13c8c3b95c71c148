"""Django's admin for users and groups, with permissions that are named in the reader's language."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.admin import GroupAdmin, UserAdmin
from django.contrib.auth.models import Group, Permission, User
from django.contrib.contenttypes.models import ContentType
from django.db.models import Q
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

_ACTIONS = {
    "add": _("Can add: %s"),
    "change": _("Can change: %s"),
    "delete": _("Can delete: %s"),
    "view": _("Can view: %s"),
}
# Django's own Chinese lacks these.
SAID_BY_DJANGO = (
    _("After you’ve created a user, you’ll be able to edit more user options."),
    _("Model name"),
    _("Add link"),
    _("Change or view list link"),
)


def _name_of(permission: Permission) -> str:
    action = _ACTIONS.get(permission.codename.partition("_")[0])
    return str(action) % permission.content_type.name if action else permission.name


class WithNamedPermissions(admin.ModelAdmin):  # type: ignore[type-arg]
    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        # Django's two lists with arrows have no Chinese.
        kwargs["widget"] = forms.CheckboxSelectMultiple
        if db_field.related_model is not Permission:
            return super().formfield_for_manytomany(db_field, request, **kwargs)
        # Nothing asks for the permissions of the other tables. One that is held stays, or saving would remove it.
        types = ContentType.objects.get_for_models(*self.admin_site._registry).values()
        listed = Permission.objects.filter(Q(content_type__in=types) | Q(group__isnull=False) | Q(user__isnull=False))
        field: Any = super().formfield_for_manytomany(db_field, request, **kwargs | {"queryset": listed.distinct()})
        field.label_from_instance = _name_of
        return field


admin.site.unregister([User, Group])


@admin.register(User)
class PeopleAdmin(WithNamedPermissions, UserAdmin):  # type: ignore[type-arg]
    pass


@admin.register(Group)
class GroupsAdmin(WithNamedPermissions, GroupAdmin):  # type: ignore[misc]
    pass
