from collections import Counter
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from headrace.spaces.api.base import SpaceViewSet
from headrace.spaces.language import say
from workflows.bulk import names, properties, switches
from workflows.bulk.outcomes import Outcome, Result, Selection


class JobOutcomeSerializer(serializers.Serializer[Outcome]):
    id = serializers.IntegerField()
    name = serializers.CharField(help_text="As it was. Empty if there is no such job.")
    result = serializers.CharField(help_text="changed, unchanged or refused.")
    before = serializers.CharField(source="change.before", allow_null=True)
    after = serializers.CharField(source="change.after", allow_null=True)
    problems = serializers.SerializerMethodField(help_text="Why it was refused.")

    def get_problems(self, outcome: Outcome) -> list[str]:
        return [say(problem) for problem in outcome.problems]


class BulkReportSerializer(serializers.Serializer[Any]):
    changed = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    refused = serializers.IntegerField()
    results = JobOutcomeSerializer(many=True)


class BulkViewSet(SpaceViewSet):
    """One change to many jobs. Each is taken on its own, and the reply says what became of it."""

    serializer_class = BulkReportSerializer
    pagination_class = None
    filter_backends = []

    @extend_schema(request=switches.Submitting)
    @action(["POST"], detail=False)
    def submit(self, request: Request, space: str) -> Response:
        """Submit the jobs, upstream ones first."""
        return self._report(switches.submit(self.actor, self.body(switches.Submitting)))

    @extend_schema(request=properties.NewTiming)
    @action(["POST"], detail=False)
    def schedule(self, request: Request, space: str) -> Response:
        """Give the jobs' schedules these times."""
        return self._report(properties.set_timing(self.actor, self.body(properties.NewTiming)))

    @extend_schema(request=Selection)
    @action(["POST"], detail=False, url_path="remove-schedule")
    def remove_schedule(self, request: Request, space: str) -> Response:
        """Remove the schedules of offline jobs."""
        return self._report(properties.remove_schedules(self.actor, self.body(Selection)))

    @extend_schema(request=names.Renaming)
    @action(["POST"], detail=False)
    def rename(self, request: Request, space: str) -> Response:
        """Replace a text in each name, and then add the prefix and the suffix."""
        return self._report(names.rename(self.actor, self.body(names.Renaming)))

    @extend_schema(request=names.Renaming)
    @action(["POST"], detail=False, url_path="rename/preview")
    def preview_names(self, request: Request, space: str) -> Response:
        """What renaming would do. Nothing is stored."""
        return self._report(names.preview(self.actor, self.body(names.Renaming)))

    @extend_schema(request=properties.NewOwner)
    @action(["POST"], detail=False)
    def owner(self, request: Request, space: str) -> Response:
        """The user that a job runs as stays the same."""
        return self._report(properties.set_owner(self.actor, self.body(properties.NewOwner)))

    @extend_schema(request=properties.NewQueue)
    @action(["POST"], detail=False)
    def queue(self, request: Request, space: str) -> Response:
        """Runs that exist stay in their queue."""
        return self._report(properties.set_queue(self.actor, self.body(properties.NewQueue)))

    @extend_schema(request=properties.Tagging)
    @action(["POST"], detail=False)
    def tags(self, request: Request, space: str) -> Response:
        """Add, remove or replace tags."""
        return self._report(properties.set_tags(self.actor, self.body(properties.Tagging)))

    @extend_schema(request=switches.Submitting)
    @action(["POST"], detail=False)
    def online(self, request: Request, space: str) -> Response:
        """Put the offline jobs online, upstream ones first."""
        return self._report(switches.go_online(self.actor, self.body(switches.Submitting)))

    @extend_schema(request=switches.TakingOffline)
    @action(["POST"], detail=False)
    def offline(self, request: Request, space: str) -> Response:
        """The jobs may depend on each other, but no other online job on them."""
        return self._report(switches.go_offline(self.actor, self.body(switches.TakingOffline)))

    @extend_schema(request=Selection)
    @action(["POST"], detail=False)
    def freeze(self, request: Request, space: str) -> Response:
        """Freeze those of the jobs that are online."""
        return self._report(switches.freeze(self.actor, self.body(Selection)))

    @extend_schema(request=Selection)
    @action(["POST"], detail=False)
    def unfreeze(self, request: Request, space: str) -> Response:
        """Unfreeze those of the jobs that are frozen."""
        return self._report(switches.unfreeze(self.actor, self.body(Selection)))

    def _report(self, outcomes: list[Outcome]) -> Response:
        self.concerned = [one for one in outcomes if one.result == Result.CHANGED]
        counts = Counter(one.result for one in outcomes)
        report = {result.value: counts[result] for result in Result} | {"results": outcomes}
        return Response(BulkReportSerializer(report).data)


router = SimpleRouter()
router.register("bulk", BulkViewSet, "bulk")

urlpatterns = router.urls
