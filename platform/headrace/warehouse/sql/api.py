"""Read-only queries, and what the SQL editor asks while someone types."""

from collections.abc import Iterator
from typing import Any

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from headrace.core.specs import Spec
from headrace.spaces.api.base import SpaceViewSet
from headrace.spaces.api.errors import describe
from headrace.warehouse.sql.checks import problems_in
from headrace.warehouse.sql.functions import FUNCTIONS
from headrace.warehouse.sql.queries import csv_of


class QuerySpec(Spec):
    sql: str


class ScriptCheckSpec(Spec):
    """`params` holds each parameter's value as text."""

    script: str
    params: dict[str, str] = {}


class ScriptProblemSerializer(serializers.Serializer[Any]):
    place = serializers.CharField()
    line = serializers.IntegerField(allow_null=True)
    message = serializers.CharField()


class ScriptCheckSerializer(serializers.Serializer[Any]):
    problems = ScriptProblemSerializer(many=True)


class SqlFunctionsSerializer(serializers.Serializer[Any]):
    functions = serializers.ListField(child=serializers.CharField())


class QueryViewSet(SpaceViewSet):
    @extend_schema(request=QuerySpec, responses={(200, "text/csv"): OpenApiTypes.STR})
    def create(self, request: Request, space: str) -> StreamingHttpResponse:
        """Run one SELECT as the caller. An error after the first megabyte cuts the reply off."""
        chunks = csv_of(self.actor, self.body(QuerySpec).sql)
        return StreamingHttpResponse(
            _after(next(chunks), chunks), content_type="text/csv; charset=utf-8"
        )


def _after(first: bytes, rest: Iterator[bytes]) -> Iterator[bytes]:
    # Unlike itertools.chain, this passes on the closing of the reply, which ends the query.
    yield first
    yield from rest


class SqlViewSet(SpaceViewSet):
    @extend_schema(request=ScriptCheckSpec, responses=ScriptCheckSerializer)
    @action(detail=False, methods=["post"])
    def check(self, request: Request, space: str) -> Response:
        """What is wrong with a script. It is not run."""
        spec = self.body(ScriptCheckSpec)
        problems = problems_in(self.actor, spec.script, spec.params)
        return Response(ScriptCheckSerializer({"problems": map(describe, problems)}).data)

    @extend_schema(responses=SqlFunctionsSerializer)
    @action(detail=False)
    def functions(self, request: Request, space: str) -> Response:
        """The functions that SQL may call."""
        return Response(SqlFunctionsSerializer({"functions": sorted(FUNCTIONS)}).data)


router = SimpleRouter()
router.register("query", QueryViewSet, basename="query")
router.register("sql", SqlViewSet, basename="sql")
urlpatterns = router.urls
