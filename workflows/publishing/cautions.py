"""What a preview warns of, because a list of differences would not show it."""

from collections.abc import Iterable, Iterator

from django.db.models import Q

from headrace.core.messages import Message
from headrace.spaces.access import Actor
from headrace.warehouse import sharing
from jobs import revisions
from jobs.models import Job, Reference, Status
from scheduling.models import Dependency
from workflows.dependencies import documents as dependencies
from workflows.dependencies.models import end_of
from workflows.publishing.outcomes import Footprint, State, mark_of
from workflows.publishing.plans import Plan

_MAX_NAMED = 20


def before_publishing(target: Actor, plan: Plan) -> Iterator[Message]:
    jobs = list(plan.jobs.values())
    if edited := revisions.unsubmitted(jobs):
        yield Message(
            "These jobs have unsubmitted changes in the target, which are overwritten: %(jobs)s.",
            jobs=_some(job.name for job in jobs if job.pk in edited),
        )
    yield from _of_deletions(plan)
    in_force = dependencies.entries(target.space, submitted=True)
    for packed in plan.contents.flows:
        if packed.whole or (flow := plan.flows.get(packed.origin)) is None:
            continue
        if packed.depends_on != in_force.get(end_of(flow), []):
            yield Message(
                "Flow %(flow)s keeps its own dependencies, which are not the package's. "
                "To replace them, publish it whole.",
                flow=flow,
            )
        if kept := [name for name, text in packed.params if flow.params.get(name, text) != text]:
            yield Message(
                "Flow %(flow)s keeps its own values of these parameters: %(names)s.",
                flow=flow,
                names=_some(kept),
            )
        added = [name for name, _ in packed.params if name not in flow.params]
        if added and flow.members.exclude(job__in=jobs).exists():
            yield Message(
                "Flow %(flow)s gets new parameters, which reach its other jobs when those are "
                "next submitted: %(names)s.",
                flow=flow,
                names=_some(added),
            )
    if plan.package.space.time_zone != target.space.time_zone:
        yield Message(
            "Schedules follow the target's time zone, %(zone)s, not %(other)s.",
            zone=target.space.time_zone,
            other=plan.package.space.time_zone,
        )


def after_publishing(target: Actor, plan: Plan, online: bool) -> Iterator[Message]:
    jobs = Job.objects.filter(pk__in=[job.pk for job in plan.jobs.values()])
    if online and (offline := jobs.filter(status=Status.OFFLINE).values_list("name", flat=True)):
        yield Message(
            "These jobs have no schedule, and stay offline: %(jobs)s.", jobs=_some(offline)
        )
    yield from of_offline_upstreams(plan)
    used = Reference.objects.filter(
        job__in=jobs, submitted=True, resource__kind=sharing.RESOURCE_KIND
    )
    shared = sharing.shared_with(target).values_list("full_name", flat=True)  # type: ignore[misc]
    if closed := set(used.values_list("resource__name", flat=True)) - set(shared):
        yield Message(
            "The jobs read tables of other spaces that are not shared with the target: %(tables)s.",
            tables=_some(closed),
        )


def of_offline_upstreams(plan: Plan) -> Iterator[Message]:
    jobs = list(plan.jobs.values())
    stalled = Dependency.objects.filter(
        Q(job__in=jobs) | Q(upstream__in=jobs),
        job__status=Status.ONLINE,
        upstream__status=Status.OFFLINE,
    )
    if names := set(stalled.values_list("job__name", "upstream__name")):
        yield Message(
            "These online jobs depend on jobs that are offline (%(upstreams)s), and will wait "
            "for them: %(jobs)s.",
            upstreams=_some({upstream for _, upstream in names}),
            jobs=_some({job for job, _ in names}),
        )


def before_rollback(state: State, footprint: Footprint, plan: Plan) -> Iterator[Message]:
    edited = [
        entry["name"]
        for (section, _), entry in state.items()
        if footprint.left.get(section, {}).get(entry["name"]) != mark_of(entry)
    ]
    if edited:
        yield Message(
            "These were changed after the release, and those changes are lost: %(names)s.",
            names=_some(edited),
        )
    yield from _of_deletions(plan)
    if back := [one.name for one in plan.contents.jobs if one.origin not in plan.jobs]:
        yield Message(
            "These jobs come back without their runs, watermarks and lists of loaded files, so an "
            "incremental load starts from the beginning: %(jobs)s.",
            jobs=_some(back),
        )


def _of_deletions(plan: Plan) -> Iterator[Message]:
    if plan.doomed_jobs:
        yield Message(
            "These jobs are deleted, with their runs and watermarks: %(jobs)s.",
            jobs=_some(job.name for job in plan.doomed_jobs),
        )


def _some(names: Iterable[str]) -> str:
    ordered = sorted(names)
    return ", ".join(ordered[:_MAX_NAMED]) + ("…" if ordered[_MAX_NAMED:] else "")
