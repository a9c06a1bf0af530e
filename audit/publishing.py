"""What publishing a package, or rolling it back, did to the target, in words."""

from collections.abc import Iterator

from django.utils.translation import gettext_noop

from audit.models import Category
from audit.recording import Deed
from audit.usual import Call
from headrace.core.messages import Message

_ACTIONS = {
    "created": gettext_noop("Created %(kind)s %(name)s"),
    "updated": gettext_noop("Changed %(kind)s %(name)s"),
    "deleted": gettext_noop("Deleted %(kind)s %(name)s"),
}
_KINDS = {
    "flows": Message("business flow"),
    "jobs": Message("job"),
    "tables": Message("table"),
    "folders": Message("folder"),
    "resource_files": Message("resource file"),
}


def _with_changes(call: Call, whole: Message, name: str) -> Iterator[Deed]:
    for change in call.reply["changes"]:
        if change["action"] in _ACTIONS:
            kind = _KINDS.get(change["section"], change["section"])
            message = Message(_ACTIONS[change["action"]], kind=kind, name=change["name"])
            yield Deed(Category.CHANGE, message, change["name"], [whole])
    yield Deed(Category.CHANGE, whole, name)


def _published(call: Call) -> Iterator[Deed]:
    name, space = call.reply["name"], call.reply["origin_name"]
    whole = Message("Published package %(name)s from space %(space)s", name=name, space=space)
    return _with_changes(call, whole, name)


def _rolled_back(call: Call) -> Iterator[Deed]:
    return _with_changes(call, Message("Rolled back release %(name)s", name=call.name), call.name)


DESCRIBED = {"POST release-list": _published, "POST release-rollback": _rolled_back}
