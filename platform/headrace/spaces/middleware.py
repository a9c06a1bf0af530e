from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

View = Callable[[HttpRequest], HttpResponse]


def forget_time_zone(get_response: View) -> View:
    """A view activates its space's zone; the thread's next request must not inherit it."""

    def middleware(request: HttpRequest) -> HttpResponse:
        timezone.deactivate()
        return get_response(request)

    return middleware
