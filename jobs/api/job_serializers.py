"""Jobs, groups and revisions as the REST API shows them."""

from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property
from typing import Any

from django.templatetags.static import static
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from headrace.core import yaml_text
from headrace.spaces.access import Action, Actor
from headrace.spaces.language import say
from jobs import configs, revisions, rights, wiring
from jobs.graphs import Node
from jobs.models import Group, Job, Queue, Revision
from jobs.node_types import NodeType, is_real_time


class NodeTypeSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    label = serializers.SerializerMethodField()  # type: ignore[assignment]
    summary = serializers.SerializerMethodField()
    icon = serializers.CharField()
    colour = serializers.CharField()
    group = serializers.CharField(help_text="input, process or output.")
    editor = serializers.SerializerMethodField()
    script_key = serializers.CharField(allow_null=True, help_text="Where a config has its script.")
    config_schema = serializers.SerializerMethodField(help_text="A JSON Schema.")

    def get_label(self, node_type: NodeType[Any]) -> str:
        return say(node_type.label)

    def get_summary(self, node_type: NodeType[Any]) -> str:
        return say(node_type.summary)

    def get_editor(self, node_type: NodeType[Any]) -> str:
        return static(node_type.editor)

    def get_config_schema(self, node_type: NodeType[Any]) -> dict[str, Any]:
        return dict(node_type.config_class.model_json_schema())


class GroupSerializer(serializers.ModelSerializer[Group]):
    class Meta:
        model = Group
        fields = ["id", "name", "parent"]
        validators: list[Any] = []


class QueueSerializer(serializers.ModelSerializer[Queue]):
    class Meta:
        model = Queue
        fields = ["name", "slots", "pool"]


class OperableJobSerializer(serializers.ModelSerializer[Job]):
    may_operate = serializers.SerializerMethodField(
        help_text="You may run it and, as a developer, change it."
    )

    @cached_property
    def _operable(self) -> Callable[[int], bool]:
        return rights.operable(self.context["view"].actor)

    def get_may_operate(self, job: Job) -> bool:
        return self._operable(job.pk)


class TreeJobSerializer(OperableJobSerializer):
    class Meta:
        model = Job
        fields = ["id", "name", "group", "status", "may_operate"]


class TreeSerializer(serializers.Serializer[Any]):
    groups = GroupSerializer(many=True)
    jobs = TreeJobSerializer(many=True)


class DraftNodeSerializer(serializers.Serializer[Any]):
    key = serializers.UUIDField()
    name = serializers.CharField()
    type = serializers.CharField()
    config = serializers.SerializerMethodField()
    after = serializers.ListField(child=serializers.UUIDField())
    skip = serializers.BooleanField()
    retries = serializers.IntegerField()
    x = serializers.IntegerField()
    y = serializers.IntegerField()
    passes = serializers.ListField(child=serializers.CharField())

    def get_config(self, node: Node) -> dict[str, Any] | None:
        return configs.shown(node)


class JobSummarySerializer(OperableJobSerializer):
    owner = serializers.CharField()
    run_as = serializers.CharField()
    updated_by = serializers.CharField()
    queue = serializers.CharField()

    class Meta:
        model = Job
        fields = [
            *("id", "name", "description", "tags", "group", "owner", "run_as", "queue"),
            *("status", "priority", "timeout_minutes", "max_wait_minutes"),
            *("version", "updated_at", "updated_by", "may_operate"),
        ]


class InputSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    origin = serializers.UUIDField(help_text="The key of the node that outputs it.")
    secret = serializers.BooleanField()


class OutputParameterSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    secret = serializers.BooleanField()


class JobSerializer(JobSummarySerializer):
    merge = serializers.CharField(source="graph.merge")
    inputs = serializers.SerializerMethodField(help_text="The upstream parameters, by node key.")
    outputs = serializers.SerializerMethodField(help_text="The output parameters, by node key.")
    retries = serializers.IntegerField(source="graph.retries")
    params = serializers.DictField(source="graph.own_params", child=serializers.CharField())
    flow_params = serializers.DictField(
        source="graph.flow_params",
        child=serializers.CharField(),
        help_text="Those of its flow. They win over its own.",
    )
    nodes = DraftNodeSerializer(source="graph.nodes", many=True)
    revision = serializers.SerializerMethodField(help_text="The latest revision's number.")
    submitted = serializers.SerializerMethodField(help_text="The draft equals that revision.")
    real_time = serializers.SerializerMethodField(help_text="It works while it is online.")
    may_give_away = serializers.SerializerMethodField(help_text="You may change its owner.")

    class Meta(JobSummarySerializer.Meta):
        fields = [
            *JobSummarySerializer.Meta.fields,
            *("merge", "inputs", "outputs", "retries", "params", "nodes", "revision", "submitted"),
            *("flow_params", "real_time", "may_give_away"),
        ]

    def get_may_give_away(self, job: Job) -> bool:
        actor: Actor = self.context["view"].actor
        return actor.can(Action.DEVELOP) and rights.may_give_away(actor, job)

    def get_real_time(self, job: Job) -> bool:
        return is_real_time(job.graph)

    @extend_schema_field(serializers.DictField(child=InputSerializer(many=True)))
    def get_inputs(self, job: Job) -> dict[str, list[dict[str, Any]]]:
        return {
            key: [
                {"name": name, "origin": one.origin.key, "secret": one.secret}
                for name, one in received.items()
            ]
            for key, received in wiring.inputs(job.graph).items()
        }

    @extend_schema_field(serializers.DictField(child=OutputParameterSerializer(many=True)))
    def get_outputs(self, job: Job) -> dict[str, list[dict[str, Any]]]:
        return {node.key: list(map(asdict, wiring.outputs_of(node))) for node in job.graph.nodes}

    def get_revision(self, job: Job) -> int | None:
        return job.revisions.values_list("number", flat=True).first()

    def get_submitted(self, job: Job) -> bool:
        return revisions.is_submitted(job)


class RevisionSummarySerializer(serializers.ModelSerializer[Revision]):
    author = serializers.CharField()

    class Meta:
        model = Revision
        fields = ["number", "author", "comment", "created_at"]


def notes_field() -> serializers.ListField:
    return serializers.ListField(
        child=serializers.CharField(), help_text="Such as a dependency that seems to be missing."
    )


class SubmittedRevisionSerializer(RevisionSummarySerializer):
    notes = notes_field()

    class Meta(RevisionSummarySerializer.Meta):
        fields = [*RevisionSummarySerializer.Meta.fields, "notes"]


class OnlineJobSerializer(JobSerializer):
    notes = notes_field()

    class Meta(JobSerializer.Meta):
        fields = [*JobSerializer.Meta.fields, "notes"]


class RevisionSerializer(RevisionSummarySerializer):
    document = serializers.SerializerMethodField(help_text="Its graph as YAML.")
    diff = serializers.SerializerMethodField(help_text="From the revision before it.")
    diff_to_draft = serializers.SerializerMethodField()

    class Meta(RevisionSummarySerializer.Meta):
        fields = [*RevisionSummarySerializer.Meta.fields, "document", "diff", "diff_to_draft"]

    def get_document(self, revision: Revision) -> str:
        return yaml_text.write(revisions.shown(revision.graph))

    def get_diff(self, revision: Revision) -> str:
        return revisions.difference(revisions.previous_graph(revision), revision.graph)

    def get_diff_to_draft(self, revision: Revision) -> str:
        return revisions.difference(revision.graph, revision.job.graph)
