"""How an asset is shown to one member. What is closed to them keeps its place, but no name."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from django.urls import reverse

from headrace.core.messages import Message
from headrace.files.folders.tree import RESOURCE_KIND as FOLDER_KIND
from headrace.files.models import ResourceFile
from headrace.files.services import RESOURCE_KIND as FILE_KIND
from headrace.sources.services import RESOURCE_KIND as SOURCE_KIND
from headrace.spaces import permissions
from headrace.spaces.access import Actor
from headrace.spaces.language import say
from headrace.warehouse.models import Table
from headrace.warehouse.names import DATASET_KIND
from headrace.warehouse.names import RESOURCE_KIND as TABLE_KIND
from headrace.warehouse.sharing import RESOURCE_KIND as SHARED_KIND
from jobs.lineage import Asset
from lineage.catalogue import SpaceCatalogue
from lineage.facts import Fact, asset_of, id_of

HIDDEN = "hidden"
TABLE_KINDS = (TABLE_KIND, SHARED_KIND)

Json = dict[str, Any]


class Cards:
    def __init__(self, actor: Actor, catalogue: SpaceCatalogue) -> None:
        self._actor, self._catalogue = actor, catalogue
        self._checkers: dict[str, Callable[[str], bool]] = {}
        self._public: dict[str, str] = {}
        self._routes: dict[str, str] = {}

    def public(self, card: str) -> str:
        """Its id in a reply."""
        if card not in self._public:
            kind, name, _ = asset_of(card)
            if kind not in self._checkers:
                self._checkers[kind] = permissions.checker(self._actor, kind)
            is_open = self._checkers[kind](name)
            self._public[card] = card if is_open else f"{HIDDEN}:{len(self._public)}"
        return self._public[card]

    def is_open(self, card: str) -> bool:
        return self.public(card) == card

    def exists(self, card: str) -> bool:
        """Only tables and datasets are known apart from the jobs that use them."""
        name = asset_of(card).name
        return card == id_of(Asset.table(name)) and self._catalogue.has(name)

    def tables(self, cards: Iterable[str]) -> dict[str, Table]:
        names = {one.name: card for card in cards if (one := asset_of(card)).kind in TABLE_KINDS}
        return {names[name]: table for name, table in self._catalogue.tables(names).items()}

    def shown(self, card: str) -> Json:
        blank = {"name": "", "detail": "", "url": None, "source": None, "missing": False}
        if not self.is_open(card):
            return {"id": self.public(card), "kind": HIDDEN, **blank}
        asset = asset_of(card)
        named = {"name": asset.part or asset.name, "detail": asset.name if asset.part else ""}
        return {"id": card, "kind": asset.kind, **blank, **named, **self._described(asset)}

    def label(self, card: str, column: str = "") -> str:
        """As a list names it."""
        _, name, part = asset_of(card)
        label = f"{name}: {part}" if part else name
        return f"{label}.{column}" if column else label

    def reason(self, fact: Fact) -> str:
        """Why its lineage is unknown. That may name tables and columns."""
        assert fact.unknown
        if all(map(self.is_open, fact.cards)):
            return say(Message.from_json(fact.unknown))
        return say(Message("It uses something that you have no permission to see."))

    def url(self, route: str, pk: int) -> str:
        """Reversing a route for each of thousands of cards would take longer than all the rest."""
        if route not in self._routes:
            address = reverse(route, kwargs={"space": self._actor.space.key, "pk": 0})
            self._routes[route] = address.removesuffix("0/")
        return f"{self._routes[route]}{pk}/"

    def _described(self, asset: Asset) -> Json:
        if asset.kind == TABLE_KIND and (dataset := self._catalogue.datasets.get(asset.name)):
            page = self.url("dataset-detail", dataset.pk)
            is_here = asset.name not in self._catalogue.elsewhere
            store = say(Message("Warehouse")) if is_here else dataset.store
            return {"kind": DATASET_KIND, "detail": store, "url": page}
        if asset.kind in TABLE_KINDS:
            if (pk := self._catalogue.table_ids.get(asset.name)) is None:
                return {"missing": True}
            url = self.url("table-detail", pk) if asset.kind == TABLE_KIND else None
            return {"detail": self._catalogue.display_names.get(pk, ""), "url": url}
        if asset.kind == SOURCE_KIND:
            if (source := self._catalogue.sources.get(asset.name)) is None:
                return {"missing": True}
            return {"source": source.pk, "url": self.url("source-detail", source.pk)}
        if asset.kind == FOLDER_KIND:
            return self._linked("folder-detail", self._folders.get(asset.name))
        if asset.kind == FILE_KIND:
            return self._linked("resource-file-detail", self._files.get(asset.name))
        return {}

    def _linked(self, route: str, pk: int | None) -> Json:
        return {"missing": True} if pk is None else {"url": self.url(route, pk)}

    @cached_property
    def _folders(self) -> dict[str, int]:
        return dict(self._actor.space.folders.values_list("path", "pk"))

    @cached_property
    def _files(self) -> dict[str, int]:
        return dict(ResourceFile.objects.filter(space=self._actor.space).values_list("name", "pk"))
