"""A call of a REST route, and the words for one whose route has none of its own."""

from collections.abc import Iterator
from dataclasses import dataclass
from email.message import Message as Headers
from typing import Any

from django.db.models import Model
from django.http import HttpRequest, HttpResponse

from audit import objects
from audit.models import Category
from audit.recording import Deed
from headrace.core.messages import Message


@dataclass(frozen=True)
class Call:
    """`view` is there for a route of a space. `target` is the route's object as it was before."""

    request: HttpRequest
    response: HttpResponse
    view: Any
    target: Any

    @property
    def given(self) -> Any:
        """The body, which the view has accepted. Take names from it, never values."""
        return self.view.request.data

    @property
    def reply(self) -> Any:
        return getattr(self.response, "data", None)

    @property
    def name(self) -> str:
        return objects.name_of(self.target) if self.target else ""

    def target_now(self) -> Any:
        return type(self.target)._default_manager.filter(pk=self.target.pk).first() or self.target


def model_of(request: HttpRequest) -> type[Model] | None:
    view = getattr(request.resolver_match and request.resolver_match.func, "cls", None)
    return getattr(getattr(view, "queryset", None), "model", None)


def any_change(call: Call) -> Iterator[Deed]:
    assert call.request.resolver_match is not None
    method = str(call.request.method)
    action = getattr(call.request.resolver_match.func, "actions", {}).get(method.lower())
    if action == "create" and (made := _made(call)):
        yield objects.created(made)
    elif action in ("update", "partial_update") and call.target:
        yield objects.changed(call.target, call.target_now())
    elif action == "destroy" and call.target:
        yield objects.deleted(call.target)
    else:
        message = Message("Called %(method)s %(path)s", method=method, path=call.request.path)
        yield Deed(Category.CHANGE, message, call.name)


def any_download(call: Call) -> Iterator[Deed]:
    headers = Headers()
    headers["Content-Disposition"] = call.response.headers["Content-Disposition"]
    file = headers.get_filename("")
    yield Deed(Category.DATA, Message("Downloaded %(file)s", file=file), call.name or file)


def _made(call: Call) -> Model | None:
    model, reply = model_of(call.request), call.reply
    if model and isinstance(reply, dict) and "id" in reply:
        return model._default_manager.filter(pk=reply["id"]).first()
    return None
