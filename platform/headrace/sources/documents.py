"""The `sources` section of a space's YAML document."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from headrace.core.errors import Problem, Refused
from headrace.core.messages import Message
from headrace.core.specs import Description, Invalid, Name, Spec, parse
from headrace.sources.addresses import write_url
from headrace.sources.models import USUAL_CAP, Source
from headrace.sources.services import create_source, source_where, update_source, visible_sources
from headrace.sources.specs import LIMITS, Cap, HostKey, Rate, SourceSpec, Url, Word
from headrace.spaces.access import Actor
from headrace.transfer.apis.specs import Api, is_api_url


def _variable_name(name: str) -> str:
    if not (name.isascii() and name.isidentifier()):
        raise Invalid(
            Message("Give the name of an environment variable, such as SHOP_PASSWORD, without $.")
        )
    return name


Variable = Annotated[Word, AfterValidator(_variable_name)]


class SourceEntry(Spec):
    name: Name
    url: Url = Field(repr=False)
    host_key: HostKey | None = None
    password_env: Variable | None = None
    private_key_env: Variable | None = None
    description: Description = ""
    max_connections: Cap = USUAL_CAP
    max_rows_per_second: Rate | None = None


class ApiEntry(Api):
    name: Name
    password_env: Variable | None = None
    description: Description = ""


def apply_source(actor: Actor, data: Any, environment: Mapping[str, str]) -> str:
    entry: SourceEntry | ApiEntry
    if isinstance(data, dict) and is_api_url(data.get("url")):
        entry = parse(ApiEntry, data)
        connection: dict[str, Any] = {"api": entry.model_dump(include=set(Api.model_fields))}
    else:
        entry = parse(SourceEntry, data)
        connection = entry.model_dump(include={"url", "host_key", *LIMITS})
    stored = source_where(actor, name=entry.name)
    password = environment.get(entry.password_env) if entry.password_env else None
    unsent = entry.password_env is not None and password is None
    key_env = entry.private_key_env if isinstance(entry, SourceEntry) else None
    if key_env:
        connection["private_key"] = key = environment.get(key_env) or None
        # A key and its passphrase are replaced together.
        if not key and (password is not None or not (stored and stored.has_private_key)):
            raise Refused(_no_key(key_env), at="private_key_env")
    try:
        spec = parse(
            SourceSpec,
            entry.model_dump(include={"name", "description"}) | connection | {"password": password},
        )
        source = update_source(actor, stored, spec) if stored else create_source(actor, spec)
    except Refused as refusal:
        refusal.problems = [_in_entry(problem, entry, unsent) for problem in refusal.problems]
        raise
    if unsent and not source.has_password:
        raise Refused(_not_set(entry), at="password_env")
    source.password_env = entry.password_env or ""
    source.private_key_env = key_env or ""
    source.save(update_fields=["password_env", "private_key_env"])
    return source.name


def export_sources(actor: Actor) -> list[dict[str, Any]]:
    return [_entry_of(source) for source in visible_sources(actor)]


def encrypted_passwords(actor: Actor) -> dict[str, str]:
    return {
        source.name: source.encrypted_password + source.encrypted_private_key
        for source in visible_sources(actor)
    }


def _entry_of(source: Source) -> dict[str, Any]:
    if source.is_api:
        connection = source.api.model_dump(exclude_defaults=True)
    else:
        connection = {"url": write_url(source.public_address), "host_key": source.host_key}
        if source.max_connections != USUAL_CAP:
            connection["max_connections"] = source.max_connections
        if source.max_rows_per_second:
            connection["max_rows_per_second"] = source.max_rows_per_second
    entry = {
        "name": source.name,
        **connection,
        "password_env": source.password_env,
        "private_key_env": source.private_key_env,
        "description": source.description,
    }
    return {key: value for key, value in entry.items() if value != ""}


def _in_entry(problem: Problem, entry: SourceEntry | ApiEntry, unsent: bool) -> Problem:
    """An entry has no `password` or `api` key to blame."""
    if problem.place[:1] == ("api",):
        return replace(problem, place=problem.place[1:])
    if problem.place == ("private_key",):
        return replace(problem, place=("private_key_env",))
    if problem.place != ("password",):
        return problem
    message = _not_set(entry) if unsent else problem.message
    return replace(
        problem,
        message=message,
        place=("password_env" if entry.password_env or isinstance(entry, ApiEntry) else "url",),
    )


def _no_key(variable: str) -> Message:
    return Message(
        "The environment variable %(variable)s is not set, and no secret is stored for this "
        "server. Set it where the document is applied.",
        variable=variable,
    )


def _not_set(entry: SourceEntry | ApiEntry) -> Message:
    return Message(
        "The environment variable %(variable)s is not set, and no password is stored for this "
        "server and user. Set it where the document is applied.",
        variable=entry.password_env,
    )
