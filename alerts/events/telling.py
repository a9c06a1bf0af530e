"""Handing events to their channels."""

from datetime import timedelta

from django.db import transaction
from django.db.models.functions import Now

from alerts.delivery import Notice, enqueue
from alerts.models import Event, Rule
from alerts.rules.recipients import addresses_of
from alerts.wording import letters
from jobs.engine.tick import alone

_BATCH = 100
_PAUSE_AFTER_FAILURE = timedelta(minutes=1)


def tell_events() -> None:
    due = Event.objects.filter(tell_at__lte=Now()).order_by("tell_at")
    if not due.exists():
        return
    with transaction.atomic():
        events = list(due.select_for_update(skip_locked=True).prefetch_related("run")[:_BATCH])
        rules = (
            Rule.objects.select_related("job__space", "job__owner", "channel")
            .defer("job__draft")
            .prefetch_related("members")
            .filter(enabled=True)
            .in_bulk({event.rule_id for event in events})
        )
        settled = [event.pk for event in events if event.rule_id not in rules]
        for event in events:
            if event.rule_id in rules:
                event.rule = rules[event.rule_id]
                with alone(f"alert rule {event.rule_id}"), transaction.atomic():
                    enqueue([_notice(event)])
                    settled.append(event.pk)
        taken = Event.objects.filter(pk__in=[event.pk for event in events])
        taken.filter(pk__in=settled).update(tell_at=None)
        taken.exclude(pk__in=settled).update(tell_at=Now() + _PAUSE_AFTER_FAILURE)


def _notice(event: Event) -> Notice:
    rule = event.rule
    subject, body = letters.write_anyhow(event)
    return Notice(
        channel=rule.channel,
        event=f"event:{event.pk}",
        subject=subject,
        body=body,
        recipients=addresses_of(rule.channel, rule.members.all(), rule.addresses),
        job=rule.job,
        run=event.run,
        trigger=rule.trigger,
    )
