from django.contrib import admin

from headrace.spaces.admin import ReadOnlyAdmin
from scheduling.backfills.models import Backfill


@admin.register(Backfill)
class BackfillAdmin(ReadOnlyAdmin):
    list_display = ["id", "name", "space", "first_day", "last_day", "state", "started_by"]
    list_filter = ["state", "space"]
    list_select_related = ["space", "started_by"]
    search_fields = ["name"]
