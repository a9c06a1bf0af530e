"""Giving many jobs one owner, queue, set of tags or timing."""

from collections.abc import Callable
from typing import Any, Literal

from pydantic import Field

from headrace.core.errors import Refused, inside
from headrace.core.messages import Message
from headrace.core.specs import parse
from headrace.spaces.access import Action, Actor
from headrace.spaces.members import developer_named
from jobs import drafts, rights
from jobs.models import Job, Queue
from scheduling import schedules
from scheduling.specs import ScheduleSpec
from scheduling.timing import Timing
from workflows.bulk import outcomes
from workflows.bulk.outcomes import Change, Outcome, Selection


class NewOwner(Selection):
    owner: str


class NewQueue(Selection):
    queue: str


class Tagging(Selection):
    mode: Literal["add", "remove", "replace"] = Field("add", description="What to do with them.")
    tags: drafts.Tags

    def applied_to(self, tags: list[str]) -> list[str]:
        if self.mode == "remove":
            return [tag for tag in tags if tag not in self.tags]
        return list(dict.fromkeys([*tags, *self.tags] if self.mode == "add" else self.tags))


class NewTiming(Selection, Timing):
    """The times of a schedule. Each job keeps its first and last day, and its rules for delays."""


def set_owner(actor: Actor, wanted: NewOwner) -> list[Outcome]:
    names = outcomes.chosen(actor, Action.DEVELOP, wanted)
    developer_named(actor, wanted.owner, at="owner")
    return _set_each(actor, names, "owner", lambda job: wanted.owner)


def set_queue(actor: Actor, wanted: NewQueue) -> list[Outcome]:
    names = outcomes.chosen(actor, Action.DEVELOP, wanted)
    queue = Queue.objects.filter(name=wanted.queue).first()
    if queue is None:
        raise Refused(Message("There is no queue %(name)s.", name=wanted.queue), at="queue")
    with inside("queue"):
        rights.require_queue(actor, queue)
    return _set_each(actor, names, "queue", lambda job: wanted.queue)


def set_tags(actor: Actor, tagging: Tagging) -> list[Outcome]:
    names = outcomes.chosen(actor, Action.DEVELOP, tagging)
    if not tagging.tags and tagging.mode != "replace":
        raise Refused(Message("This cannot be empty."), at="tags")
    return _set_each(actor, names, "tags", lambda job: tagging.applied_to(job.tags))


def set_timing(actor: Actor, wanted: NewTiming) -> list[Outcome]:
    timing = wanted.model_dump(mode="json", include=set(Timing.model_fields), exclude_none=True)

    def step(job: Job) -> Change | None:
        with drafts.locked(job):
            stored = schedules.schedule_of(job)
            old = stored.spec if stored else {}
            kept = {key: value for key, value in old.items() if key not in Timing.model_fields}
            spec = parse(ScheduleSpec, timing | kept)
            if stored and stored.parsed == spec:
                return None
            schedules.set_schedule(actor, job, spec)
        return Change(", ".join(stored.parsed.lines) if stored else "", ", ".join(spec.lines))

    names = outcomes.chosen(actor, Action.DEVELOP, wanted)
    return outcomes.take_each(actor, Action.DEVELOP, names, step)


def remove_schedules(actor: Actor, selection: Selection) -> list[Outcome]:
    def step(job: Job) -> Change | None:
        stored = schedules.schedule_of(job)
        if stored is None:
            return None
        schedules.remove_schedule(actor, job)
        return Change(", ".join(stored.parsed.lines))

    names = outcomes.chosen(actor, Action.DEVELOP, selection)
    return outcomes.take_each(actor, Action.DEVELOP, names, step)


def _set_each(
    actor: Actor, names: dict[int, str], key: str, value_for: Callable[[Job], Any]
) -> list[Outcome]:
    def step(job: Job) -> Change | None:
        before, version = _in_words(getattr(job, key)), job.version
        job = drafts.change_job(
            actor, job, parse(drafts.Properties, {key: value_for(job)}), version
        )
        return None if job.version == version else Change(before, _in_words(getattr(job, key)))

    return outcomes.take_each(actor, Action.DEVELOP, names, step)


def _in_words(value: object) -> str:
    return ", ".join(value) if isinstance(value, list) else str(value)
