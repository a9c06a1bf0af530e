"""What the import's editor needs to draw the field mapping."""

from typing import Annotated, Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import Field
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from headrace.core.specs import Name, Spec
from headrace.sources.models import Source
from headrace.sources.services import browse
from headrace.spaces.access import Action
from headrace.spaces.api.base import SpaceViewSet
from headrace.transfer.custom_fields import QueriedCustomFields
from headrace.transfer.increments import family_of
from headrace.transfer.pairing import by_name
from headrace.transfer.shapes import TableShape
from headrace.transfer.types import DATES, compatible
from headrace.warehouse.models import Table
from headrace.warehouse.specs import MAX_COLUMNS
from nodes.table_import import drift
from nodes.table_import.config import TableName
from nodes.table_import.plan import find_ends
from nodes.table_import.sampled import completed
from nodes.table_import.watermark_api import WatermarkViewSet


class PairingQuery(Spec):
    source: Name
    table: TableName
    target: TableName
    custom_fields: QueriedCustomFields = {}


class FieldsOfPairing(PairingQuery):
    fields: Annotated[list[str], Field(min_length=1, max_length=MAX_COLUMNS)]


class Acceptance(PairingQuery):
    fields: list[str] | None = Field(None, max_length=MAX_COLUMNS, description="Null is all.")


class DriftSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    was = serializers.CharField(allow_null=True, help_text="Its type before. Null if it is new.")
    now = serializers.CharField(allow_null=True, help_text="Its type. Null if it was dropped.")


class AddedSerializer(serializers.Serializer[Any]):
    mapping = serializers.DictField(child=serializers.CharField(), help_text="Fields by column.")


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
    changes = DriftSerializer(many=True, help_text="How the source table has drifted.")
    watermarks = serializers.DictField(
        child=serializers.CharField(), help_text="The fields that can be one: time or number."
    )

    def get_fields(self) -> dict[str, serializers.Field[Any, Any, Any, Any]]:
        # As an attribute, it would hide the serializer's own `fields`.
        return {"fields": PairingFieldSerializer(many=True), **super().get_fields()}


class TableImportViewSet(SpaceViewSet):
    serializer_class = PairingSerializer

    @extend_schema(
        parameters=[
            OpenApiParameter(name, required=field.is_required())
            for name, field in PairingQuery.model_fields.items()
        ]
    )
    @action(detail=False)
    def pairing(self, request: Request, **_: Any) -> Response:
        """A source table's fields, a target's columns, and which of them can be joined."""
        source, shape, target = self._ends(self.query(PairingQuery))
        changes = drift.changes_of(source, shape, target)
        return Response(self.get_serializer(pairing_of(shape, target) | {"changes": changes}).data)

    @extend_schema(request=Acceptance, responses={204: None})
    @action(["POST"], detail=False)
    def accept(self, request: Request, **_: Any) -> Response:
        """Let imports into the target expect the source's fields as they are now."""
        self.actor.require(Action.DEVELOP)
        given = self.body(Acceptance)
        drift.accept(self.actor, *self._ends(given), given.fields)
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=FieldsOfPairing, responses=AddedSerializer)
    @action(["POST"], detail=False, url_path="add-columns")
    def add_columns(self, request: Request, **_: Any) -> Response:
        """Give the target a column for each of these fields that has none."""
        self.actor.require(Action.DEVELOP)
        given = self.body(FieldsOfPairing)
        return Response(
            {"mapping": drift.add_columns(self.actor, *self._ends(given), given.fields)}
        )

    def _ends(self, given: PairingQuery) -> tuple[Source, TableShape, Table]:
        source, target = find_ends(self.actor, given.source, given.target)
        shape = browse(self.actor, source).describe(given.table)
        return source, completed(source, shape, target, given.custom_fields), target


def pairing_of(shape: TableShape, target: Table) -> dict[str, Any]:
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
        "watermarks": {
            field.name: "time" if family in DATES else "number"
            for field in shape.fields
            if (family := family_of(field))
        },
    }


router = SimpleRouter()
router.register("table-import", TableImportViewSet, basename="table-import")
router.register(r"jobs/(?P<job>\d{1,18})", WatermarkViewSet, basename="job-marks")
urlpatterns = router.urls
