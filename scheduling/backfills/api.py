from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from headrace.spaces.api.base import SpaceViewSet
from headrace.spaces.language import say
from scheduling.backfills import plans, previews, services
from scheduling.backfills.listing import backfills_of, reason_of, steps_of
from scheduling.backfills.models import Backfill
from scheduling.backfills.selection import BackfillSpec


class BackfillSerializer(serializers.ModelSerializer[Backfill]):
    state = serializers.CharField(help_text="running, succeeded, failed or cancelled.")
    finished = serializers.BooleanField()
    stopping = serializers.BooleanField()
    started_by = serializers.CharField()
    total = serializers.IntegerField(help_text="Its runs, made or still to be made.")
    succeeded = serializers.IntegerField()
    unsuccessful = serializers.IntegerField()

    class Meta:
        model = Backfill
        fields = [
            *("id", "name", "first_day", "last_day", "downstream", "rerun_of", "at_once"),
            *("overwritten", "state", "finished", "stopping", "total", "succeeded"),
            *("unsuccessful", "started_by", "created_at", "finished_at"),
        ]


class BackfillDetailSerializer(BackfillSerializer):
    reason = serializers.SerializerMethodField(help_text="Why it has failed, or stands still.")

    class Meta(BackfillSerializer.Meta):
        fields = [*BackfillSerializer.Meta.fields, "reason"]

    def get_reason(self, backfill: Backfill) -> str | None:
        return say(reason) if (reason := reason_of(backfill)) else None


class BackfillStepSerializer(serializers.Serializer[Any]):
    job = serializers.IntegerField(source="job_id")
    name = serializers.CharField(source="job.name")
    plan_time = serializers.DateTimeField()
    state = serializers.CharField(help_text="That of its run, or pending while it has none.")
    run = serializers.IntegerField(source="run_id", allow_null=True)


class BackfillJobSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    status = serializers.CharField()
    runs = serializers.IntegerField()
    first_time = serializers.DateTimeField(allow_null=True)
    last_time = serializers.DateTimeField(allow_null=True)
    left_out = serializers.BooleanField()
    problem = serializers.CharField(allow_null=True, help_text="Why it cannot take part.")


class BackfillPreviewSerializer(serializers.Serializer[Any]):
    jobs = BackfillJobSerializer(many=True, help_text="Each after those that it depends on.")
    total = serializers.IntegerField()
    at_once = serializers.IntegerField()
    notes = serializers.ListField(child=serializers.CharField())


class BackfillViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, SpaceViewSet):
    """Backfills, and reruns with everything downstream, the newest first."""

    queryset = Backfill.objects.none()
    filter_backends = []

    def get_queryset(self) -> QuerySet[Backfill]:
        return backfills_of(self.actor)

    def get_serializer_class(self) -> type[BackfillSerializer]:
        return BackfillSerializer if self.action == "list" else BackfillDetailSerializer

    @extend_schema(request=BackfillSpec, responses={201: BackfillDetailSerializer})
    def create(self, request: Request, space: str) -> Response:
        started = services.start(self.actor, self.body(BackfillSpec))
        shown = self.get_serializer(self.get_queryset().get(pk=started.pk))
        return Response(shown.data, status=status.HTTP_201_CREATED)

    @extend_schema(request=BackfillSpec, responses=BackfillPreviewSerializer)
    @action(["POST"], detail=False)
    def preview(self, request: Request, space: str) -> Response:
        """What would run. Nothing is stored."""
        plan = plans.plan(self.actor, self.body(BackfillSpec))
        return Response(BackfillPreviewSerializer(previews.preview(plan)).data)

    @extend_schema(responses=BackfillStepSerializer(many=True))
    @action(detail=True)
    def steps(self, request: Request, space: str, pk: str) -> Response:
        """Each planned time of each job, in the order in which they get their runs."""
        page = self.paginate_queryset(steps_of(self.get_object()))
        return self.get_paginated_response(BackfillStepSerializer(page, many=True).data)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def cancel(self, request: Request, space: str, pk: str) -> Response:
        """Stop its unfinished runs, and make no more."""
        services.cancel(self.actor, self.get_object())
        return self.retrieve(request)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def resume(self, request: Request, space: str, pk: str) -> Response:
        """Resume the runs that did not succeed, and go on with the dates that are left."""
        services.resume(self.actor, self.get_object())
        return self.retrieve(request)


router = SimpleRouter()
router.register("backfills", BackfillViewSet, "backfill")

urlpatterns = router.urls
