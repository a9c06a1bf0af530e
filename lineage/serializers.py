"""The shapes of the replies. A large space's are built as plain dictionaries, for speed."""

from typing import Any

from rest_framework import serializers

from headrace.spaces.language import say
from lineage.effects import EFFECTS
from lineage.proposals import Proposal


class LineageCardSerializer(serializers.Serializer[Any]):
    id = serializers.CharField(help_text="Stays the same, unless its kind is hidden.")
    kind = serializers.CharField(
        help_text="table, dataset, shared_table, source, folder, resource_file, or hidden."
    )
    name = serializers.CharField()
    detail = serializers.CharField(help_text="Its display name, or what holds it.")
    url = serializers.CharField(allow_null=True)
    source = serializers.IntegerField(allow_null=True)  # type: ignore[assignment]
    missing = serializers.BooleanField(help_text="A job names it, but it does not exist.")


class _Placed(serializers.Serializer[Any]):
    job = serializers.IntegerField()
    node = serializers.CharField()
    line = serializers.IntegerField(allow_null=True)


class _Directed(_Placed):
    def get_fields(self) -> dict[str, Any]:
        return {
            "from": serializers.CharField(),
            "to": serializers.CharField(),
        } | super().get_fields()


class LineageLinkSerializer(_Directed):
    unknown = serializers.BooleanField(help_text="Its columns are not known.")


class LineageUnknownSerializer(_Placed):
    reason = serializers.CharField()
    cards = serializers.ListField(child=serializers.CharField(), help_text="Empty for any table.")


class LineageJobSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    url = serializers.CharField()
    draft = serializers.BooleanField(help_text="What is shown of it has not been submitted.")


class SpaceLineageSerializer(serializers.Serializer[Any]):
    cards = LineageCardSerializer(many=True)
    edges = LineageLinkSerializer(many=True)
    jobs = serializers.DictField(child=LineageJobSerializer(), help_text="By id.")
    unknown = LineageUnknownSerializer(many=True)
    unsubmitted = serializers.IntegerField(help_text="Jobs that were never submitted.")
    pending = serializers.IntegerField(help_text="Jobs not analysed yet. Ask again for them.")


class TracedColumnSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    type = serializers.CharField()
    display_name = serializers.CharField()


class TracedCardSerializer(LineageCardSerializer):
    columns = TracedColumnSerializer(many=True)


class TracedEdgeSerializer(_Directed):
    from_column = serializers.CharField()
    to_column = serializers.CharField(allow_null=True, help_text="Null for the rows as a whole.")
    kind = serializers.CharField(help_text="feeds or steers")


class TraceSerializer(SpaceLineageSerializer):
    cards = TracedCardSerializer(many=True)
    column_edges = TracedEdgeSerializer(many=True)
    focus = serializers.ListField(child=serializers.CharField())
    more = serializers.IntegerField(help_text="Cards beyond the limit.")


class LineageMatchSerializer(serializers.Serializer[Any]):
    card = LineageCardSerializer()
    column = serializers.CharField(allow_null=True)
    detail = serializers.CharField()
    model_version = serializers.CharField(help_text="Empty except for a table in the mdm layer.")


class ImpactHitSerializer(_Placed):
    job_name = serializers.CharField()
    url = serializers.CharField(help_text="Opens the node.")
    online = serializers.BooleanField()
    effect = serializers.ChoiceField(EFFECTS)
    version = serializers.CharField(help_text="submitted, draft or both")
    reason = serializers.CharField()
    targets = serializers.ListField(child=serializers.CharField())


class UseElsewhereSerializer(serializers.Serializer[Any]):
    spaces = serializers.IntegerField()
    jobs = serializers.IntegerField()


class ImpactSerializer(serializers.Serializer[Any]):
    direct = ImpactHitSerializer(many=True)
    downstream = ImpactHitSerializer(many=True)
    more = serializers.IntegerField(help_text="Hits that are not listed.")
    elsewhere = UseElsewhereSerializer(help_text="Who uses the table through a share.")
    pending = serializers.IntegerField(help_text="Jobs not analysed yet.")


class ChangeImpactSerializer(ImpactSerializer):
    refused_for = serializers.ListField(
        child=serializers.CharField(), help_text="Online jobs of this space that forbid the change."
    )


class DependencyProposalSerializer(serializers.Serializer[Any]):
    job = serializers.IntegerField(source="job.pk")
    job_name = serializers.CharField(source="job.name")
    upstream = serializers.IntegerField(source="upstream.pk")
    upstream_name = serializers.CharField(source="upstream.name")
    upstream_offline = serializers.BooleanField()
    tables = serializers.ListField(child=serializers.CharField())
    flow = serializers.IntegerField(allow_null=True, help_text="Set if it holds both jobs.")
    message = serializers.SerializerMethodField()

    def get_message(self, proposal: Proposal) -> str:
        return say(proposal.message)
