from django.contrib import admin

from filesync.models import FetchedFile, OutcomeBatch
from headrace.spaces.admin import ReadOnlyAdmin


@admin.register(FetchedFile)
class FetchedFileAdmin(ReadOnlyAdmin):
    list_display = ["path", "source", "folder", "size", "modified"]
    search_fields = ["path", "folder", "source__name"]


@admin.register(OutcomeBatch)
class OutcomeBatchAdmin(ReadOnlyAdmin):
    list_display = ["node", "outcome", "count"]
    list_filter = ["outcome"]
    search_fields = ["node__name", "node__run__job__name"]
