"""One shape for every error reply: `detail`, and `problems` with their places."""

from typing import Any

from django.http import Http404
from rest_framework import status
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from headrace.core.errors import Conflict, Forbidden, HeadraceError, Problem, Refused
from headrace.core.messages import Message
from headrace.spaces.language import say

_STATUSES = {Forbidden: status.HTTP_403_FORBIDDEN, Conflict: status.HTTP_409_CONFLICT}


def explain(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, ValidationError) and isinstance(error.detail, dict):
        error = Refused.for_all(
            [
                Problem(Message.verbatim(text), (name,))
                for name, texts in error.detail.items()
                for text in texts
            ]
        )
    if not isinstance(error, HeadraceError):
        response = exception_handler(NotFound() if isinstance(error, Http404) else error, context)
        if response is not None:
            response.data["problems"] = []
        return response
    return Response(
        {
            "detail": "\n".join(map(_sentence, error.problems)),
            "problems": [describe(problem) for problem in error.problems],
        },
        status=_STATUSES.get(type(error), status.HTTP_400_BAD_REQUEST),
    )


def describe(problem: Problem) -> dict[str, Any]:
    return {"place": problem.path, "line": problem.line, "message": say(problem.message)}


def _sentence(problem: Problem) -> str:
    text = say(problem.located())
    return f"{problem.path}: {text}" if problem.place else text
