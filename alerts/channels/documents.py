"""The `channels` section of a space's YAML document."""

import copy
import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic import ConfigDict

from alerts.channels import services
from alerts.channels.settings import set_settings
from alerts.channels.specs import ChannelSpec, Kind, Language
from alerts.models import Channel
from alerts.transports import TRANSPORTS
from headrace.core.errors import Problem, Refused
from headrace.core.messages import Message
from headrace.core.specs import Name, Spec, parse, unknown_key
from headrace.sources.documents import Variable
from headrace.spaces.access import Actor
from headrace.spaces.registry import Section
from headrace.spaces.secrets import variable_for

_SUFFIX = "_env"


class ChannelEntry(Spec):
    """The other keys are the settings of its kind."""

    model_config = ConfigDict(extra="allow")

    name: Name
    kind: Kind
    language: Language = "en"


class _Variables(Spec):
    url_env: Variable | None = None
    secret_env: Variable | None = None
    token_env: Variable | None = None
    password_env: Variable | None = None


def apply_channel(actor: Actor, data: Any, environment: Mapping[str, str]) -> str:
    entry = parse(ChannelEntry, data)
    public, variables = _settings_and_variables(entry)
    stored = services.visible_channels(actor).filter(name=entry.name).first()
    if stored and stored.kind != entry.kind:
        raise Refused(Message("A channel's kind cannot be changed. Use another name."), at="kind")
    sent = {name: environment[one] for name, one in variables.items() if one in environment}
    unsent = {name: one for name, one in variables.items() if name not in sent}
    held = stored.encrypted_secrets if stored else {}
    if missing := [_not_set(name, one) for name, one in unsent.items() if name not in held]:
        raise Refused.for_all(missing)
    spec = ChannelSpec(
        name=entry.name, kind=entry.kind, language=entry.language, settings=public | sent
    )
    try:
        # So that a developer can apply an export, though only administrators change channels.
        if stored and _is_same(stored, spec, variables):
            return entry.name
        if stored:
            channel = services.update_channel(actor, stored, spec)
        else:
            channel = services.create_channel(actor, spec)
    except Refused as refusal:
        refusal.problems = [_in_entry(problem, entry, unsent) for problem in refusal.problems]
        raise
    channel.variables |= variables
    channel.save(update_fields=["variables"])
    return channel.name


def export_channels(actor: Actor) -> list[dict[str, Any]]:
    return [_entry_of(channel) for channel in services.visible_channels(actor)]


def encrypted_secrets(actor: Actor) -> dict[str, str]:
    stored = services.visible_channels(actor).values_list("name", "encrypted_secrets")
    return {name: json.dumps(secrets, sort_keys=True) for name, secrets in stored}


SECTION = Section("channels", apply_channel, export_channels, encrypted_secrets)


def _settings_and_variables(entry: ChannelEntry) -> tuple[dict[str, Any], dict[str, str]]:
    """A setting that is left out goes back to its default, but a secret stays."""
    kind, given = TRANSPORTS[entry.kind], entry.model_extra or {}
    secret = kind.secret_names()
    public = [name for name in kind.model_fields if name not in secret]
    known = [*ChannelEntry.model_fields, *public, *(name + _SUFFIX for name in secret)]
    for key in given:
        if key in secret:
            message = Message(
                "This is a secret. Put it in an environment variable, and name that in %(key)s.",
                key=key + _SUFFIX,
            )
            raise Refused(message, at=key)
        if key not in known:
            raise Refused(unknown_key(key, known), at=key)
    named = parse(_Variables, {key: given[key] for key in given if key.endswith(_SUFFIX)})
    variables = named.model_dump(exclude_none=True)
    return (
        {name: given.get(name) for name in public},
        {key.removesuffix(_SUFFIX): variable for key, variable in variables.items()},
    )


def _is_same(stored: Channel, spec: ChannelSpec, variables: Mapping[str, str]) -> bool:
    changed = copy.copy(stored)
    set_settings(changed, spec.settings)
    changed.language = spec.language or stored.language
    changed.variables = {**stored.variables, **variables}
    same_secrets = changed.encrypted_secrets == stored.encrypted_secrets
    return same_secrets and _entry_of(changed) == _entry_of(stored)


def _entry_of(channel: Channel) -> dict[str, Any]:
    entry: dict[str, Any] = {"name": channel.name, "kind": channel.kind}
    if channel.language != "en":
        entry["language"] = channel.language
    for name in TRANSPORTS[channel.kind].model_fields:
        if name in channel.settings:
            entry[name] = channel.settings[name]
        elif name in channel.encrypted_secrets:
            entry[name + _SUFFIX] = channel.variables.get(name) or variable_for(
                "channel", channel.name, name
            )
    return entry


def _in_entry(problem: Problem, entry: ChannelEntry, unsent: Mapping[str, str]) -> Problem:
    """An entry has no `settings` key, and names its secrets by their variables."""
    if problem.place[:1] != ("settings",):
        return problem
    name = str(problem.place[1])
    if name in unsent:
        return _not_set(name, unsent[name])
    if name in TRANSPORTS[entry.kind].secret_names():
        return replace(problem, place=(name + _SUFFIX,))
    return replace(problem, place=problem.place[1:])


def _not_set(setting: str, variable: str) -> Problem:
    message = Message(
        "The environment variable %(variable)s is not set, and no secret is stored for this "
        "server. Set it where the document is applied.",
        variable=variable,
    )
    return Problem(message, (setting + _SUFFIX,))
