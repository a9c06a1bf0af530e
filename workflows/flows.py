"""Making, changing, submitting and deleting flows."""

from collections.abc import Callable, Iterator, Mapping

from django.db.models import Q, QuerySet
from django.db.models.functions import Length
from django.utils import timezone
from pydantic import Field

from headrace.core.errors import Conflict, Refused
from headrace.core.messages import Message
from headrace.core.specs import Description, Name, Spec
from headrace.spaces.access import Action, Actor
from headrace.spaces.registry import Link
from headrace.spaces.uniqueness import unique
from jobs import catalogue, revisions
from jobs.groups import Id
from jobs.models import Job, Revision, Status
from jobs.parameters import Parameters, evaluate_all
from workflows import folders, members, parameters, signals
from workflows.locking import locked
from workflows.models import Flow

_MAX_NAMED = 10

# Each tells whether a flow has changes to submit besides those of its jobs.
change_finders: list[Callable[[Flow], bool]] = []


class FlowMove(Spec):
    folder: Id | None = None


class NewFlow(FlowMove):
    name: Name
    description: Description = ""
    params: Parameters = {}


class FlowChange(Spec):
    """What is left out stays as it is."""

    version: int = Field(description="Of the flow as it was read. If it has moved on: 409.")
    name: Name | None = None
    description: Description | None = None
    params: Parameters | None = Field(None, description="All of them.")


class FlowDeletion(Spec):
    keep_jobs: bool = Field(False, description="Move its jobs out instead of deleting them.")


def flows_of(actor: Actor) -> QuerySet[Flow]:
    return actor.space.flows.select_related("updated_by")


def flow_named(actor: Actor, name: str) -> Flow:
    flow = flows_of(actor).filter(name=name).first()
    if flow is None:
        raise Refused(Message("There is no flow %(name)s.", name=name))
    return flow


def jobs_in(actor: Actor, flow: Flow) -> QuerySet[Job]:
    return catalogue.jobs_of(actor).filter(flow_member__flow=flow).order_by("pk")


def search(actor: Actor, words: str, limit: int) -> Iterator[Link]:
    found = actor.space.flows.filter(Q(name__icontains=words) | Q(description__icontains=words))
    for flow in found.order_by(Length("name"), "name")[:limit]:
        yield Link("flow", flow.name, flow.get_absolute_url(), flow.description[:200])


def create_flow(actor: Actor, new: NewFlow) -> Flow:
    actor.require(Action.DEVELOP)
    _require_valid(actor, new.params)
    with locked(actor.space), unique(_name_taken(new.name)):
        return Flow.objects.create(
            space=actor.space,
            name=new.name,
            description=new.description,
            folder=folders.find_folder(actor, new.folder, at="folder"),
            param_pairs=list(new.params.items()),
            updated_by=actor.user,
        )


def change_flow(actor: Actor, flow: Flow, change: FlowChange) -> Flow:
    actor.require(Action.DEVELOP)
    _require_valid(actor, change.params or {})
    with locked(actor.space, flow):
        if change.version != flow.version:
            message = Message(
                "%(user)s has changed this flow since you opened it. Nothing was saved.",
                user=flow.updated_by,
            )
            raise Conflict(message)
        given = change.model_dump(include={"name", "description"}, exclude_none=True)
        if change.params is not None:
            given["param_pairs"] = [list(pair) for pair in change.params.items()]
        fields = {name: value for name, value in given.items() if value != getattr(flow, name)}
        if not fields:
            return flow
        with unique(_name_taken(change.name or flow.name)):
            Flow.objects.filter(pk=flow.pk).update(
                **fields, version=flow.version + 1, updated_at=timezone.now(), updated_by=actor.user
            )
        flow.refresh_from_db()
        if "param_pairs" in fields:
            for job in jobs_in(actor, flow).select_for_update(no_key=True, of=["self"]):
                parameters.hand_down(actor, job, flow.params)
    return flow


def move_flow(actor: Actor, flow: Flow, move: FlowMove) -> None:
    actor.require(Action.DEVELOP)
    with locked(actor.space, flow):
        flow.folder = folders.find_folder(actor, move.folder, at="folder")
        flow.save(update_fields=["folder"])


def submit_flow(
    actor: Actor, flow: Flow, submission: revisions.Submission
) -> list[tuple[Revision, bool]]:
    """All its jobs or none. Gives each job's latest revision, and whether it is a new one."""
    actor.require(Action.DEVELOP)
    jobs = list(jobs_in(actor, flow))
    if not jobs:
        raise Refused(Message("This flow has no jobs yet."))
    revisions.check_each(actor, jobs)
    with locked(actor.space, flow):
        if set(flow.members.values_list("job", flat=True)) != {job.pk for job in jobs}:
            raise Conflict(Message("The flow's jobs have just changed. Submit it again."))
        flow.submitted_at = timezone.now()
        flow.save(update_fields=["submitted_at"])
        signals.flow_submitting.send(Flow, actor=actor, flow=flow)
        return revisions.record(actor, jobs, submission)


def delete_flow(actor: Actor, flow: Flow, how: FlowDeletion) -> None:
    actor.require(Action.DEVELOP)
    with locked(actor.space, flow):
        jobs = list(jobs_in(actor, flow).select_for_update(no_key=True, of=["self"]))
        if online := sorted(job.name for job in jobs if job.status == Status.ONLINE):
            message = Message(
                "Freeze the flow's online jobs or take them offline first (%(count)s in all): "
                "%(jobs)s.",
                count=len(online),
                jobs=", ".join(online[:_MAX_NAMED]),
            )
            raise Conflict(message)
        signals.flow_deleting.send(Flow, actor=actor, flow=flow)
        if how.keep_jobs:
            members.move(actor, jobs, None)
        else:
            catalogue.delete_jobs(actor, jobs)
        flow.delete()


def _require_valid(actor: Actor, params: Mapping[str, str]) -> None:
    evaluate_all(params, timezone.localtime(timezone=actor.space.zone))


def _name_taken(name: str) -> Message:
    return Message("Another flow is named %(name)s.", name=name)
