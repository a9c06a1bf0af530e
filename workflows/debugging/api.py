from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from headrace.spaces.api.base import SpaceViewSet
from headrace.warehouse.sql.rules.api import Sentence, SqlFindingSerializer
from jobs.models import Run
from workflows.debugging import services
from workflows.debugging.progress import progress_of
from workflows.models import Flow


class NodeFindingSerializer(SqlFindingSerializer):
    node = serializers.CharField()


class DebugStepSerializer(serializers.Serializer[Any]):
    job = serializers.IntegerField()
    name = serializers.CharField()
    run = serializers.IntegerField()
    state = serializers.CharField()
    finished = serializers.BooleanField()
    stopping = serializers.BooleanField()
    keeps_rows = serializers.BooleanField(help_text="False in a run of the whole flow.")
    blocked = serializers.BooleanField(help_text="A SQL rule holds it.")
    held_by = serializers.CharField(allow_null=True, help_text="A blocked or failed job upstream.")
    reason = Sentence(allow_null=True, help_text="Why it waits, or did not succeed.")
    findings = NodeFindingSerializer(many=True)
    started_at = serializers.DateTimeField(allow_null=True)
    finished_at = serializers.DateTimeField(allow_null=True)


class DebugProgressSerializer(serializers.Serializer[Any]):
    steps = DebugStepSerializer(many=True)


class DebugRunsSerializer(serializers.Serializer[Any]):
    runs = serializers.ListField(child=serializers.IntegerField())
    jobs = serializers.ListField(child=serializers.IntegerField(), help_text="In the same order.")


class FlowDebugViewSet(SpaceViewSet):
    queryset = Flow.objects.none()

    def get_queryset(self) -> QuerySet[Flow]:
        return self.actor.space.flows.all()

    @extend_schema(responses=DebugProgressSerializer)
    @action(["GET"], detail=True)
    def debug(self, request: Request, space: str, pk: str) -> Response:
        """The latest debug run of each of its jobs."""
        return Response(DebugProgressSerializer({"steps": progress_of(self.get_object())}).data)

    @extend_schema(request=services.DebugRequest, responses={201: DebugRunsSerializer})
    @debug.mapping.post
    def start(self, request: Request, space: str, pk: str) -> Response:
        """Run the drafts of all its jobs, of one, from one or up to one."""
        started = services.start(self.actor, self.get_object(), self.body(services.DebugRequest))
        return self._reply(started, status.HTTP_201_CREATED)

    @extend_schema(request=None, responses=DebugRunsSerializer)
    @action(["POST"], detail=True, url_path="debug/stop", url_name="debug-stop")
    def stop(self, request: Request, space: str, pk: str) -> Response:
        """Stop all its debug runs that have not finished."""
        return self._reply(services.stop_all(self.actor, self.get_object()))

    @extend_schema(request=services.Override, responses=DebugRunsSerializer)
    @action(["POST"], detail=True, url_path="debug/run-anyway", url_name="debug-run-anyway")
    def run_anyway(self, request: Request, space: str, pk: str) -> Response:
        """Let runs go that a SQL rule blocks."""
        flow, override = self.get_object(), self.body(services.Override)
        return self._reply(services.run_anyway(self.actor, flow, override))

    def _reply(self, runs: Sequence[Run], code: int = status.HTTP_200_OK) -> Response:
        self.concerned = runs
        return Response({"runs": [r.pk for r in runs], "jobs": [r.job_id for r in runs]}, code)


router = SimpleRouter()
router.register("flows", FlowDebugViewSet, "flow")
urlpatterns = router.urls
