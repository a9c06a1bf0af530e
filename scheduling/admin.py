from django.contrib import admin

from headrace.spaces.admin import ReadOnlyAdmin
from scheduling.models import Schedule


@admin.register(Schedule)
class ScheduleAdmin(ReadOnlyAdmin):
    list_display = ["job", "job__space", "job__status", "due_at"]
    list_filter = ["job__status", "job__space"]
    list_select_related = ["job__space"]
    ordering = ["job__name"]
    search_fields = ["job__name"]
