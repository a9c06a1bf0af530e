from django.contrib import admin

from headrace.spaces.admin import ReadOnlyAdmin
from scheduling.models import Dependency, Schedule


@admin.register(Schedule)
class ScheduleAdmin(ReadOnlyAdmin):
    list_display = ["job", "job__space", "job__status", "due_at"]
    list_filter = ["job__status", "job__space"]
    list_select_related = ["job__space"]
    ordering = ["job__name"]
    search_fields = ["job__name"]


@admin.register(Dependency)
class DependencyAdmin(ReadOnlyAdmin):
    list_display = ["job", "upstream", "rule", "job__space"]
    list_filter = ["rule", "job__space"]
    list_select_related = ["job__space", "upstream"]
    ordering = ["job__name"]
    search_fields = ["job__name", "upstream__name"]
