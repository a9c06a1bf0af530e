"""What the REST API says about tables."""

from typing import Any

from rest_framework import serializers

from headrace.warehouse.models import Column, Index, Table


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
    columns = TableColumnSerializer(many=True)
    primary_key = serializers.ListField(child=serializers.CharField())
    indexes = TableIndexSerializer(many=True)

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
            "version",
            "updated_at",
        ]


class TableProposalSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    comment = serializers.CharField()
    columns = TableColumnSerializer(many=True)
    primary_key = serializers.ListField(child=serializers.CharField())


class RowCountSerializer(serializers.Serializer[Any]):
    rows = serializers.IntegerField()
