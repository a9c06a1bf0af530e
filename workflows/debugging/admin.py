from django.contrib import admin

from headrace.spaces.admin import ReadOnlyAdmin
from workflows.debugging.models import Step


@admin.register(Step)
class StepAdmin(ReadOnlyAdmin):
    list_display = ["run", "flow", "flow__space", "run__state", "run__started_by"]
    list_filter = ["flow__space"]
    list_select_related = ["flow__space", "run__job", "run__started_by"]
    search_fields = ["flow__name", "job__name"]
