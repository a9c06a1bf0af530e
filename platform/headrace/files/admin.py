from django.contrib import admin

from headrace.files.models import ResourceFile
from headrace.spaces.admin import ReadOnlyAdmin


@admin.register(ResourceFile)
class ResourceFileAdmin(ReadOnlyAdmin):
    list_display = ["name", "space", "size", "uploaded_by", "updated_at"]
    list_filter = ["space"]
    list_select_related = ["space", "uploaded_by"]
    search_fields = ["name", "description"]
