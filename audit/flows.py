"""What a call of a business flow's routes did, in words."""

from collections.abc import Iterator

from audit import objects
from audit.models import Category
from audit.recording import Deed
from audit.usual import Call
from headrace.core.messages import Message


def _created_job(call: Call) -> Iterator[Deed]:
    job = call.reply["name"]
    message = Message("Created job %(job)s in business flow %(name)s", job=job, name=call.name)
    yield Deed(Category.CHANGE, message, job)


def _added_jobs(call: Call) -> Iterator[Deed]:
    for job in call.view.concerned:
        message = Message("Moved job %(job)s into business flow %(name)s", job=job, name=call.name)
        yield Deed(Category.CHANGE, message, job.name)


def _removed_jobs(call: Call) -> Iterator[Deed]:
    for job in call.view.concerned:
        message = Message(
            "Moved job %(job)s out of business flow %(name)s", job=job, name=call.name
        )
        yield Deed(Category.CHANGE, message, job.name)


def _arranged(call: Call) -> Iterator[Deed]:
    message = Message("Arranged the canvas of business flow %(name)s", name=call.name)
    yield Deed(Category.CHANGE, message, call.name, repeats=True)


def _submitted(call: Call) -> Iterator[Deed]:
    for revision in call.view.concerned:
        name = revision.job.name
        message = Message(
            "Submitted revision %(number)s of job %(name)s", number=revision.number, name=name
        )
        yield Deed(Category.CHANGE, message, name)
    message = Message("Submitted business flow %(name)s", name=call.name)
    yield Deed(Category.CHANGE, message, call.name)


def _deleted(call: Call) -> Iterator[Deed]:
    for name in call.view.concerned:
        message = Message("Deleted %(kind)s %(name)s", kind=Message("job"), name=name)
        yield Deed(Category.CHANGE, message, name)
    yield objects.deleted(call.target)


DESCRIBED = {
    "POST flow-create-job": _created_job,
    "POST flow-add-jobs": _added_jobs,
    "POST flow-remove-jobs": _removed_jobs,
    "POST flow-layout": _arranged,
    "POST flow-submit": _submitted,
    "DELETE flow-detail": _deleted,
}
