"""Making the runs of a backfill's next steps. Their dependencies hold them as they do any run."""

from collections.abc import Sequence
from datetime import datetime
from itertools import takewhile

from django.db.models import Exists, OuterRef, Q

from headrace.core.errors import Forbidden, HeadraceError
from headrace.core.messages import Message
from headrace.spaces.access import Actor, find_actor
from jobs import runs
from jobs.engine import transitions
from jobs.graphs import Graph
from jobs.models import Job, Kind, Revision, Run, State, Status, Wait
from jobs.states import UNFINISHED
from scheduling import planning
from scheduling.backfills import holds, plans
from scheduling.backfills.models import Backfill, Step
from scheduling.models import Dependency, PlannedTime

Standing = dict[tuple[int, datetime], Run]


def make_runs(backfill: Backfill, due: Sequence[Step], *, opens_a_round: bool) -> list[Run]:
    """For as many of the steps, from the first on, as need not wait. The backfill is locked."""
    if opens_a_round and (reason := _reason_to_wait(backfill)):
        backfill.waiting_for = reason.to_json()
        return []
    # A job that is being changed is left for the next tick, as the scheduler leaves it.
    unlocked = Job.objects.select_for_update(no_key=True, skip_locked=True, of=["self"])
    jobs = unlocked.select_related("queue").defer("draft").in_bulk({step.job_id for step in due})
    due = list(takewhile(lambda step: step.job_id in jobs, due))
    standing = _standing(due)
    due = list(takewhile(lambda step: _make_way(backfill, standing.get(_key(step))), due))
    if not due:
        return []
    actor = find_actor(backfill.started_by_id, backfill.space.key)
    revisions = plans.latest_revisions(jobs)
    made = []
    for step in due:
        revision, graph = revisions[step.job_id]
        run = _run_of(backfill, jobs[step.job_id], revision, step.plan_time)
        if backfill.rerun_of and (replaced := standing.get(_key(step))):
            run.kind = replaced.kind  # as any rerun does, which decides about watermarks
        _fill(run, graph, actor)
        made.append((run, graph))
    transitions.create(made)
    planning.stand_for_their_times([run for run, _ in made])
    for step, (run, _) in zip(due, made, strict=True):
        step.run, step.state = run, run.state
    Step.objects.bulk_update(due, ["run", "state"])
    return [run for run, _ in made]


def _key(step: Step) -> tuple[int, datetime]:
    return step.job_id, step.plan_time


def _standing(steps: Sequence[Step]) -> Standing:
    rows = PlannedTime.objects.filter(
        job__in={step.job_id for step in steps}, plan_time__in={step.plan_time for step in steps}
    )
    return {(row.job_id, row.plan_time): row.run for row in rows.select_related("run")}


def _make_way(backfill: Backfill, run: Run | None) -> bool:
    """A run that still waits is replaced. One that is queued or running may finish first."""
    if run is None or run.finished:
        return True
    reason = Message("Backfill %(id)s took over this planned time.", id=backfill.pk)
    if run.state == State.WAITING and transitions.withdraw(run.pk, reason):
        return True
    backfill.waiting_for = Message(
        "Run %(run)s is still at work on the next planned time.", run=run.pk
    ).to_json()
    return False


def _reason_to_wait(backfill: Backfill) -> Message | None:
    jobs = Job.objects.filter(
        Exists(backfill.steps.filter(job=OuterRef("pk"))), space=backfill.space
    )
    ids = list(jobs.values_list("pk", flat=True))
    outside = Dependency.objects.filter(job__in=ids).exclude(upstream__in=ids).values("upstream")
    # Only for an older one that does not need these jobs, so that two never wait for each other.
    older = Backfill.objects.filter(state=State.RUNNING, space=backfill.space, pk__lt=backfill.pk)
    held = Step.objects.filter(
        backfill=OuterRef("pk"),
        state=State.WAITING,
        run__in=Wait.objects.filter(on_job__in=ids).values("run"),
    )
    older = older.exclude(Exists(held))
    feeding = Step.objects.filter(backfill__in=older, state=Step.PENDING, job__in=outside)
    if found := feeding.order_by().values_list("backfill", "job__name")[:1]:
        return Message(
            "It waits for backfill %(id)s, which runs the upstream job %(job)s.",
            id=found[0][0],
            job=found[0][1],
        )
    if backfill.overwritten:
        others = Run.objects.filter(job__in=ids, state__in=UNFINISHED).exclude(kind=Kind.TRIAL)
        others = others.filter(holds.UNDER_WAY | Q(waits__kind=holds.MID_DATE))
        if run := others.select_related("job").first():
            return Message("It waits for run %(run)s of %(job)s.", run=run.pk, job=run.job)
    return None


def _run_of(backfill: Backfill, job: Job, revision: Revision, planned: datetime) -> Run:
    run = Run(
        space=backfill.space,
        job=job,
        kind=Kind.BACKFILL,
        snapshot_id=revision.snapshot_id,
        revision=revision.number,
        plan_time=planned,
        started_by_id=backfill.started_by_id,
    )
    runs.follow_policy(run, job)
    return run


def _fill(run: Run, graph: Graph, actor: Actor | None) -> None:
    """Give it its parameters, or the reason why it cannot run: rights may have been revoked."""
    if run.job.status == Status.FROZEN:
        run.state, run.error = State.FROZEN, planning.FROZEN.to_json()
        return
    try:
        if actor is None:
            raise Forbidden(Message("Whoever started the backfill is no longer a member."))
        run.params = plans.values_for(actor, run.job, graph, run.plan_time)
    except HeadraceError as error:
        run.state, run.error = State.FAILED, error.message.to_json()
