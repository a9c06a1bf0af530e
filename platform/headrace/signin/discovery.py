"""Checks that an address is an OpenID provider's, and is safe to send a secret to."""

from ipaddress import ip_address
from urllib.parse import urlsplit

import requests
from django.conf import settings

from headrace.core.errors import Refused
from headrace.core.messages import Message

WELL_KNOWN = "/.well-known/openid-configuration"
_ENDPOINTS = ["authorization_endpoint", "token_endpoint", "userinfo_endpoint", "jwks_uri"]


def document_url(issuer: str) -> str:
    return issuer.rstrip("/") + WELL_KNOWN


def issuer_at(address: str) -> str:
    """Return the issuer as the provider itself spells it."""
    address = address.removesuffix(WELL_KNOWN).rstrip("/")
    if not is_protected(address):
        message = Message(
            "Write an address that begins with https://, such as https://id.example.com."
        )
        raise Refused(message, at="issuer")
    document = _fetch(document_url(address))
    issuer = str(document["issuer"])
    if issuer.rstrip("/") != address:
        message = Message("The provider calls itself %(issuer)s. Use that address.", issuer=issuer)
        raise Refused(message, at="issuer")
    for name in _ENDPOINTS:
        if not is_protected(str(document.get(name))):
            message = Message("The provider gives no https address as its %(name)s.", name=name)
            raise Refused(message, at="issuer")
    return issuer


def is_protected(url: str) -> bool:
    """TLS is what vouches for an ID token, so only this machine may do without it."""
    try:
        parts = urlsplit(url)
        if not parts.hostname or "@" in parts.netloc or "\\" in url or not url.isprintable():
            return False
        return parts.scheme == "https" or (
            parts.scheme == "http"
            and (parts.hostname == "localhost" or ip_address(parts.hostname).is_loopback)
        )
    except ValueError:
        return False


def _fetch(url: str) -> dict[str, object]:
    try:
        reply = requests.get(url, timeout=settings.SOCIALACCOUNT_REQUESTS_TIMEOUT)
        document = reply.json() if reply.ok else None
    except requests.JSONDecodeError:
        document = None
    except requests.exceptions.SSLError:
        message = Message(
            "No trusted TLS connection could be made to %(url)s. For a private certificate "
            "authority, set REQUESTS_CA_BUNDLE.",
            url=url,
        )
        raise Refused(message, at="issuer") from None
    except (requests.RequestException, ValueError):
        raise Refused(Message("%(url)s cannot be reached.", url=url), at="issuer") from None
    if not isinstance(document, dict) or "issuer" not in document:
        message = Message("%(url)s does not describe an OpenID provider.", url=url)
        raise Refused(message, at="issuer")
    return document
