"""Turning finished blobs into files, many at a time."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from headrace.core.errors import Conflict
from headrace.core.messages import Message
from headrace.files.folders import blobs, names, tree
from headrace.files.folders.stores import Blob
from headrace.files.models import File, Folder
from headrace.spaces.access import Actor

Clash = Literal["refuse", "keep", "overwrite"]
Outcome = Literal["created", "kept", "overwritten"]
_Place = tuple[int, str]  # a folder's id and a name


class Arrival(NamedTuple):
    folder: Folder
    name: str
    blob: Blob


class Stored(NamedTuple):
    """A file that was `kept` beside another has a number in its name."""

    file: File
    outcome: Outcome


def commit(actor: Actor, arrivals: Sequence[Arrival], clash: Clash) -> list[Stored]:
    """Store all or none, in the caller's transaction if there is one. Answers in the same order.

    The space's folders stay locked until that transaction ends, so call `make_durable` before it.
    """
    if not arrivals:
        return []
    for arrival in arrivals:
        names.check_name(arrival.name)
    blobs.store().make_durable([arrival.blob for arrival in arrivals])
    with tree.locked(actor.space):
        folders = _writable_folders(actor, arrivals)
        places = [(arrival.folder.pk, arrival.name) for arrival in arrivals]
        taken = _taken(places)
        clashing = {place for place, count in Counter(places).items() if count > 1} | taken
        if clashing and clash == "refuse":
            folder, name = min(clashing)
            raise Conflict(name_taken(folders[folder], name), at="name")
        copies = _Copies(clashing if clash == "keep" else set(), places)
        rows: dict[_Place, File] = {}
        outcomes: list[tuple[_Place, Outcome]] = []
        for place, arrival in zip(places, arrivals, strict=True):
            if place not in taken and place not in rows:
                outcomes.append((place, "created"))
            elif clash == "keep":
                place = copies.next_to(place)
                outcomes.append((place, "kept"))
            else:
                outcomes.append((place, "overwritten"))
            rows[place] = File(
                folder=folders[place[0]],
                name=place[1],
                size=arrival.blob.size,
                blob=arrival.blob.key,
                uploaded_by=actor.user,
            )
        File.objects.bulk_create(
            rows.values(),
            batch_size=2000,
            update_conflicts=True,
            unique_fields=["folder", "name"],
            update_fields=["size", "blob", "uploaded_by", "updated_at"],
        )
    return [Stored(rows[place], outcome) for place, outcome in outcomes]


def name_taken(folder: Folder, name: str) -> Message:
    return Message("Folder %(folder)s already has a file %(name)s.", folder=folder.path, name=name)


class _Copies:
    """A copy is numbered after the highest there is, so that a later one never sorts earlier."""

    def __init__(self, originals: set[_Place], arriving: list[_Place]) -> None:
        self._highest = dict.fromkeys(originals, 0)
        folders = {folder for folder, _ in originals}
        files = File.objects.filter(folder__in=folders, name__contains="(").order_by()
        self._used = {*files.values_list("folder", "name"), *arriving}
        for folder, name in self._used:
            original, number = names.unnumbered(name)
            if (folder, original) in originals:
                self._highest[folder, original] = max(self._highest[folder, original], number)

    def next_to(self, place: _Place) -> _Place:
        copy = place
        while copy in self._used:
            self._highest[place] += 1
            copy = place[0], names.numbered(place[1], self._highest[place])
        self._used.add(copy)
        return copy


def _writable_folders(actor: Actor, arrivals: Sequence[Arrival]) -> dict[int, Folder]:
    given = {arrival.folder.pk: arrival.folder for arrival in arrivals}
    folders = actor.space.folders.in_bulk(given)
    may_write = tree.writable(actor)
    for pk, folder in given.items():
        if pk not in folders:
            raise Conflict(tree.missing(folder.path))
        if not may_write(folders[pk].path):
            tree.require(actor, folders[pk].path, writes=True)
    return folders


def _taken(places: list[_Place]) -> set[_Place]:
    folders, wanted = (set(column) for column in zip(*places, strict=True))
    found = File.objects.filter(folder__in=folders, name__in=wanted).order_by()
    return set(found.values_list("folder", "name")) & set(places)
