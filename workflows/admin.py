from django.contrib import admin

from headrace.spaces.admin import ReadOnlyAdmin
from workflows.models import Flow, FlowFolder, Member


@admin.register(FlowFolder)
class FlowFolderAdmin(ReadOnlyAdmin):
    list_display = ["name", "parent", "space"]
    list_filter = ["space"]
    list_select_related = ["parent", "space"]


@admin.register(Flow)
class FlowAdmin(ReadOnlyAdmin):
    list_display = ["name", "space", "folder", "submitted_at", "updated_at"]
    list_filter = ["space"]
    list_select_related = ["folder", "space"]
    search_fields = ["name"]


@admin.register(Member)
class MemberAdmin(ReadOnlyAdmin):
    list_display = ["job", "flow"]
    search_fields = ["job__name", "flow__name"]
