"""Turning downloads into files. A file, its line in the ledger and its outcome commit together."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any

from django.db import connection

from filesync.fetching import Download
from filesync.ledger import Known, Ledger, modified_at
from filesync.models import Outcome
from filesync.outcomes import Tally
from filesync.planning import line_of
from headrace.core.cancellation import Cancelled
from headrace.core.errors import Conflict
from headrace.core.messages import Message
from headrace.files.folders import arrivals, names, tree
from headrace.files.folders.stores import Store, StoreFailure
from headrace.files.models import File
from jobs.context import NodeContext
from jobs.models import Attempt, State

_OUTCOMES = {"created": Outcome.FETCHED, "kept": Outcome.KEPT, "overwritten": Outcome.OVERWRITTEN}
_SAME_CONTENT = Message("The folder already has a copy with the same content.")
_OVERTAKEN = Message("Another run stored it meanwhile.")

_Place = tuple[str, str]  # a folder's path and a name
_Content = tuple[int, int | None, str]  # a file's id, size and blob


@contextmanager
def fenced(context: NodeContext) -> Iterator[None]:
    """A transaction that an attempt cannot commit once it has been given up on."""
    with tree.locked(context.actor.space):
        with connection.cursor() as cursor:
            # A frozen worker must not keep the space's folders from the attempt that replaces it.
            cursor.execute("SET LOCAL idle_in_transaction_session_timeout = '60s'")
        yield
        # Last, so that a worker that stalls in the block does not keep its lease from ending.
        attempts = Attempt.objects.select_for_update(no_key=True)
        if not attempts.filter(pk=context.attempt_id, state=State.RUNNING).exists():
            raise Cancelled


class Keeper:
    def __init__(
        self,
        store: Store,
        ledger: Ledger,
        tally: Tally,
        on_change: arrivals.Clash,
        context: NodeContext,
    ) -> None:
        self._store, self._ledger, self._tally = store, ledger, tally
        self._on_change, self._context = on_change, context
        self._same = cache(self._same_content)

    def keep(self, downloads: Sequence[Download]) -> None:
        # The slow parts come before the lock. Under it they are repeated only for what changed.
        twins = self._twins(downloads, [one.wanted.known for one in downloads])
        self._store.make_durable([one.blob for one in downloads if one.entry.path not in twins])
        with fenced(self._context):
            new = self._without_known(downloads)
            self._commit(new)
            self._tally.save()
        self._same.cache_clear()
        for key in {one.blob.key for one in downloads} - {one.blob.key for one in new}:
            self._context.cancellation.check()
            try:
                self._store.discard([key])
            except StoreFailure:
                break  # the store's sweep takes what is left

    def _without_known(self, downloads: Sequence[Download]) -> list[Download]:
        """Tally those that would be an extra copy, and return the others."""
        knowns = self._ledger.look_up([one.entry for one in downloads])
        twins = self._twins(downloads, knowns)
        new, touched = [], []
        for download, known in zip(downloads, knowns, strict=True):
            entry = download.entry
            if known != download.wanted.known and known and self._overtakes(known, download):
                self._tally.add(Outcome.UNCHANGED, line_of(entry, _OVERTAKEN))
            elif entry.path in twins:
                self._tally.add(Outcome.UNCHANGED, line_of(entry, _SAME_CONTENT))
                touched.append((entry, twins[entry.path], None))
            else:
                new.append(download)
        self._ledger.record(touched)
        return new

    def _overtakes(self, known: Known, download: Download) -> bool:
        """Whether what another run has recorded since the listing is this version or a later."""
        entry, before = download.entry, download.wanted.known
        later = known.modified > modified_at(entry) and (not before or known[:2] != before[:2])
        return later or self._ledger.is_current(entry, known)

    def _twins(
        self, downloads: Sequence[Download], knowns: Sequence[Known | None]
    ) -> dict[str, int]:
        """By path, the id of a file with the same bytes: the last copy, else a namesake."""
        places = [(self._ledger.folder_of(one.entry), one.entry.name) for one in downloads]
        namesakes = self._namesakes(
            {p for p, known in zip(places, knowns, strict=True) if not (known and known.copy)}
        )
        twins: dict[str, int] = {}
        for download, known, place in zip(downloads, knowns, places, strict=True):
            others = namesakes.get(place, [])
            if known and known.copy and known.blob:
                others = [(known.copy, known.copy_size, known.blob)]
            for pk, size, blob in others:
                if size == download.blob.size and self._same(download.blob.key, blob):
                    twins[download.entry.path] = pk
                    break
        return twins

    def _namesakes(self, places: set[_Place]) -> dict[_Place, list[_Content]]:
        """The file at each place, and the last of those that were kept beside it."""

        def files(among: Collection[_Place], **lookup: object) -> Iterable[tuple[Any, ...]]:
            folders = {folder for folder, _ in among}
            space = self._context.actor.space
            found = File.objects.filter(folder__space=space, folder__path__in=folders, **lookup)
            return found.order_by().values_list("folder__path", "name", "pk", "size", "blob")

        named = files(places, name__in={name for _, name in places})
        found = {row[:2]: [row[2:]] for row in named if row[:2] in places}
        if self._on_change == "keep":
            highest = dict.fromkeys(found, 0)
            for row in files(found, name__contains="("):
                original, number = names.unnumbered(row[1])
                if (place := (row[0], original)) in found and number > highest[place]:
                    highest[place], found[place][1:] = number, [row[2:]]
        return found

    def _same_content(self, new: str, old: str) -> bool:
        self._context.cancellation.check()
        try:
            return self._store.same_content(new, old, self._context.cancellation.check)
        except StoreFailure:
            return False  # a copy that cannot be read is no reason to drop a good one

    def _commit(self, downloads: Sequence[Download]) -> None:
        actor, target = self._context.actor, self._ledger.target
        below = ["/".join(one.entry.parts[:-1]) for one in downloads]
        folders = tree.ensure_folders(actor, target, {"", *below})
        if folders[""].path != target.path:
            raise Conflict(tree.missing(target.path))
        arriving = [
            arrivals.Arrival(folders[path], one.entry.name, one.blob)
            for path, one in zip(below, downloads, strict=True)
        ]
        stored = arrivals.commit(actor, arriving, self._on_change)
        pairs = list(zip(downloads, stored, strict=True))
        self._ledger.record((one.entry, file.pk, self._tally.node_id) for one, (file, _) in pairs)
        for one, (file, outcome) in pairs:
            line = replace(line_of(one.entry), file=file.pk, stored_as=file.path)
            self._tally.add(_OUTCOMES[outcome], line)
