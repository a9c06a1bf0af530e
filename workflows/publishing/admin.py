from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from headrace.spaces.admin import ReadOnlyAdmin
from workflows.publishing.models import Package, Release


@admin.register(Package)
class PackageAdmin(ReadOnlyAdmin):
    list_display = ["name", "space", "job_count", "is_backup", "author", "created_at"]
    list_filter = ["space"]
    list_select_related = ["space", "author"]
    search_fields = ["name", "description"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Package]:
        return Package.objects.defer("stored")


@admin.register(Release)
class ReleaseAdmin(ReadOnlyAdmin):
    list_display = ["name", "origin_name", "space", "author", "created_at", "rolled_back_at"]
    list_filter = ["space"]
    list_select_related = ["space", "author"]
    search_fields = ["name", "description"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Release]:
        return Release.objects.defer("changes", "footprint")
