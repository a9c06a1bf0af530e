"""A change to many jobs leaves an entry for each that it changed, as if made one by one."""

from collections.abc import Callable, Iterator
from functools import partial

from audit.models import Category
from audit.recording import Deed
from audit.sentences import sentence
from audit.usual import Call
from headrace.core.messages import Message

_AS_SINGLY = {
    "online": "POST job-online",
    "offline": "POST job-offline",
    "freeze": "POST job-freeze",
    "unfreeze": "POST job-unfreeze",
    "remove-schedule": "DELETE job-schedule",
}
_FIELDS = {
    "rename": Message("name"),
    "owner": Message("job owner"),
    "queue": Message("queue"),
    "tags": Message("tags"),
}


def _switched(route: str, call: Call) -> Iterator[Deed]:
    return (sentence(Category.CHANGE, route, one.name) for one in call.view.concerned)


def _changed(field: Message, call: Call) -> Iterator[Deed]:
    for one in call.view.concerned:
        old, new = one.change.before or "—", one.change.after or "—"
        name = new if call.view.action == "rename" else one.name
        message = Message("Changed %(kind)s %(name)s", kind=Message("job"), name=name)
        fact = Message("%(field)s: %(old)s → %(new)s", field=field, old=old, new=new)
        yield Deed(Category.CHANGE, message, name, [fact])


def _scheduled(call: Call) -> Iterator[Deed]:
    for one in call.view.concerned:
        message = Message("Set the schedule of job %(name)s", name=one.name)
        yield Deed(Category.CHANGE, message, one.name, [Message.verbatim(one.change.after)])


def _submitted(call: Call) -> Iterator[Deed]:
    for one in call.view.concerned:
        message = Message(
            "Submitted revision %(number)s of job %(name)s", number=one.change.after, name=one.name
        )
        yield Deed(Category.CHANGE, message, one.name)


DESCRIBED: dict[str, Callable[[Call], Iterator[Deed]]] = {
    **{f"POST bulk-{name}": partial(_switched, route) for name, route in _AS_SINGLY.items()},
    **{f"POST bulk-{name}": partial(_changed, field) for name, field in _FIELDS.items()},
    "POST bulk-schedule": _scheduled,
    "POST bulk-submit": _submitted,
}
