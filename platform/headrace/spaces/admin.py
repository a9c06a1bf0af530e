"""Django admin for people and spaces. Changes go through the same services as the REST API."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.db.models import Model
from django.http import HttpRequest

from headrace.core.errors import Refused
from headrace.core.specs import parse
from headrace.spaces import members, services
from headrace.spaces.language import say
from headrace.spaces.models import Grant, Membership, Role, Space, Token, User

admin.site.register(User, UserAdmin)


class ReadOnlyAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """For objects that are changed on their own pages, where the rules are checked."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False


class SpaceForm(forms.ModelForm):  # type: ignore[type-arg]
    def clean(self) -> dict[str, Any]:
        if not self.errors:
            try:
                parse(services.SpaceSpec, {"key": self.instance.key} | self.cleaned_data)
            except Refused as refusal:
                for problem in refusal.problems:
                    self.add_error(problem.path, say(problem.message))
        return self.cleaned_data


@admin.register(Space)
class SpaceAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    form = SpaceForm
    fields = ["key", "name", "time_zone", "keep_runs_days", "keep_logs_days"]
    list_display = ["name", "key", "time_zone", "created_at"]
    search_fields = ["name", "key"]

    def get_readonly_fields(self, request: HttpRequest, obj: Space | None = None) -> list[str]:
        return ["key"] if obj else []

    def has_delete_permission(self, request: HttpRequest, obj: Space | None = None) -> bool:
        return False  # it would leave the space's tables behind in the warehouse

    def save_model(self, request: HttpRequest, obj: Space, form: Any, change: bool) -> None:
        if change:
            obj.save()
        else:
            assert isinstance(request.user, User)
            obj.pk = services.create_space(request.user, services.SpaceSpec(**form.cleaned_data)).pk


@admin.register(Membership)
class MembershipAdmin(ReadOnlyAdmin):
    """Adding is allowed, so that a space whose owners have all left can be given a new one."""

    list_display = ["user", "space", "role", "created_at"]
    list_filter = ["space", "role"]
    search_fields = ["user__username"]
    autocomplete_fields = ["space", "user"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return admin.ModelAdmin.has_add_permission(self, request)

    def save_model(self, request: HttpRequest, obj: Membership, form: Any, change: bool) -> None:
        obj.save()
        members.grant(obj.space, obj.user, Role(obj.role))


@admin.register(Token)
class TokenAdmin(ReadOnlyAdmin):
    list_display = ["name", "user", "space", "created_at", "last_used_at"]
    search_fields = ["name", "user__username"]

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return admin.ModelAdmin.has_delete_permission(self, request, obj)


@admin.register(Grant)
class GrantAdmin(ReadOnlyAdmin):
    list_display = ["user", "resource__space", "resource", "right", "granted_by", "created_at"]
    list_filter = ["resource__space", "resource__kind"]
    list_select_related = ["user", "resource__space", "granted_by"]
    search_fields = ["user__username", "resource__name"]
