"""The exchange with a provider. allauth speaks the protocol, and is stopped once it knows who
has come: its own accounts, tokens and pages are not used."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from allauth.socialaccount.adapter import DefaultSocialAccountAdapter, get_adapter
from allauth.socialaccount.models import SocialApp, SocialLogin
from allauth.socialaccount.providers.openid_connect.views import callback
from django.core.exceptions import ImproperlyConfigured
from django.http import HttpRequest
from requests import ConnectionError, RequestException, Timeout

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.signin import discovery
from headrace.signin.identities import Person
from headrace.signin.models import Provider
from headrace.spaces.secrets import decrypt

logger = logging.getLogger(__name__)


class Errand(NamedTuple):
    """Why the browser was sent to the provider. It waits in the session."""

    next: str
    link_to: int | None = None


class _Arrived(Exception):
    def __init__(self, login: SocialLogin) -> None:
        self.login = login


class Adapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def list_apps(
        self, request: HttpRequest, provider: str | None = None, client_id: str | None = None
    ) -> list[SocialApp]:
        return [_as_app(one) for one in Provider.objects.filter(key=provider or "", enabled=True)]

    def populate_user(self, request: HttpRequest, sociallogin: SocialLogin, data: Any) -> Any:
        return sociallogin.user

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        raise _Arrived(sociallogin)

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, exception: Exception | None = None, **more: Any
    ) -> None:
        if exception:
            raise _failure(provider.name, exception)
        if request.GET.get("error") == "access_denied":
            message = Message(
                "%(provider)s did not let you in, or you cancelled.", provider=provider.name
            )
        elif "state" not in more["extra_context"]:
            message = Message("This sign-in has expired, or began in another browser. Start again.")
        else:
            message = _refusal(provider.name, request.GET.get("error", ""))
        raise HeadraceError(message)


def begin(request: HttpRequest, provider: Provider, errand: Errand) -> str:
    """Return the address at the provider to which the browser must go."""
    with _explained(provider):
        client = get_adapter().get_provider(request, provider.key)
        address = str(client.redirect(request, "login", data=list(errand)).url)
        if not discovery.is_protected(address):
            raise ValueError
    return address


def finish(request: HttpRequest, provider: Provider) -> tuple[Person, Errand]:
    with _explained(provider):
        try:
            callback(request, provider.key)
        except _Arrived as arrival:
            login = arrival.login
            return _person(provider, login.account.extra_data), Errand(*login.state["data"])
        raise ValueError


def _person(provider: Provider, answers: dict[str, dict[str, Any]]) -> Person:
    # allauth accepts a reply without an ID token, and does not compare it with the user info.
    token, info = answers["id_token"], answers["userinfo"]
    subject = token["sub"]
    if token["iss"] != provider.issuer or info["sub"] != subject or not subject.isprintable():
        raise ValueError
    return Person.from_claims(provider, subject, token | info)


def _as_app(provider: Provider) -> SocialApp:
    return SocialApp(
        provider="openid_connect",
        provider_id=provider.key,
        name=provider.name,
        client_id=provider.client_id,
        secret=decrypt(provider.encrypted_secret),
        settings={
            "server_url": discovery.document_url(provider.issuer),
            "oauth_pkce_enabled": True,
            # A provider may list both methods and still accept only one from this client.
            "token_auth_method": f"client_secret_{'post' if provider.posts_secret else 'basic'}",
        },
    )


@contextmanager
def _explained(provider: Provider) -> Iterator[None]:
    """allauth takes the shape of a provider's replies on trust."""
    try:
        yield
    except (
        RequestException,
        LookupError,
        ValueError,
        TypeError,
        AttributeError,
        ImproperlyConfigured,
    ) as error:
        raise _failure(provider.name, error) from None


def _failure(provider: str, error: BaseException) -> HeadraceError:
    """The error's own text is left out, since it may quote a reply that holds tokens."""
    kind = type(error.__cause__ or error).__name__
    logger.warning("Signing in with %s failed: %s", provider, kind)
    if isinstance(error, ConnectionError | Timeout):
        message = Message("%(provider)s cannot be reached. Try again later.", provider=provider)
    else:
        code = re.search(r'"error":\s*"(\w+)"', str(error))
        message = _refusal(provider, code[1] if code else "")
    return HeadraceError(message)


def _refusal(provider: str, code: str) -> Message:
    if re.fullmatch(r"[a-z_]{1,40}", code):
        return Message(
            "%(provider)s answered %(code)s. Try again, or ask a superuser to check its settings.",
            provider=provider,
            code=code,
        )
    return Message(
        "The answer of %(provider)s cannot be accepted. Ask a superuser to check its settings.",
        provider=provider,
    )
