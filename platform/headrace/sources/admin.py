from django.contrib import admin

from headrace.sources.models import Source
from headrace.spaces.admin import ReadOnlyAdmin


@admin.register(Source)
class SourceAdmin(ReadOnlyAdmin):
    list_display = ["name", "space", "kind", "host", "port", "database", "user", "max_connections"]
    list_filter = ["kind", "space", "may_reach_stores"]
    search_fields = ["name", "host", "database"]
