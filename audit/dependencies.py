"""Changes to declared dependencies, in words."""

from collections.abc import Iterator

from audit import objects
from audit.models import Category
from audit.recording import Deed
from audit.usual import Call
from headrace.core.messages import Message
from workflows.dependencies.models import Subject
from workflows.models import Flow


def _changed(call: Call) -> Iterator[Deed]:
    for row in call.view.concerned:
        values = {"name": _named(row.owner), "upstream": _named(row.upstream)}
        message = Message("Made %(name)s depend on %(upstream)s", **values)
        if call.request.method == "PATCH":
            message = Message("Changed the dependency of %(name)s on %(upstream)s", **values)
        elif call.request.method == "DELETE":
            message = Message("Removed the dependency of %(name)s on %(upstream)s", **values)
        rule = Message("period rule: %(rule)s", rule=objects.value_of(row, "rule"))
        yield Deed(Category.CHANGE, message, row.owner.name, [rule])


def _named(subject: Subject) -> Message:
    if isinstance(subject, Flow):
        return Message("flow %(name)s", name=subject.name)
    return Message("job %(name)s", name=subject.name)


DESCRIBED = {
    f"{method} {route}-{kind}": _changed
    for route in ("dependency", "flow-edge")
    for method, kind in (("POST", "list"), ("PATCH", "detail"), ("DELETE", "detail"))
}
