"""Making and storing events."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction

from alerts.models import Event, Rule
from alerts.wording import sentences
from alerts.wording.letters import clock
from headrace.core.messages import Message
from jobs.models import Run
from jobs.states import State


def about(
    rule: Rule,
    run: Run,
    reason: Message,
    occasion: datetime | None = None,
    rows: int | None = None,
) -> Event:
    """The run may be one that was never stored: it has only a planned time and a state, or none."""
    return Event(
        rule=rule,
        run_id=run.pk,
        occasion=occasion or run.queued_at,
        plan_time=run.plan_time,
        state=run.state,
        summary=sentences.summary(rule, rule.job.name, run.state).to_json(),
        reason=reason.to_json(),
        rows=rows,
    )


def standing(rule: Rule, run: Run) -> Message:
    """How the run ended, or why it has not."""
    zone = rule.job.space.zone
    if stored := run.error or run.waiting_for:
        return Message.from_json(stored)
    if run.state == State.CANCELLED:
        return Message("It was stopped by hand.")
    if run.started_at is None or run.state == State.QUEUED:
        return Message("It has not started.")
    started = clock(run.started_at, zone)
    if run.finished_at is None:
        return Message("It started at %(started)s and is still running.", started=started)
    finished = clock(run.finished_at, zone)
    return Message("It ran from %(started)s to %(finished)s.", started=started, finished=finished)


def store(events: Sequence[Event]) -> None:
    """Those that are known already are left out."""
    if events:
        # The savepoint keeps a failure here from spoiling the transaction of a run.
        with transaction.atomic():
            Event.objects.bulk_create(events, ignore_conflicts=True)
