"""Listing file-sync jobs. They are made, changed and run through the routes of all jobs."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from filesync import jobs
from headrace.spaces.api.base import SpaceViewSet
from jobs import configs
from jobs.api.job_serializers import JobSummarySerializer, TreeSerializer
from jobs.models import Job


class FileSyncJobSerializer(JobSummarySerializer):
    config = serializers.SerializerMethodField(help_text="Of its node; null until it is set up.")
    next_time = serializers.DateTimeField(source="schedule.next_time", allow_null=True)
    last_run = serializers.IntegerField(allow_null=True)
    last_run_state = serializers.CharField(allow_null=True)

    class Meta(JobSummarySerializer.Meta):
        fields = [
            *JobSummarySerializer.Meta.fields,
            *("config", "next_time", "last_run", "last_run_state"),
        ]

    def get_config(self, job: Job) -> dict[str, Any] | None:
        return configs.shown(job.graph.nodes[0])


class FileSyncJobViewSet(mixins.ListModelMixin, SpaceViewSet):
    """The jobs whose only node is a `file_sync`."""

    queryset = Job.objects.none()
    serializer_class = FileSyncJobSerializer
    filterset_class = jobs.JobFilter

    def get_queryset(self) -> QuerySet[Job]:
        return jobs.listed(self.actor)

    @extend_schema(responses=TreeSerializer)
    @action(detail=False, filter_backends=[], pagination_class=None)
    def tree(self, request: Request, space: str) -> Response:
        """Every group, and the file-sync jobs."""
        found = jobs.jobs_of(self.actor).defer("draft")
        tree = {"groups": self.actor.space.job_groups.all(), "jobs": found}
        return Response(TreeSerializer(tree, context={"view": self}).data)


router = SimpleRouter()
router.register("file-sync-jobs", FileSyncJobViewSet, "file-sync-job")
urlpatterns = router.urls
