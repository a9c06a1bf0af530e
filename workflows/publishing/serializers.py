"""Packages and releases as the REST API gives them."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from headrace.spaces.language import say
from workflows.publishing import releases
from workflows.publishing.models import Package, Release
from workflows.publishing.outcomes import Outcome


class PackageSerializer(serializers.ModelSerializer[Package]):
    author = serializers.CharField(allow_null=True)
    url = serializers.CharField(source="get_absolute_url")

    class Meta:
        model = Package
        fields = ["id", "name", "description", "job_count", "author", "created_at", "url"]


class PackedFlowSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    folder = serializers.CharField()
    whole = serializers.BooleanField(help_text="It replaces the target's flow.")
    left_out = serializers.ListField(
        child=serializers.CharField(), help_text="Its jobs that were never submitted."
    )


class PackedJobSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    flow = serializers.CharField(allow_null=True)
    revision = serializers.IntegerField()


class PackageDetailSerializer(PackageSerializer):
    flows = PackedFlowSerializer(many=True, source="contents.flows")
    jobs = PackedJobSerializer(many=True, source="contents.jobs")
    needs = serializers.SerializerMethodField(help_text="Names, by their section in YAML.")

    class Meta(PackageSerializer.Meta):
        fields = [*PackageSerializer.Meta.fields, "flows", "jobs", "needs"]

    def get_needs(self, package: Package) -> dict[str, list[str]]:
        cargo = package.contents.cargo
        return {section: [entry["name"] for entry in cargo[section]] for section in cargo}


class PublishableFlowSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    submitted = serializers.BooleanField(help_text="Only then can it be packed whole.")


class PublishableJobSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()
    flow = serializers.IntegerField(allow_null=True)
    revision = serializers.IntegerField()
    edited = serializers.BooleanField(help_text="Its draft has changes that would be left behind.")


class PublishableSerializer(serializers.Serializer[Any]):
    flows = PublishableFlowSerializer(many=True)
    jobs = PublishableJobSerializer(many=True)


class MappingChoiceSerializer(serializers.Serializer[Any]):
    kind = serializers.CharField(help_text="source, host or queue")
    name = serializers.CharField()
    options = serializers.ListField(child=serializers.CharField())
    suggested = serializers.CharField(allow_null=True, help_text="Taken unless another is given.")


class ReleaseTargetSerializer(serializers.Serializer[Any]):
    key = serializers.CharField(source="space.key")
    name = serializers.CharField(source="space.name")
    choices = MappingChoiceSerializer(many=True)


class ReleaseChangeSerializer(serializers.Serializer[Any]):
    section = serializers.CharField()
    name = serializers.CharField()
    action = serializers.CharField(help_text="created, updated, deleted or unchanged")
    diff = serializers.CharField()


class ReleaseOutcomeSerializer(serializers.Serializer[Outcome]):
    changes = ReleaseChangeSerializer(many=True)
    warnings = serializers.SerializerMethodField()
    preview = serializers.CharField(source="digest", help_text="Send it back to confirm.")

    def get_warnings(self, outcome: Outcome) -> list[str]:
        return [say(warning) for warning in outcome.warnings]


class ReleaseSerializer(serializers.ModelSerializer[Release]):
    author = serializers.CharField(allow_null=True)
    rolled_back_by = serializers.CharField(allow_null=True)
    url = serializers.CharField(source="get_absolute_url")

    class Meta:
        model = Release
        fields = [
            *["id", "name", "description", "origin_name", "author", "created_at"],
            *["rolled_back_by", "rolled_back_at", "url"],
        ]


class ReleaseDetailSerializer(ReleaseSerializer):
    changes = serializers.SerializerMethodField()

    class Meta(ReleaseSerializer.Meta):
        fields = [*ReleaseSerializer.Meta.fields, "mapping", "changes"]

    @extend_schema_field(ReleaseChangeSerializer(many=True))
    def get_changes(self, release: Release) -> list[dict[str, str]]:
        return releases.visible_changes(self.context["actor"], release)
