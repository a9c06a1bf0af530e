"""An event as a subject and a body, in its channel's language."""

from datetime import datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from django.conf import settings
from django.urls import reverse
from django.utils import translation

from alerts.models import Event, Rule
from alerts.wording import sandbox
from headrace.core.errors import Refused, inside
from headrace.core.messages import Message, storable
from headrace.spaces.language import say
from jobs.parameters import business_date
from jobs.states import State

LONGEST_SUBJECT = 200
LONGEST_BODY = 8000
LONGEST_REASON = 1000

VARIABLES = {
    "summary": Message("What happened, in one line"),
    "reason": Message("The error, or what the run is waiting for"),
    "job": Message("The job's name"),
    "space": Message("The space's name"),
    "owner": Message("The job's owner"),
    "run": Message("The run's number"),
    "state": Message("The run's state"),
    "plan_time": Message("The planned time"),
    "business_date": Message("The business date"),
    "rows": Message("The rows written, for a row count"),
    "link": Message("The address of the run's page"),
}
_SUBJECT = "[Headrace] {{ summary }}"
_BODY = Message(
    "{{ reason }}\n"
    "Space: {{ space }}\n"
    "State: {{ state }}\n"
    "Planned time: {{ plan_time }}\n"
    "{{ link }}"
)


class Letter(NamedTuple):
    subject: str
    body: str


def default_template(language: str) -> Letter:
    with translation.override(language):
        return Letter(_SUBJECT, say(_BODY))


def write(event: Event) -> Letter:
    """By the rule's template, which is refused if it cannot be filled in."""
    rule = event.rule
    default = default_template(rule.channel.language)
    return _filled(Letter(rule.subject or default.subject, rule.body or default.body), event)


def write_anyhow(event: Event) -> Letter:
    """A template that fails on this event's values must not cost the alert."""
    try:
        return write(event)
    except Refused as refusal:
        subject, body = _filled(default_template(event.rule.channel.language), event)
        note = Message("This is the default text. %(problem)s", problem=refusal.message)
        return Letter(subject, f"{in_language_of(event.rule, note)}\n{body}")


def in_language_of(rule: Rule, message: Message) -> str:
    with translation.override(rule.channel.language):
        return say(message)


def clock(moment: datetime, zone: ZoneInfo) -> str:
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M:%S}"


def _filled(template: Letter, event: Event) -> Letter:
    with translation.override(event.rule.channel.language):
        values = _values(event)
    with inside("subject"):
        subject = " ".join(sandbox.render(template.subject, values).split())
    with inside("body"):
        body = sandbox.render(template.body, values).strip()
    subject = subject or str(values["summary"])
    return Letter(_cut(subject, LONGEST_SUBJECT), _cut(body, LONGEST_BODY))


def _values(event: Event) -> dict[str, str | int]:
    job = event.rule.job
    zone = job.space.zone
    return {
        "summary": say(Message.from_json(event.summary)),
        "reason": _cut(say(Message.from_json(event.reason)), LONGEST_REASON),
        "job": job.name,
        "space": job.space.name,
        "owner": job.owner.username,
        "run": event.run_id or "",
        "state": str(State(event.state).label) if event.state else say(Message("No run yet")),
        "plan_time": clock(event.plan_time, zone),
        "business_date": business_date(event.plan_time, zone).isoformat(),
        "rows": "" if event.rows is None else event.rows,
        "link": _link(event),
    }


def _link(event: Event) -> str:
    if not settings.PUBLIC_URL:
        return ""
    job = event.rule.job
    if event.run_id is None:
        return f"{settings.PUBLIC_URL}{job.get_absolute_url()}"
    path = reverse("run-detail", kwargs={"space": job.space.key, "pk": event.run_id})
    return f"{settings.PUBLIC_URL}{path}"


def _cut(text: str, limit: int) -> str:
    text = storable(text)  # a template can spell any character by an escape
    return text if len(text) <= limit else f"{text[: limit - 1]}…"
