from django.contrib import admin

from headrace.spaces.admin import ReadOnlyAdmin
from headrace.warehouse.models import Table


@admin.register(Table)
class TableAdmin(ReadOnlyAdmin):
    list_display = ["name", "layer", "space", "display_name", "model_version", "updated_at"]
    list_filter = ["layer", "space"]
    search_fields = ["name", "display_name"]
