from django.contrib import admin

from headrace.spaces.admin import ReadOnlyAdmin
from workflows.dependencies.models import Dependency


@admin.register(Dependency)
class DependencyAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "space", "rule", "submitted"]
    list_filter = ["submitted", "rule", "space"]
    list_select_related = ["space", "job", "flow", "upstream_job", "upstream_flow"]
    search_fields = ["job__name", "flow__name", "upstream_job__name", "upstream_flow__name"]
