"""The permissions that a job needs: of whoever works on it, and of the user it runs as.

Node types take part only by declaring what they use.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from django.db.models import Q, QuerySet

from headrace.core.errors import Forbidden, HeadraceError, inside
from headrace.core.messages import Message
from headrace.spaces import permissions
from headrace.spaces.access import Action, Actor, find_actor
from headrace.spaces.models import Right, Space, User
from headrace.spaces.registry import Need
from headrace.warehouse.names import RESOURCE_KIND as TABLE_KIND
from jobs import configs, parameters, wiring
from jobs.graphs import Graph, Node
from jobs.models import Job, Kind, Queue, Reference, Run
from jobs.node_types import Scope, Use, node_type_named

JOB = permissions.Kind(
    key="job",
    section="jobs",
    noun=Message("job"),
    label=Message("Jobs"),
    switch="resource_permissions",
    rights=[Right.OPERATE],
    objects=lambda space: space.jobs.all(),
)
QUEUE = permissions.Kind(
    key="queue",
    section="queues",
    noun=Message("queue"),
    label=Message("Queues"),
    switch="resource_permissions",
    rights=[Right.USE],
    objects=lambda space: Queue.objects.exclude(name=Queue.DEFAULT),
    open_names=[Queue.DEFAULT],
)


def may_operate(actor: Actor, job: Job) -> bool:
    return job.owner_id == actor.user.pk or permissions.allows(actor, JOB.key, job.name)


def operable(actor: Actor) -> Callable[[int], bool]:
    """Whether both the actor's role and their grants let them operate the job with an id."""
    if not (actor.can(Action.OPERATE) and permissions.restricts(actor, JOB.key)):
        return lambda job: actor.can(Action.OPERATE)
    theirs = Q(owner=actor.user) | Q(name__in=permissions.granted(actor, JOB.key))
    return set(actor.space.jobs.filter(theirs).values_list("pk", flat=True)).__contains__


def require(actor: Actor, action: Action, job: Job) -> None:
    """Its owner needs no grant to operate a job."""
    actor.require(action)
    if job.owner_id != actor.user.pk:
        permissions.require(actor, JOB.key, job.name)


def may_give_away(actor: Actor, job: Job) -> bool:
    """Its owner needs no grant, so choosing one is granting for good."""
    return job.owner_id == actor.user.pk or not permissions.restricts(actor, JOB.key)


def require_to_give_away(actor: Actor, job: Job) -> None:
    if not may_give_away(actor, job):
        message = Message(
            "Only %(owner)s, who owns this job, or an administrator may give it another owner.",
            owner=job.owner,
        )
        raise Forbidden(message, at="owner")


def queues_of(actor: Actor) -> QuerySet[Queue]:
    if not permissions.restricts(actor, QUEUE.key):
        return Queue.objects.all()
    granted = permissions.granted(actor, QUEUE.key)
    return Queue.objects.filter(Q(name=Queue.DEFAULT) | Q(name__in=granted))


def require_queue(actor: Actor, queue: Queue) -> None:
    if queue.name != Queue.DEFAULT:
        permissions.require(actor, QUEUE.key, queue.name)


def forget_queue(instance: Queue, **_: Any) -> None:
    for space in Space.objects.filter(resources__kind=QUEUE.key, resources__name=instance.name):
        permissions.forget(space, QUEUE.key, instance.name)


def running_as(user: User, space: Space) -> Actor:
    actor = find_actor(user.pk, space.key)
    if actor is None:
        message = Message(
            "The job runs as %(user)s, who is no longer an active member of this space.", user=user
        )
        raise Forbidden(message)
    actor.require(Action.DEVELOP)
    return actor


def is_restricted(actor: Actor) -> bool:
    return any(permissions.restricts(actor, kind) for kind in permissions.kinds)


def is_in_force(space: Space) -> bool:
    return space.business_permissions or space.resource_permissions


