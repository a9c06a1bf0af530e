import re
from collections.abc import Callable
from ipaddress import IPv4Address, IPv6Address, ip_address

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from headrace.local.assets import OWN_STATIC_FILES

View = Callable[[HttpRequest], HttpResponse]

CONTENT_SECURITY_POLICY = "; ".join(
    [
        "default-src 'self'",
        "style-src 'self' 'unsafe-inline'",  # the editor and the canvas write style elements
        "img-src 'self' data:",
        "object-src 'none'",
        "base-uri 'none'",
        "form-action 'self'",
        "frame-ancestors 'none'",
    ]
)
_VERSIONED = re.compile(r"(/static/v-\w+/)(.+)")


def keep_static_files(get_response: View) -> View:
    """Let browsers keep our static files until an upgrade. A page has over a hundred.

    The version is a folder in the address, so that a module's relative imports carry it too.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        versioned = _VERSIONED.fullmatch(request.path_info)
        if not versioned:
            return get_response(request)
        prefix, name = versioned.groups()
        request.path_info = f"/static/{name}"
        response = get_response(request)
        current = response.status_code == 200 and prefix == settings.STATIC_URL
        if current and (OWN_STATIC_FILES / name).is_file():
            response["Cache-Control"] = "public, max-age=31536000, immutable"
        return response

    return middleware


def forget_time_zone(get_response: View) -> View:
    """A view activates its space's zone; the thread's next request must not inherit it."""

    def middleware(request: HttpRequest) -> HttpResponse:
        timezone.deactivate()
        return get_response(request)

    return middleware


def content_security_policy(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        return response

    return middleware


def see_past_proxies(get_response: View) -> View:
    """Make REMOTE_ADDR the client's address, as far as the listed proxies vouch for it."""

    def middleware(request: HttpRequest) -> HttpResponse:
        # Each proxy appends its peer, so anything left of the first stranger is the client's word.
        hops = request.headers.get("X-Forwarded-For", "").split(",")
        while hops and _is_proxy(request.META.get("REMOTE_ADDR", "")):
            if (peer := _address(hops.pop())) is None:
                break
            request.META["REMOTE_ADDR"] = str(peer)
        return get_response(request)

    return middleware


def _is_proxy(text: str) -> bool:
    address = _address(text)
    return address is not None and any(address in network for network in settings.PROXIES)


def _address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text.strip().partition("%")[0])
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
