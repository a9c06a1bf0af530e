from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from headrace.core.errors import Refused
from headrace.core.specs import parse
from headrace.denylist import services
from headrace.denylist.models import DenyRule
from headrace.spaces.language import say


class DenyRuleForm(forms.ModelForm):  # type: ignore[type-arg]
    def clean(self) -> dict[str, Any]:
        if not self.errors:
            try:
                changes = parse(services.DenyRuleChanges, self.cleaned_data)
                services.set_rule(self.instance, changes)
                return changes.model_dump(exclude_unset=True)
            except Refused as refusal:
                for problem in refusal.problems:
                    self.add_error(problem.path, say(problem.message))
        return self.cleaned_data


@admin.register(DenyRule)
class DenyRuleAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    form = DenyRuleForm
    actions = None  # deleting several at once would take built-in rules along
    list_display = ["__str__", "covers", "enabled"]
    readonly_fields = ["covers"]
    search_fields = ["network", "note"]

    @admin.display(description=_("covers"))
    def covers(self, rule: DenyRule) -> str:
        return rule.covers

    def get_fields(self, request: HttpRequest, obj: DenyRule | None = None) -> list[Any]:
        if obj and obj.builtin:
            return ["covers", "enabled"]
        return ["network", "port", "note", "enabled"]

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_superuser

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.is_superuser

    def has_view_permission(self, request: HttpRequest, obj: DenyRule | None = None) -> bool:
        return request.user.is_superuser

    def has_change_permission(self, request: HttpRequest, obj: DenyRule | None = None) -> bool:
        return request.user.is_superuser

    def has_delete_permission(self, request: HttpRequest, obj: DenyRule | None = None) -> bool:
        return request.user.is_superuser and not (obj and obj.builtin)
