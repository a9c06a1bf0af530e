"""The reply to a request that failed on the server. It names a cause that can be mended."""

import errno
import logging
import sys
from http import HTTPStatus

import psycopg
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views import defaults

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.local import disks
from headrace.local.home import Home
from headrace.spaces.language import say

logger = logging.getLogger(__name__)

_FULL = Message("A disk of the server is full. An administrator must free some space.")


def server_error(request: HttpRequest) -> HttpResponse:
    error = sys.exception()
    status = HTTPStatus.INTERNAL_SERVER_ERROR
    if cause := _outage(error):
        status = HTTPStatus.SERVICE_UNAVAILABLE
        logger.error("%s %s failed: %s", request.method, request.path, error)
    elif isinstance(error, HeadraceError):
        cause = error.message
    else:
        return defaults.server_error(request)
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": say(cause), "problems": []}, status=status)
    context = {"cause": say(cause), "repeatable": request.method == "GET"}
    return HttpResponse(render_to_string(f"{status.value}.html", context), status=status)


def _outage(error: BaseException | None) -> Message | None:
    """In our own words: the driver's would show the database's address to any visitor."""
    if error is None or isinstance(error, HeadraceError):
        return None
    if isinstance(error, psycopg.errors.DiskFull) or (
        isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
    ):
        return _FULL
    if isinstance(error, psycopg.OperationalError) and (
        error.sqlstate is None or error.sqlstate.startswith(("08", "57P"))
    ):
        home = Home.current()
        if home.data.exists() and disks.shortage(home.path):  # which ends a private server
            return _FULL
        return Message(
            "Headrace cannot reach its database. Try again in a moment. If this lasts, an "
            "administrator can find the cause with: headrace doctor"
        )
    return _outage(error.__cause__)
