"""What a call of a flow's debug routes did, in words."""

from collections.abc import Iterator

from audit.models import Category
from audit.recording import Deed
from audit.usual import Call
from headrace.core.messages import Message
from workflows.debugging.models import Step

_MAX_NAMED = 20


def _names(call: Call) -> list[Message]:
    runs = call.view.concerned
    names = ", ".join(run.job.name for run in runs[:_MAX_NAMED])
    if len(runs) > _MAX_NAMED:
        return [Message("%(name)s and %(count)s more", name=names, count=len(runs) - _MAX_NAMED)]
    return [Message.verbatim(names)] if runs else []


def _started(call: Call) -> Iterator[Deed]:
    message = Message("Debugged business flow %(name)s", name=call.name)
    yield Deed(Category.RUN, message, call.name, _names(call))


def _stopped(call: Call) -> Iterator[Deed]:
    message = Message("Stopped the debug runs of business flow %(name)s", name=call.name)
    yield Deed(Category.RUN, message, call.name, _names(call))


def _overrode(call: Call) -> Iterator[Deed]:
    findings = dict(Step.objects.filter(run__in=call.view.concerned).values_list("run", "findings"))
    for run in call.view.concerned:
        rules = {one["rule"] for one in findings.get(run.pk, ()) if one["level"] == "block"}
        message = Message("Let job %(name)s run despite the SQL rules", name=run.job.name)
        facts = [*map(Message.verbatim, sorted(rules)), Message("run #%(run)s", run=run.pk)]
        yield Deed(Category.RUN, message, run.job.name, facts)


DESCRIBED = {
    "POST flow-debug": _started,
    "POST flow-debug-stop": _stopped,
    "POST flow-debug-run-anyway": _overrode,
}
