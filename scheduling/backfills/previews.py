"""Telling a user what a plan would do."""

from collections.abc import Iterable, Iterator
from typing import Any

from headrace.core.messages import Message
from headrace.spaces.language import say
from jobs.models import Job, Kind, Status
from scheduling.backfills.plans import Plan

_MOST_NAMED = 10


def preview(plan: Plan) -> dict[str, Any]:
    return {
        "jobs": [_row(plan, job) for job in (*plan.jobs.values(), *plan.left_out)],
        "total": sum(map(len, plan.times.values())),
        "at_once": plan.backfill.at_once,
        "notes": [say(note) for note in _notes(plan)],
    }


def _row(plan: Plan, job: Job) -> dict[str, Any]:
    times, problem = plan.times.get(job.pk, []), plan.problems.get(job.pk)
    return {
        "id": job.pk,
        "name": job.name,
        "status": job.status,
        "runs": len(times),
        "first_time": times[0] if times else None,
        "last_time": times[-1] if times else None,
        "left_out": job.pk not in plan.jobs,
        "problem": say(problem.message) if problem else None,
    }


def _notes(plan: Plan) -> Iterator[Message]:
    running = [job for job in plan.jobs.values() if plan.times[job.pk]]
    if tables := plan.backfill.overwritten:
        yield Message(
            "Overwritten whole: %(tables)s. So one date at a time goes through all the jobs, "
            "and such a table is left with the rows of the last date.",
            tables=_listed(tables),
        )
        if any(job.status == Status.ONLINE for job in running):
            yield Message(
                "Scheduled runs use those tables too. "
                "If one will be due meanwhile, take its job offline first."
            )
    if unscheduled := [job.name for job in running if job.pk not in plan.network.specs]:
        yield Message(
            "Without a schedule, and so planned for 00:00 of each date: %(jobs)s.",
            jobs=_listed(unscheduled),
        )
    needed = {one for job in running for one, _ in plan.network.links.get(job.pk, ())}
    outside = Job.objects.filter(pk__in=needed - plan.jobs.keys()).order_by("name")
    if names := list(outside.values_list("name", flat=True)):
        yield Message(
            "Upstream, and not run here: %(jobs)s. Their runs for these dates must have "
            "succeeded. Where they have none, a backfill goes ahead without.",
            jobs=_listed(names),
        )
    if plan.origin and plan.origin.kind == Kind.MANUAL:
        yield Message(
            "This run was started by hand. Its job runs for the planned time shown, "
            "with its submitted nodes and parameters."
        )


def _listed(names: Iterable[str]) -> Message:
    names = list(names)
    listed = Message.verbatim(", ".join(names[:_MOST_NAMED]))
    if (more := len(names) - _MOST_NAMED) > 0:
        return Message("%(names)s and %(count)s more", names=listed, count=more)
    return listed