def require_uses(actor: Actor, uses: Iterable[Use]) -> None:
    for use in sorted(uses):
        permissions.require(actor, use.kind, use.name, writes=use.writes)


def require_nodes(
    actor: Actor, graph: Graph, nodes: Iterable[Node], values: Mapping[str, str] | None = None
) -> None:
    """`values` are those of the job's parameters, since a table may be named after one."""
    if is_restricted(actor):
        scopes = configs.scopes_of(actor, graph, values)
        for node in nodes:
            uses = configs.uses(node, scopes[node.key])
            with configs.naming(node):
                require_uses(actor, uses)


def require_for_change(
    editor: Actor, job: Job, graph: Graph, changed: list[Node], fields: Mapping[str, Any]
) -> None:
    """The editor is checked too, or editing would lend them the rights of the job's user."""
    if not is_in_force(editor.space):
        return
    touched = _touched(job.graph, graph, changed)
    _require_changed(editor, job.graph, graph, touched)
    _require_own_login(editor, job, touched)
    if "queue" in fields:
        with inside("queue"):
            require_queue(editor, fields["queue"])
    new_user = "run_as" in fields
    if changed or new_user or "queue" in fields:
        user = running_as(fields.get("run_as", job.run_as), editor.space)
        nodes = graph.nodes if new_user else changed
        _require_changed(user, job.graph, graph, nodes)
        if new_user or "queue" in fields:
            with inside("queue"):
                require_queue(user, fields.get("queue", job.queue))


def require_to_replace(actor: Actor, kind: str, name: str, **_: Any) -> None:
    """Replacing a file that a node runs is editing that node."""
    if not is_restricted(actor):
        return
    used = Reference.objects.filter(
        resource__space=actor.space, resource__kind=kind, resource__name=name
    )
    for reference in used.select_related("job__run_as"):
        job = reference.job
        require(actor, Action.DEVELOP, job)
        graph = job.revisions.latest("number").graph if reference.submitted else job.graph
        nodes = _touched(graph, graph, [graph.by_key[str(reference.node_key)]])
        require_nodes(actor, graph, nodes)
        _require_own_login(actor, job, nodes)


def _require_own_login(editor: Actor, job: Job, nodes: Iterable[Node]) -> None:
    if job.run_as_id == editor.user.pk or not permissions.restricts(editor, TABLE_KIND):
        return
    for node in nodes:
        if node.config and node_type_named(node.type).logs_in(configs.load(node)):
            message = Message(
                "It logs in to the warehouse as %(user)s, so only they or an administrator "
                "may change it.",
                user=job.run_as,
            )
            raise Forbidden(configs.of_node(node.name, message))


def _require_changed(actor: Actor, old: Graph, new: Graph, nodes: Iterable[Node]) -> None:
    """For a node that was edited, the refusal points at the field that names the resource."""
    if not is_restricted(actor):
        return
    scopes = configs.scopes_of(actor, new)
    for node in nodes:
        earlier = old.by_key.get(node.key)
        for use in sorted(configs.uses(node, scopes[node.key])):
            try:
                require_uses(actor, [use])
            except Forbidden as refusal:
                message = configs.of_node(node.name, refusal.message)
                if earlier and earlier.config == node.config:
                    raise Forbidden(message) from None
                place = ("nodes", new.nodes.index(node), "config", *use.place)
                raise Forbidden(message, at=place, line=use.line) from None


def _touched(old: Graph, new: Graph, changed: list[Node]) -> list[Node]:
    """An output parameter is data of its origin, and has a say in what its receivers do."""
    before, keys = wiring.inputs(old), {node.key for node in changed}
    touched = set(keys)
    for key, received in wiring.inputs(new).items():
        earlier = {name: one.origin.config for name, one in before.get(key, {}).items()}
        fed_anew = any(earlier.get(name) != one.origin.config for name, one in received.items())
        if fed_anew or key in keys:
            touched |= {key, *(one.origin.key for one in received.values())}
    return [node for node in new.nodes if node.key in touched]


