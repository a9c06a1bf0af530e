from typing import Any, get_args

from drf_spectacular.utils import extend_schema_serializer
from rest_framework import serializers

from headrace.spaces.language import say
from jobs.models import Status
from scheduling.models import Rule
from workflows.dependencies.listing import Listing, Type


class NamedSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    name = serializers.CharField()


class UpstreamJobSerializer(NamedSerializer):
    url = serializers.CharField(source="get_absolute_url")


class DependencySerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    type = serializers.CharField(help_text=f"One of: {', '.join(get_args(Type))}.")
    upstream_job = UpstreamJobSerializer(allow_null=True)
    upstream_flow = NamedSerializer(allow_null=True, help_text="Or the flow that holds the job.")
    rule = serializers.ChoiceField(Rule.values)
    on_canvas = serializers.BooleanField(help_text="It is changed as an edge of its flow.")
    submitted = serializers.BooleanField(help_text="It is in force as it stands here.")
    upstream_submitted = serializers.BooleanField()


@extend_schema_serializer(many=False)
class DependenciesSerializer(serializers.Serializer[Listing]):
    dependencies = DependencySerializer(many=True)
    inherited = DependencySerializer(many=True, help_text="Its flow's, if the job is a head.")
    submitted = serializers.BooleanField(help_text="Those in force equal these drafts.")
    cycle = serializers.SerializerMethodField(help_text="The one that would block submitting.")

    def get_cycle(self, listing: Listing) -> str | None:
        return say(listing.cycle) if listing.cycle else None


class OfferedJobSerializer(NamedSerializer):
    submitted = serializers.BooleanField()


class OfferedFlowSerializer(OfferedJobSerializer):
    job_required = serializers.BooleanField(help_text="It cannot be chosen as a whole.")


class CandidatesSerializer(serializers.Serializer[Any]):
    flows = OfferedFlowSerializer(many=True)
    jobs = OfferedJobSerializer(many=True)
    more = serializers.BooleanField(help_text="Further jobs match.")


class DrawnSerializer(NamedSerializer):
    url = serializers.CharField()
    focus = serializers.BooleanField()


class DrawnJobSerializer(DrawnSerializer):
    flow = serializers.IntegerField(allow_null=True)
    status = serializers.ChoiceField(Status.choices)
    submitted = serializers.BooleanField(help_text="It has a revision.")


class DrawnFlowSerializer(DrawnSerializer):
    whole = serializers.BooleanField(help_text="All its jobs are shown.")


class DrawnEdgeSerializer(serializers.Serializer[Any]):
    to = serializers.CharField(help_text="What depends: job:ID or flow:ID.")
    rule = serializers.ChoiceField(Rule.values)
    submitted = serializers.BooleanField()

    def get_fields(self) -> dict[str, Any]:
        return {"from": serializers.CharField(help_text="Its upstream."), **super().get_fields()}


class DependencyGraphSerializer(serializers.Serializer[Any]):
    jobs = DrawnJobSerializer(many=True)
    flows = DrawnFlowSerializer(many=True)
    edges = DrawnEdgeSerializer(many=True)
    truncated = serializers.BooleanField()


class CanvasEdgeSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    upstream = serializers.IntegerField(source="upstream_job_id")
    job = serializers.IntegerField(source="job_id")
    rule = serializers.ChoiceField(Rule.values)


class MeantRunsSerializer(serializers.Serializer[Any]):
    job = serializers.CharField()
    upstream = serializers.CharField()
    plan_time = serializers.DateTimeField(help_text="The job's next one.")
    count = serializers.IntegerField(help_text="Of the upstream's runs that it would wait for.")
    first = serializers.DateTimeField(allow_null=True)
    last = serializers.DateTimeField(allow_null=True)
    summary = serializers.SerializerMethodField()

    def get_summary(self, pair: Any) -> str:
        return say(pair["summary"])


class MeaningSerializer(serializers.Serializer[Any]):
    pairs = MeantRunsSerializer(many=True)
    more = serializers.IntegerField(help_text="How many further pairs of jobs there are.")
