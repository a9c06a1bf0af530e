"""Starting, cancelling and resuming backfills."""

from django.db import transaction
from django.db.models import Max, Min, QuerySet

from headrace.core.errors import Conflict, Forbidden, Problem, Refused
from headrace.core.messages import Message
from headrace.spaces.access import Action, Actor
from jobs import drafts, rights, runs
from jobs.engine import admission
from jobs.models import Job, State, Status
from jobs.states import UNSUCCESSFUL
from scheduling.backfills import plans, progress, rounds
from scheduling.backfills.models import Backfill, Step
from scheduling.backfills.selection import BackfillSpec

_MOST_PROBLEMS = 20


def start(actor: Actor, spec: BackfillSpec) -> Backfill:
    plan = plans.plan(actor, spec)
    if problems := list(plan.problems.values())[:_MOST_PROBLEMS]:
        if forbidden := next((one for one in problems if isinstance(one, Forbidden)), None):
            raise forbidden
        raise Refused.for_all([Problem(one.message) for one in problems])
    backfill = plan.backfill
    steps = rounds.in_rounds(plan.network, plan.times, apart=bool(backfill.overwritten))
    if not steps:
        raise Refused(Message("No planned time of these jobs has passed on these dates."))
    with transaction.atomic():
        drafts.lock_space(actor.space)
        if actor.space.jobs.filter(pk__in=plan.jobs).count() < len(plan.jobs):
            raise Conflict(Message("One of the jobs has just been deleted."))
        backfill.save()
        Step.objects.bulk_create(
            (
                Step(backfill=backfill, round=number, job_id=job, plan_time=planned)
                for number, job, planned in steps
            ),
            batch_size=5000,
        )
        _require_no_rival(backfill)
    progress.advance(backfill.pk)
    return backfill


def cancel(actor: Actor, backfill: Backfill) -> None:
    """One that has failed may still have runs that wait for the failed one."""
    _require_jobs(actor, backfill)
    open_ones = Backfill.objects.filter(pk=backfill.pk, state__in=(State.RUNNING, State.FAILED))
    if not open_ones.update(state=State.RUNNING, cancelled_by=actor.user, finished_at=None):
        raise Conflict(Message("Backfill %(id)s has already finished.", id=backfill.pk))
    progress.advance(backfill.pk)


def resume(actor: Actor, backfill: Backfill) -> None:
    """Its runs are resumed, not rerun, so that no node that has committed writes again."""
    jobs = _require_jobs(actor, backfill)
    with transaction.atomic():
        drafts.lock_space(actor.space)
        current = Backfill.objects.select_for_update(no_key=True).get(pk=backfill.pk)
        if current.state not in (State.FAILED, State.CANCELLED):
            raise Conflict(Message("Only a backfill that failed or was cancelled can be resumed."))
        if frozen := next((job for job in jobs if job.status == Status.FROZEN), None):
            raise Conflict(Message("%(job)s is frozen. Unfreeze it first.", job=frozen))
        _require_no_rival(current)
        progress.catch_up(current)
        current.steps.filter(state__in=UNSUCCESSFUL, run=None).update(state=Step.PENDING)
        unsuccessful = current.steps.filter(state__in=UNSUCCESSFUL).select_related("run__job")
        list(_jobs_of(current).select_for_update(no_key=True).values_list("pk"))
        how = runs.Repetition()
        queues = {runs.take_up_again(actor, step.run, how) for step in unsuccessful if step.run}
        current.state, current.finished_at, current.cancelled_by = State.RUNNING, None, None
        current.started_by = actor.user
        current.save()
    for queue in queues:
        admission.admit(queue.pk)
    progress.advance(backfill.pk)


def _jobs_of(backfill: Backfill) -> QuerySet[Job]:
    return Job.objects.filter(pk__in=backfill.steps.values("job")).defer("draft").order_by("pk")


def _require_jobs(actor: Actor, backfill: Backfill) -> list[Job]:
    actor.require(Action.OPERATE)
    jobs = list(_jobs_of(backfill))
    for job in jobs:
        rights.require(actor, Action.OPERATE, job)
    return jobs


def _require_no_rival(backfill: Backfill) -> None:
    """Two would run a time twice or, where a table is overwritten, mix their dates."""
    span = backfill.steps.aggregate(first=Min("plan_time"), last=Max("plan_time"))
    others = Backfill.objects.filter(space=backfill.space_id, state=State.RUNNING)
    for other in others.exclude(pk=backfill.pk) if span["first"] else ():
        shared = other.steps.filter(job__in=_jobs_of(backfill))
        if not (backfill.overwritten or other.overwritten):
            shared = shared.filter(plan_time__range=(span["first"], span["last"]))
        if name := shared.values_list("job__name", flat=True).first():
            message = Message(
                "Backfill %(id)s is still running %(job)s. Wait for it, or cancel it.",
                id=other.pk,
                job=name,
            )
            raise Conflict(message)
