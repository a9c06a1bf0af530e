from django.contrib import admin

from headrace.files.models import File, Folder, ResourceFile
from headrace.spaces.admin import ReadOnlyAdmin


@admin.register(ResourceFile)
class ResourceFileAdmin(ReadOnlyAdmin):
    list_display = ["name", "space", "size", "uploaded_by", "updated_at"]
    list_filter = ["space"]
    list_select_related = ["space", "uploaded_by"]
    search_fields = ["name", "description"]


@admin.register(Folder)
class FolderAdmin(ReadOnlyAdmin):
    list_display = ["path", "space", "created_at"]
    list_filter = ["space"]
    list_select_related = ["space"]
    search_fields = ["path"]


@admin.register(File)
class FileAdmin(ReadOnlyAdmin):
    list_display = ["name", "folder", "folder__space", "size", "uploaded_by", "updated_at"]
    list_filter = ["folder__space"]
    list_select_related = ["folder__space", "uploaded_by"]
    search_fields = ["name", "folder__path"]
