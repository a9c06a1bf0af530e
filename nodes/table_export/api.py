"""What the export's editor needs: the kinds of target, and the field mapping."""

from typing import Any

from django.templatetags.static import static
from django.utils.translation import gettext
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import Json, JsonValue
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from headrace.core.cancellation import Cancellation
from headrace.core.specs import Name, Spec
from headrace.sources.kinds import icon_of
from headrace.sources.services import browse
from headrace.spaces.api.base import SpaceViewSet
from headrace.transfer.connectors import Connector, connector_classes
from headrace.transfer.connectors.writing import Exporter
from nodes.table_export import plan
from nodes.table_import.api import PairingFieldSerializer
from nodes.table_import.config import TableName


class ExportPairingQuery(Spec):
    table: TableName
    source: Name
    target: TableName
    custom: Json[dict[TableName, str]] | None = None
    options: Json[dict[str, JsonValue]] | None = None


class ExportColumnSerializer(PairingFieldSerializer):
    custom = serializers.BooleanField(help_text="The target does not have it yet.")

    def get_fields(self) -> dict[str, serializers.Field[Any, Any, Any, Any]]:
        return {**super().get_fields(), "required": serializers.BooleanField()}


class ExportPairingSerializer(serializers.Serializer[Any]):
    columns = ExportColumnSerializer(many=True)
    compatible = serializers.DictField(child=serializers.ListField(child=serializers.CharField()))
    by_name = serializers.DictField(child=serializers.CharField())
    target_key = serializers.ListField(child=serializers.CharField())

    def get_fields(self) -> dict[str, serializers.Field[Any, Any, Any, Any]]:
        # As an attribute, it would hide the serializer's own `fields`.
        return {"fields": PairingFieldSerializer(many=True), **super().get_fields()}


class ExportKindSerializer(serializers.Serializer[Any]):
    kind = serializers.CharField()
    name = serializers.CharField()
    icon = serializers.CharField()
    takes_sql = serializers.BooleanField()
    custom_fields = serializers.BooleanField()
    creates_targets = serializers.BooleanField()
    editor = serializers.CharField(allow_null=True)
    modes = serializers.DictField(child=serializers.CharField())
    options = serializers.DictField(help_text="Each option's default.")


class TableExportViewSet(SpaceViewSet):
    serializer_class = ExportPairingSerializer

    @extend_schema(responses=ExportKindSerializer(many=True))
    @action(detail=False, pagination_class=None, filter_backends=[])
    def kinds(self, request: Request, **_: Any) -> Response:
        """The kinds of source that can be exported to."""
        found = [
            _kind(one, one.exporter_class) for one in connector_classes() if one.exporter_class
        ]
        return Response(ExportKindSerializer(found, many=True).data)

    @extend_schema(
        parameters=[
            *(OpenApiParameter(name, required=True) for name in ("table", "source", "target")),
            OpenApiParameter("custom", description="JSON: the column for each field to add."),
            OpenApiParameter("options", description="JSON: the node's options."),
        ]
    )
    @action(detail=False)
    def pairing(self, request: Request, **_: Any) -> Response:
        """A table's columns, a target's fields, and which of them can be joined."""
        query = self.query(ExportPairingQuery)
        table, source = plan.find_ends(self.actor, query.table, query.source)
        browse(self.actor, source)
        exporter = plan.exporter_class_of(source)(source.connector())
        shape, options = plan.shape_of(table), plan.options_of(source, query.options or {})
        existing = plan.describe(exporter, query.target, options, Cancellation())
        by_name = plan.by_name(exporter, shape, existing)
        mapping = by_name | (query.custom or {})
        target = plan.with_custom_fields(exporter, shape, existing, mapping, options)
        pairing = {
            "fields": [vars(one) | {"key": one.name in shape.primary_key} for one in shape.fields],
            "columns": [
                vars(one)
                | {
                    "key": one.name in target.key,
                    "required": one.name in target.required,
                    "custom": index >= len(existing.columns),
                }
                for index, one in enumerate(target.columns)
            ],
            "compatible": {
                field.name: [one.name for one in target.columns if exporter.accepts(field, one)]
                for field in shape.fields
            },
            "by_name": by_name,
            "target_key": target.key,
        }
        return Response(self.get_serializer(pairing).data)


def _kind(connector: type[Connector], exporter: type[Exporter[Any]]) -> dict[str, Any]:
    return {
        "kind": connector.kind,
        "name": connector.label,
        "icon": icon_of(connector.kind),
        "takes_sql": exporter.takes_sql,
        "custom_fields": exporter.custom_fields,
        "creates_targets": exporter.creates_targets,
        "editor": exporter.editor and static(exporter.editor),
        "modes": {mode: text.render(gettext) for mode, text in exporter.modes.items()},
        "options": exporter.options_class().model_dump(mode="json", by_alias=True),
    }


router = SimpleRouter()
router.register("table-export", TableExportViewSet, basename="table-export")
urlpatterns = router.urls
