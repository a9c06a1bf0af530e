"""What the author of a plan needs to know about its target."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from headrace.core.errors import inside
from headrace.core.specs import Spec
from headrace.spaces.api.base import SpaceViewSet
from headrace.warehouse.tables import find_table
from nodes.api_import.loading import staging_table
from nodes.jmeter_import.address import address_for
from nodes.jmeter_import.columns import example_for
from nodes.table_import.config import TableName


class AddressQuery(Spec):
    target: TableName


class JMeterAddressSerializer(serializers.Serializer[Any]):
    address = serializers.CharField(help_text="Each run fills in its two JMeter properties.")
    example = serializers.CharField(help_text="A body to post there, as JSON text.")


class JMeterImportViewSet(SpaceViewSet):
    serializer_class = JMeterAddressSerializer

    @extend_schema(parameters=[OpenApiParameter("target", required=True)])
    @action(detail=False)
    def address(self, request: Request, **_: Any) -> Response:
        """Where a JMeter plan posts the rows for a table, and what they look like."""
        name = staging_table(self.query(AddressQuery).target)
        with inside("target"):
            table = find_table(self.actor, str(name))
        found = {"address": address_for(str(table)), "example": example_for(table)}
        return Response(self.get_serializer(found).data)


router = SimpleRouter()
router.register("jmeter-import", JMeterImportViewSet, basename="jmeter-import")
urlpatterns = router.urls
