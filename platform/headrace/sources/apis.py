"""Putting an API's settings and secret on a source. Nothing is saved here."""

from urllib.parse import unquote, urlsplit

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.sources.models import Source
from headrace.transfer.apis.specs import KIND, Api, origin_of


def set_api(source: Source, api: Api | None, password: str | None) -> str | None:
    """Returns the secret that was given, in the URL or beside it."""
    before = source.api if source.is_api else None
    if api is None:
        api = source.api
    api, in_url = _without_login(api)
    if in_url and password:
        raise Refused(
            Message("A password is given twice. Take it out of the URL."), at=("api", "url")
        )
    password = in_url or password
    _require_consistent(api)

    wanted = api.auth != "none" or bool(api.secret_places)
    if password and not wanted:
        message = Message(
            "Nothing sends this secret. Choose basic or bearer authentication, or write "
            "#{secret} in the query, a header or the body."
        )
        raise Refused(message, at="password")
    if not wanted:
        password = ""
    elif password is None and before and source.has_password and _reach(api) != _reach(before):
        # Whoever may edit a source must not be able to send its secret where they can read it.
        message = Message(
            "The address or the use of the secret has changed, and a stored secret is only sent "
            "where it was meant to go. Give the secret again."
        )
        raise Refused(message, at="password")
    elif api.auth != "basic" and not (source.has_password if password is None else password):
        raise Refused(Message("This is required."), at="password")

    _, host, port = origin_of(api.url)
    if len(host) > 255:
        raise Refused(Message("Give one host name or IP address."), at=("api", "url"))
    if (host, port) != (source.host, source.port):
        source.deny_list().check(host, port, at=("api", "url"))
    source.kind, source.host, source.port, source.user = KIND, host, port, api.user
    # As text, because jsonb would put the fields in another order.
    source.settings = {"api": api.model_dump_json(exclude_defaults=True)}
    return password


def _without_login(api: Api) -> tuple[Api, str | None]:
    parts = urlsplit(api.url)
    if "@" not in parts.netloc:
        return api, None
    url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    changes = {"url": url, "auth": "basic", "user": unquote(parts.username or "")[:255]}
    return api.model_copy(update=changes), unquote(parts.password or "") or None


def _require_consistent(api: Api) -> None:
    if api.auth == "basic" and not api.user:
        raise Refused(Message("This is required."), at=("api", "user"))
    if api.method == "GET" and (api.body or (api.paging and api.paging.place == "body")):
        raise Refused(Message("A GET request has no body."), at=("api", "method"))


def _reach(api: Api) -> object:
    return api.url.partition("?")[0], api.auth, api.user, api.secret_places
