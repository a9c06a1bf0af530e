"""The tree of groups that jobs sit in."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Annotated

from django.core.exceptions import ObjectDoesNotExist
from django.db import transaction
from django.db.models import F, Max, Model, QuerySet
from django.http import Http404
from pydantic import AfterValidator, Field

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.core.specs import Invalid, Name, Spec
from headrace.spaces.access import Action, Actor
from headrace.spaces.models import Space
from headrace.spaces.uniqueness import unique
from jobs import rights
from jobs.models import Group, Job

SEPARATOR = "/"
MAX_DEPTH = 10

Id = Annotated[int, Field(ge=1, le=2**63 - 1)]


def _one_step(name: str) -> str:
    if SEPARATOR in name:
        raise Invalid(Message("A group's name cannot contain a slash."))
    return name


class GroupName(Spec):
    name: Annotated[Name, AfterValidator(_one_step)]


class NewGroup(GroupName):
    parent: Id | None = None
    jobs: list[Id] = Field([], max_length=1000, description="Ungrouped jobs to put in it.")


class GroupMove(Spec):
    parent: Id | None = None
    before: Id | None = Field(None, description="The sibling that is to follow it; none for last.")


class JobMove(Spec):
    group: Id | None = None
    before: Id | None = Field(None, description="The sibling that is to follow it; none for last.")


def paths(space: Space) -> dict[int, str]:
    """Each group's path by its id, parents first and siblings in order."""
    children = defaultdict(list)
    for group in space.job_groups.all():
        children[group.parent_id].append(group)

    def under(parent: int | None, prefix: str) -> dict[int, str]:
        found = {}
        for group in children[parent]:
            found[group.pk] = prefix + group.name
            found |= under(group.pk, prefix + group.name + SEPARATOR)
        return found

    return under(None, "")


def find_group(actor: Actor, pk: int | None, at: str) -> Group | None:
    group = actor.space.job_groups.filter(pk=pk).first() if pk else None
    if pk and group is None:
        raise Refused(Message("This group no longer exists."), at=at)
    return group


def last_position(siblings: QuerySet[Group] | QuerySet[Job]) -> int:
    return (siblings.aggregate(last=Max("position"))["last"] or 0) + 1


@transaction.atomic
def create_group(actor: Actor, new: NewGroup) -> Group:
    _lock_tree(actor)
    for job in actor.space.jobs.filter(pk__in=new.jobs).defer("draft"):
        rights.require(actor, Action.DEVELOP, job)
    parent = find_group(actor, new.parent, at="parent")
    _require_depth(len(list(_lineage(parent))) + 1)
    position = last_position(actor.space.job_groups.filter(parent=parent))
    group = Group(space=actor.space, parent=parent, name=new.name, position=position)
    _save(group)
    if actor.space.jobs.filter(pk__in=new.jobs, group=None).update(group=group) < len({*new.jobs}):
        raise Refused(Message("Only jobs that are in no group can be attached."), at="jobs")
    return group


@transaction.atomic
def rename_group(actor: Actor, group: Group, name: str) -> None:
    _lock_tree(actor, group)
    group.name = name
    _save(group)


@transaction.atomic
def move_group(actor: Actor, group: Group, move: GroupMove) -> None:
    _lock_tree(actor, group)
    group.parent = find_group(actor, move.parent, at="parent")
    above = list(_lineage(group.parent))
    if group in above:
        raise Refused(Message("A group cannot be moved into itself."), at="parent")
    _require_depth(len(above) + _height(group))
    group.position = _make_room(actor.space.job_groups.filter(parent=group.parent), move.before)
    _save(group)


@transaction.atomic
def move_job(actor: Actor, job: Job, move: JobMove) -> None:
    rights.require(actor, Action.DEVELOP, job)
    _lock_tree(actor, job)
    job.group = find_group(actor, move.group, at="group")
    job.position = _make_room(actor.space.jobs.filter(group=job.group), move.before)
    job.save(update_fields=["group", "position"])


@transaction.atomic
def delete_group(actor: Actor, group: Group) -> None:
    """Its jobs and groups move up to its parent."""
    _lock_tree(actor, group)
    jobs = actor.space.jobs.filter(group=group.parent)
    group.jobs.update(group=group.parent, position=F("position") + last_position(jobs))
    group.name = SEPARATOR  # frees its name for a child that has the same one
    group.save()
    for child in group.children.all():
        move_group(actor, child, GroupMove(parent=group.parent_id))
    group.delete()


def _lock_tree(actor: Actor, item: Model | None = None) -> None:
    """Two moves at once could otherwise make two groups each other's parent.

    The item is read again, since it may have changed or gone during the wait.
    """
    actor.require(Action.DEVELOP)
    Space.objects.select_for_update(no_key=True).get(pk=actor.space.pk)
    if item is not None:
        try:
            item.refresh_from_db(from_queryset=QuerySet(type(item)).select_for_update(no_key=True))
        except ObjectDoesNotExist:
            raise Http404 from None


def _lineage(group: Group | None) -> Iterator[Group]:
    while group:
        yield group
        group = group.parent


def _height(group: Group) -> int:
    height, level = 0, [group.pk]
    while level:
        height += 1
        level = list(Group.objects.filter(parent__in=level).values_list("pk", flat=True))
    return height


def _make_room(siblings: QuerySet[Group] | QuerySet[Job], before: int | None) -> int:
    if before is None:
        return last_position(siblings)
    position = siblings.filter(pk=before).values_list("position", flat=True).first()
    if position is None:
        raise Refused(Message("The tree has changed. Reload it and try again."), at="before")
    siblings.filter(position__gte=position).update(position=F("position") + 1)
    return position


def _save(group: Group) -> None:
    with unique(Message("There is already a group named %(name)s here.", name=group.name)):
        group.save()


def _require_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise Refused(Message("Groups nest at most %(limit)s deep.", limit=MAX_DEPTH))
