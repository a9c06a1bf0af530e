from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from filesync import outcomes
from filesync.models import Outcome, OutcomeBatch
from headrace.core.specs import Spec, parse
from headrace.spaces.api.base import SpaceViewSet
from headrace.spaces.language import say
from jobs import rights, runs
from jobs.models import Run


class OutcomeQuery(Spec):
    node: UUID | None = None
    outcome: Outcome | None = None
    search: str = ""


class FileOutcomeSerializer(serializers.Serializer[Any]):
    node = serializers.CharField()
    path = serializers.CharField(help_text="On the source.")
    outcome = serializers.ChoiceField(Outcome.choices)
    label = serializers.CharField()  # type: ignore[assignment]
    size = serializers.IntegerField(allow_null=True)
    modified = serializers.DateTimeField(allow_null=True)
    stored_as = serializers.CharField(allow_null=True)
    file = serializers.IntegerField(allow_null=True, help_text="The id of the stored copy.")
    reason = serializers.CharField(allow_null=True)


class FileOutcomesSerializer(serializers.Serializer[Any]):
    count = serializers.IntegerField()
    next = serializers.URLField(allow_null=True)
    previous = serializers.URLField(allow_null=True)
    results = FileOutcomeSerializer(many=True)
    totals = serializers.DictField(child=serializers.IntegerField(), help_text="By outcome.")
    unlisted = serializers.IntegerField(help_text="Files that are counted but not named.")


class RunFiles(SpaceViewSet):
    queryset = Run.objects.none()
    serializer_class = FileOutcomesSerializer

    def get_queryset(self) -> QuerySet[Run]:
        return runs.runs_and_own_trials(self.actor)

    @extend_schema(
        parameters=[
            OpenApiParameter("node", UUID, description="The key of one node."),
            OpenApiParameter("outcome", str, enum=Outcome.values),
            OpenApiParameter("search", str, description="A part of the path."),
            OpenApiParameter("page", int),
            OpenApiParameter("page_size", int),
        ]
    )
    @action(detail=True, filter_backends=[])
    def files(self, request: Request, space: str, pk: str) -> Response:
        """What the run's file syncs did with each file, failures first."""
        run = self.get_object()
        given = {key: request.query_params.get(key) for key in OutcomeQuery.model_fields}
        query = parse(OutcomeQuery, {key: value for key, value in given.items() if value})
        nodes = run.nodes.filter(key=str(query.node)) if query.node else run.nodes.all()
        batches = OutcomeBatch.objects.filter(node__in=nodes)
        rights.require_rows_of(self.actor, run, batches.values_list("node__key", flat=True))
        totals = outcomes.totals_of(batches)
        counted = totals.get(query.outcome, 0) if query.outcome else sum(totals.values())
        chosen = batches.filter(outcome=query.outcome) if query.outcome else batches
        listed = list(outcomes.lines_of(chosen))
        words = query.search.casefold()
        matching: Any = [one for one in listed if words in one[2][0].casefold()]
        page = [_shown(*one) for one in self.paginate_queryset(matching) or ()]
        response = self.get_paginated_response(FileOutcomeSerializer(page, many=True).data)
        response.data |= {"totals": totals, "unlisted": max(counted - len(listed), 0)}
        return response


def _shown(node: str, outcome: Outcome, stored: list[Any]) -> dict[str, Any]:
    line = outcomes.Line.from_json(stored)
    reason = line.reason and say(line.reason)
    return vars(line) | {"node": node, "outcome": outcome, "label": outcome.label, "reason": reason}


router = SimpleRouter()
router.register("runs", RunFiles, "run")
urlpatterns = router.urls
