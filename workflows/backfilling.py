"""Lets a backfill be asked for by flow."""

from collections.abc import Sequence

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.spaces.access import Actor
from workflows.models import Flow, Member


def jobs_by_flow(actor: Actor, ids: Sequence[int]) -> dict[str, list[int]]:
    names = dict(Flow.objects.filter(space=actor.space, pk__in=ids).values_list("pk", "name"))
    if missing := set(ids) - names.keys():
        raise Refused(Message("This space has no flow %(id)s.", id=min(missing)), at="flows")
    found: dict[str, list[int]] = {name: [] for name in names.values()}
    for flow, job in Member.objects.filter(flow__in=names).values_list("flow", "job"):
        found[names[flow]].append(job)
    return found
