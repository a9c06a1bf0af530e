from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from headrace.spaces import permissions
from headrace.spaces.admin import ReadOnlyAdmin
from headrace.spaces.models import Space
from jobs import rights
from jobs.models import Group, Job, NodeRun, Queue, Revision, Run, Worker


@admin.register(Queue)
class QueueAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    list_display = ["name", "slots", "pool"]

    def get_readonly_fields(self, request: HttpRequest, obj: Queue | None = None) -> list[str]:
        return ["name"] if obj and obj.name == Queue.DEFAULT else []

    def save_model(self, request: HttpRequest, obj: Queue, form: Any, change: bool) -> None:
        obj.save()
        for space in Space.objects.all() if change else ():
            permissions.rename(
                space, rights.QUEUE.key, form.initial.get("name", obj.name), obj.name
            )


@admin.register(Worker)
class WorkerAdmin(ReadOnlyAdmin):
    list_display = ["host", "pool", "processes", "ready", "started_at", "seen_at"]


@admin.register(Group)
class GroupAdmin(ReadOnlyAdmin):
    list_display = ["name", "parent", "space"]
    list_filter = ["space"]
    list_select_related = ["parent", "space"]


@admin.register(Job)
class JobAdmin(ReadOnlyAdmin):
    exclude = ["draft"]
    list_display = ["name", "space", "status", "owner", "run_as", "queue", "updated_at"]
    list_filter = ["status", "space", "queue"]
    search_fields = ["name"]


@admin.register(Revision)
class RevisionAdmin(ReadOnlyAdmin):
    list_display = ["job", "number", "author", "comment", "created_at"]
    ordering = ["-id"]
    search_fields = ["job__name"]


class NodeRunInline(admin.TabularInline):  # type: ignore[type-arg]
    model = NodeRun
    fields = ["name", "state", "attempt_count", "rows", "rejected", "started_at", "finished_at"]


@admin.register(Run)
class RunAdmin(ReadOnlyAdmin):
    inlines = [NodeRunInline]
    list_display = ["id", "job", "space", "kind", "state", "plan_time", "finished_at"]
    list_filter = ["state", "kind", "space"]
    search_fields = ["job__name"]
    show_full_result_count = False
