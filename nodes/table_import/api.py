"""What the import's editor needs to draw the field mapping."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from headrace.core.specs import Name, Spec
from headrace.sources.services import browse
from headrace.spaces.api.base import SpaceViewSet
from headrace.transfer.pairing import by_name
from headrace.transfer.shapes import TableShape
from headrace.transfer.types import compatible
from headrace.warehouse.models import Table
from nodes.table_import.config import TableName
from nodes.table_import.plan import find_ends


class PairingQuery(Spec):
    source: Name
    table: TableName
    target: TableName


class PairingFieldSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    type = serializers.CharField()
    comment = serializers.CharField()
    key = serializers.BooleanField()


class PairingColumnSerializer(PairingFieldSerializer):
    partitions = serializers.BooleanField(help_text="The table is partitioned by it.")

    def get_fields(self) -> dict[str, serializers.Field[Any, Any, Any, Any]]:
        return {**super().get_fields(), "required": serializers.BooleanField()}


class PairingSerializer(serializers.Serializer[Any]):
    columns = PairingColumnSerializer(many=True)
    compatible = serializers.DictField(child=serializers.ListField(child=serializers.CharField()))
    by_name = serializers.DictField(child=serializers.CharField())
    split_key = serializers.CharField(allow_null=True)
    target_key = serializers.ListField(child=serializers.CharField())

    def get_fields(self) -> dict[str, serializers.Field[Any, Any, Any, Any]]:
        # As an attribute, it would hide the serializer's own `fields`.
        return {"fields": PairingFieldSerializer(many=True), **super().get_fields()}


class TableImportViewSet(SpaceViewSet):
    serializer_class = PairingSerializer

    @extend_schema(
        parameters=[OpenApiParameter(name, required=True) for name in PairingQuery.model_fields]
    )
    @action(detail=False)
    def pairing(self, request: Request, **_: Any) -> Response:
        """A source table's fields, a target's columns, and which of them can be joined."""
        query = self.query(PairingQuery)
        source, target = find_ends(self.actor, query.source, query.target)
        shape = browse(self.actor, source).describe(query.table)
        return Response(self.get_serializer(_pairing(shape, target)).data)


def _pairing(shape: TableShape, target: Table) -> dict[str, Any]:
    columns = target.columns
    return {
        "fields": [
            vars(field) | {"key": field.name in shape.primary_key} for field in shape.fields
        ],
        "columns": [
            vars(column)
            | {
                "comment": column.comment or column.display_name,
                "key": column.name in target.primary_key,
                "required": not column.nullable,
                "partitions": column.name == target.partition_by,
            }
            for column in columns
        ],
        "compatible": {
            field.name: [column.name for column in columns if compatible(field, column.type)]
            for field in shape.fields
        },
        "by_name": by_name(shape.fields, columns),
        "split_key": shape.split_key,
        "target_key": target.primary_key,
    }


router = SimpleRouter()
router.register("table-import", TableImportViewSet, basename="table-import")
urlpatterns = router.urls
