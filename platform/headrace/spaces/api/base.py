"""What every REST route of a space has in common."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.http import Http404
from django.utils import timezone
from rest_framework.request import Request
from rest_framework.viewsets import GenericViewSet

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.core.specs import SpecT, parse
from headrace.spaces.access import Actor, actor_or_404
from headrace.spaces.models import Token

# Where the audit log finds the view in `request.META`.
VIEW_KEY = "headrace.view"


class SpaceViewSet(GenericViewSet[Any]):
    """Finds the caller's membership. Service functions check what their role allows.

    Set `queryset` to the model's `none()` for the OpenAPI schema, and filter by `self.actor` in
    `get_queryset`.
    """

    actor: Actor
    # What the call changed, where the audit log cannot tell that from the route and the reply.
    concerned: Sequence[Any] = ()
    lookup_value_regex = r"\d{1,18}"

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.actor = actor_or_404(request.user, kwargs["space"])
        token = request.auth
        if isinstance(token, Token) and token.space_id not in (None, self.actor.space.pk):
            raise Http404
        if isinstance(token, Token) and token.space_id:
            self.actor = replace(self.actor, knows_other_spaces=False)
        timezone.activate(self.actor.space.zone)
        request.META[VIEW_KEY] = self

    def body(self, spec: type[SpecT]) -> SpecT:
        # Django reads such a body as empty, which would start a run with none of its values.
        if "Transfer-Encoding" in self.request.headers:
            raise Refused(Message("Send the request with a Content-Length, not in chunks."))
        return parse(spec, self.request.data)

    def query(self, spec: type[SpecT]) -> SpecT:
        return parse(spec, self.request.query_params.dict())