def checked_user(actor: Actor, job: Job, graph: Graph) -> Actor:
    """The member whose rights decide whether the graph can run, once they are seen to suffice."""
    if not is_in_force(actor.space):
        return actor
    user = running_as(job.run_as, actor.space)
    executed = [node for node in graph.nodes if not node.skip]
    require_nodes(user, graph, executed)
    require_queue(user, job.queue)
    return user


def require_to_execute(user: Actor, run: Run, node: Node, values: Mapping[str, str]) -> None:
    """Permissions may have been revoked since the node was saved."""
    if is_restricted(user):
        timed = parameters.timed({**run.graph.params, **run.overrides})
        require_uses(user, configs.uses(node, Scope(user, values, timed=timed)))
        if run.queue:
            require_queue(user, run.queue)


def require_overrides(
    actor: Actor, graph: Graph, usual: Mapping[str, str], given: Mapping[str, str]
) -> None:
    """A value or date typed for one run can point a node at other tables, which is an edit.

    All that the node uses counts, or it could be made to copy a closed table into an open one.
    """
    if is_restricted(actor) and given != usual:
        scopes = [configs.scopes_of(actor, graph, values) for values in (usual, given)]
        for node in graph.nodes:
            before, after = (configs.uses(node, one[node.key]) for one in scopes)
            if after != before:
                with configs.naming(node):
                    require_uses(actor, after)


def require_as_it_was(actor: Actor, run: Run) -> None:
    """Whoever gave the job another user vouched for its present nodes, not for earlier ones."""
    if is_restricted(actor) and run.run_as_id != run.job.run_as_id:
        present = run.job.graph
        nodes = [
            node
            for node in run.graph.nodes
            if present.params != run.graph.params
            or (now := present.by_key.get(node.key)) is None
            or (now.config, now.skip) != (node.config, node.skip)
        ]
        require_nodes(actor, run.graph, nodes, run.params)


def require_rows_of(actor: Actor, run: Run, keys: Iterable[str]) -> None:
    """Rejected rows are the data of what their node reads and writes."""
    if not is_restricted(actor) or run.kind == Kind.TRIAL:  # only its own user sees a trial
        return
    scopes = configs.scopes_of(actor, run.graph, run.params)
    for node in filter(None, map(run.graph.by_key.get, set(keys))):
        try:
            uses = configs.uses(node, scopes[node.key])
        except HeadraceError:  # its source is gone, so there is no telling who may see them
            actor.require(Action.ADMINISTER)
            raise
        require_uses(actor, {Use(use.kind, use.name) for use in uses})


def pass_on(jobs: QuerySet[Job], leaver: Actor, successor: User) -> None:
    """Give the successor those of the leaver's permissions that the jobs need."""
    heir = running_as(successor, leaver.space)
    for _, kind, name, right in _needs_of(jobs):
        writes = right == Right.WRITE
        exists = permissions.kinds[kind].named(leaver.space, [name]).exists()
        lacks = not permissions.allows(heir, kind, name, writes=writes)
        if exists and lacks and permissions.allows(leaver, kind, name, writes=writes):
            permissions.give(heir, kind, name, right)


def needs(space: Space) -> Iterator[Need]:
    return _needs_of(space.jobs.all())


def _needs_of(jobs: QuerySet[Job]) -> Iterator[Need]:
    """Reading comes before writing."""
    used = Reference.objects.filter(job__in=jobs, resource__kind__in=permissions.kinds)
    fields = ("job__run_as", "resource__kind", "resource__name", "writes")
    for user, kind, name, writes in used.order_by(*fields).values_list(*fields).distinct():
        yield Need(user, kind, name, permissions.kinds[kind].right_for(writes))
    for user, queue in jobs.order_by().values_list("run_as", "queue__name").distinct():
        yield Need(user, QUEUE.key, queue, Right.USE)
