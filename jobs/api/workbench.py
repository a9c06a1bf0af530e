"""What the Develop screen needs besides a job: the tree, the palette and parameters' values."""

from typing import Any

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from headrace.spaces.api.base import SpaceViewSet
from jobs import parameters
from jobs.api.job_serializers import NodeTypeSerializer, TreeSerializer
from jobs.node_types import all_node_types


class ParameterPreview(parameters.When):
    params: parameters.Parameters


class ParameterValueSerializer(serializers.Serializer[Any]):
    text = serializers.CharField()
    time = serializers.CharField(allow_null=True, help_text="On the wall clock; none if fixed.")


class ParameterValuesSerializer(serializers.Serializer[Any]):
    business_date = serializers.DateField()
    plan_time = serializers.DateTimeField()
    values = serializers.DictField(child=ParameterValueSerializer())


class WorkbenchViewSet(SpaceViewSet):
    pagination_class = None
    filter_backends = []

    @extend_schema(responses=TreeSerializer)
    @action(detail=False)
    def tree(self, request: Request, space: str) -> Response:
        """Every group and job, siblings in their order."""
        owner = self.actor.space
        jobs = owner.jobs.only("space", "name", "group", "status")
        tree = {"groups": owner.job_groups.all(), "jobs": jobs}
        return Response(TreeSerializer(tree, context={"view": self}).data)

    @extend_schema(responses=NodeTypeSerializer(many=True))
    @action(detail=False, url_path="node-types")
    def node_types(self, request: Request, space: str) -> Response:
        return Response(NodeTypeSerializer(all_node_types(), many=True).data)

    @extend_schema(request=ParameterPreview, responses=ParameterValuesSerializer)
    @action(["POST"], detail=False, url_path="parameters/preview")
    def preview(self, request: Request, space: str) -> Response:
        body, zone = self.body(ParameterPreview), self.actor.space.zone
        planned = body.planned(timezone.now(), zone)
        values = {
            "business_date": parameters.business_date(planned, zone),
            "plan_time": planned,
            "values": parameters.evaluate_all(body.params, planned),
        }
        return Response(ParameterValuesSerializer(values).data)
