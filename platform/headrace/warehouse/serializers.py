"""What the REST API says about tables."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from rest_framework import serializers

from headrace.warehouse.column_types import ColumnType
from headrace.warehouse.models import Column, Index, Table
from headrace.warehouse.names import READABLE_LAYERS
from headrace.warehouse.tables import writable


class TableColumnSerializer(serializers.Serializer[Column]):
    name = serializers.CharField()
    type = serializers.CharField()
    nullable = serializers.BooleanField(default=True)
    display_name = serializers.CharField(default="")
    comment = serializers.CharField()


class TableIndexSerializer(serializers.Serializer[Index]):
    columns = serializers.ListField(child=serializers.CharField())
    unique = serializers.BooleanField()


class TableSerializer(serializers.ModelSerializer[Table]):
    name = serializers.CharField(source="qualified_name")
    layer = serializers.ChoiceField(READABLE_LAYERS)
    columns = TableColumnSerializer(many=True)
    primary_key = serializers.ListField(child=serializers.CharField())
    indexes = TableIndexSerializer(many=True)
    may_write = serializers.SerializerMethodField(help_text="You may write, change and drop it.")

    class Meta:
        model = Table
        fields = [
            "id",
            "name",
            "layer",
            "display_name",
            "comment",
            "model_version",
            "columns",
            "primary_key",
            "indexes",
            "partition_by",
            "keep_days",
            "keep_month_ends",
            "version",
            "updated_at",
            "may_write",
        ]

    @cached_property
    def _writable(self) -> Callable[[Table], bool]:
        return writable(self.context["view"].actor)

    def get_may_write(self, table: Table) -> bool:
        return self._writable(table)


class ChangedTableSerializer(TableSerializer):
    warnings = serializers.ListField(
        child=serializers.CharField(), help_text="The nodes that the change breaks, or may break."
    )

    class Meta(TableSerializer.Meta):
        fields = [*TableSerializer.Meta.fields, "warnings"]


class TableProposalSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    comment = serializers.CharField()
    columns = TableColumnSerializer(many=True)
    primary_key = serializers.ListField(child=serializers.CharField())


class LayerSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    title = serializers.CharField()


class ColumnTypeSerializer(serializers.Serializer[ColumnType]):
    name = serializers.CharField()
    limits = serializers.ListField(
        child=serializers.ListField(child=serializers.IntegerField()),
        help_text="The least and the most for each number that it takes in brackets.",
    )


class TableChoicesSerializer(serializers.Serializer[Any]):
    layers = LayerSerializer(many=True)
    types = ColumnTypeSerializer(many=True)


class PartitionSerializer(serializers.Serializer[Any]):
    day = serializers.CharField()
    rows = serializers.IntegerField()
    bytes = serializers.IntegerField(
        allow_null=True, help_text="With its indexes. Null while its rows are loose."
    )


class RowCountSerializer(serializers.Serializer[Any]):
    rows = serializers.IntegerField()
