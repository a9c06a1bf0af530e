"""Parameters into a request, and out of its reply."""

from collections.abc import Mapping

from headrace.core.errors import HeadraceError, Refused, inside
from headrace.core.messages import Message
from headrace.sources import services as sources
from headrace.spaces.access import Actor
from headrace.transfer.apis.calls import Override, blanks_in, unfilled
from headrace.transfer.apis.client import Reply
from headrace.transfer.apis.paging import nothing_at, records_in
from headrace.transfer.apis.reader import ApiReader
from headrace.transfer.apis.specs import Api
from headrace.transfer.apis.values import MISSING, as_text, finder
from jobs.context import NodeContext
from jobs.node_types import OutputParameter, Scope, Use
from nodes.http.config import CallConfig


def declared_outputs(config: CallConfig) -> list[OutputParameter]:
    return [OutputParameter(one.name, one.secret) for one in config.outputs]


def source_use(config: CallConfig, scope: Scope) -> Use:
    with inside("source"):
        source = sources.find_api(scope.actor, config.source)
    overrides(config, scope.params)
    return Use(sources.RESOURCE_KIND, source.name, place=("source",))


def checked_reader(config: CallConfig, actor: Actor) -> ApiReader:
    with inside("source"):
        reader = sources.find_api(actor, config.source).reader()
    api = reader.api
    for index, one in enumerate(config.request):
        if one.place == "body" and api.method == "GET":
            raise Refused(Message("A GET request has no body."), at=("request", index, "place"))
    for index, output in enumerate(config.outputs):
        if output.field and output.field not in api.fields:
            message = Message(
                "The source has no response field %(name)s. A path begins with $.",
                name=output.field,
            )
            raise Refused(message, at=("outputs", index, "field"))
    given = {*api.query, *(one.name for one in config.request if one.place == "url")}
    if api.paging:
        given.add(api.paging.param or api.paging.type)
    for name in blanks_in(api):
        if name not in given:
            raise Refused(unfilled(name), at="request")
    return reader


def running_reader(config: CallConfig, context: NodeContext) -> ApiReader:
    reader = checked_reader(config, context.actor)
    for secret in reader.secrets:
        context.report.mask(secret)
    return reader


def overrides(config: CallConfig, params: Mapping[str, str]) -> list[Override]:
    made: dict[tuple[str, str], Override] = {}
    for index, one in enumerate(config.request):
        if one.param not in params:
            message = Message(
                "Neither the job nor an upstream node gives the parameter %(name)s.", name=one.param
            )
            raise Refused(message, at=("request", index, "param"))
        key = one.place, one.name.lower() if one.place == "header" else one.name
        if key in made:
            message = Message("%(name)s is sent twice.", name=one.name)
            raise Refused(message, at=("request", index, "name"))
        made[key] = Override(one.place, one.name, one.prefix + params[one.param])
    return list(made.values())


def output_values(
    config: CallConfig, api: Api, reply: Reply, context: NodeContext
) -> dict[str, str]:
    values = {}
    for one in config.outputs:
        found = _first(one.field, api, reply) if one.field else _at(one.path or "$", reply)
        values[one.name] = as_text(found)
        if one.secret:
            context.report.mask(values[one.name])
    return values


def _at(path: str, reply: Reply) -> object:
    found = finder(path)(reply.data)
    if found is MISSING or found is None:
        raise nothing_at(path, reply)
    return found


def _first(field: str, api: Api, reply: Reply) -> object:
    records = records_in(reply, api.records)
    found = finder(api.fields[field].path)(records[0]) if records else None
    if found is MISSING or found is None:
        message = Message("The reply has no first record with a value for %(name)s.", name=field)
        raise HeadraceError(message)
    return found
