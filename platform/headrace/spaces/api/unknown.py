"""The answer to a path under /api/ that is no route."""

from django.http import HttpRequest, HttpResponse, HttpResponsePermanentRedirect, JsonResponse
from django.views.decorators.csrf import csrf_exempt

from headrace.core.messages import Message
from headrace.spaces.language import say


@csrf_exempt
def unknown_route(request: HttpRequest) -> HttpResponse:
    # Clients follow a redirect with a GET, so a redirected change would seem to have succeeded.
    if request.method in ("GET", "HEAD") and not request.path.endswith("/"):
        return HttpResponsePermanentRedirect(request.get_full_path(force_append_slash=True))
    detail = say(Message("There is no such route. The API's routes end with a slash."))
    return JsonResponse({"detail": detail, "problems": []}, status=404)
