"""Refusing dependencies under which a job would wait for itself."""

from collections.abc import Collection

from headrace.core.errors import Refused
from headrace.core.messages import Message
from workflows.dependencies import reading
from workflows.dependencies.models import Subject
from workflows.dependencies.network import Network
from workflows.models import Flow


def cycle_in(network: Network, first: Collection[int] = ()) -> Message | None:
    cycle = network.cycle(first)
    if not cycle:
        return None
    names = reading.names_of(cycle)
    return Message(
        "These jobs would form a cycle, each waiting for the next: %(path)s.",
        path=" → ".join(names[job] for job in cycle),
    )


def require_none(network: Network, first: Collection[int]) -> None:
    if message := cycle_in(network, first):
        raise Refused(message)


def require_none_on_canvas(flow: int, first: Collection[int]) -> None:
    require_none(Network({}, reading.links_in(reading.on_canvas(flow))), first)


def on_own_flow(job: Subject, flow: Flow) -> Message:
    return Message(
        "%(job)s cannot be in flow %(flow)s and depend on it as a whole.", job=job, flow=flow
    )


def on_own_job(flow: Flow, job: Subject) -> Message:
    return Message("Flow %(flow)s cannot both hold %(job)s and depend on it.", flow=flow, job=job)
