"""Backfills and their steps, as pages and the API show them."""

from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from headrace.core.messages import Message
from headrace.spaces.access import Actor
from jobs.models import State
from jobs.states import UNSUCCESSFUL
from scheduling.backfills.models import Backfill, Step


def backfills_of(actor: Actor) -> QuerySet[Backfill]:
    def counted(condition: Q) -> Coalesce:
        steps = Step.objects.filter(condition, backfill=OuterRef("pk")).order_by()
        return Coalesce(Subquery(steps.values("backfill").annotate(n=Count("*")).values("n")), 0)

    return (
        Backfill.objects.filter(space=actor.space)
        .select_related("space", "started_by")
        .annotate(
            total=counted(Q()),
            succeeded=counted(Q(state=State.SUCCEEDED)),
            unsuccessful=counted(Q(state__in=UNSUCCESSFUL)),
        )
    )


def steps_of(backfill: Backfill) -> QuerySet[Step]:
    shown = ("plan_time", "state", "backfill_id", "job__name", "run__error", "run__waiting_for")
    return backfill.steps.select_related("job", "run").only(*shown)


def reason_of(backfill: Backfill) -> Message | None:
    """Why it has failed, or stands still."""
    steps = steps_of(backfill)
    if backfill.state == State.FAILED:
        step = steps.filter(state__in=UNSUCCESSFUL).first()
        if step is None:
            return Message("What had failed has been run again. Resume the backfill to go on.")
    elif backfill.finished or backfill.steps.filter(state=State.RUNNING).exists():
        return None
    elif backfill.waiting_for:
        return Message.from_json(backfill.waiting_for)
    else:
        step = steps.filter(state__in=(State.WAITING, State.QUEUED)).first()
    if step is None or step.run is None or not (said := step.run.error or step.run.waiting_for):
        return None
    return Message(
        "%(job)s for %(time)s: %(reason)s",
        job=step.job,
        time=f"{step.plan_time.astimezone(backfill.space.zone):%Y-%m-%d %H:%M}",
        reason=Message.from_json(said),
    )
