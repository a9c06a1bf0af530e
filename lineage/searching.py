"""Finding the cards and columns that a trace can begin at."""

from collections.abc import Iterator
from heapq import nsmallest

from pydantic import Field

from headrace.spaces.access import Actor
from lineage.atlas import Atlas
from lineage.cards import TABLE_KINDS, Cards, Json
from lineage.catalogue import SpaceCatalogue
from lineage.drawing import View
from lineage.facts import asset_of, table_id

MAX_FOUND = 30

# A card, one of its columns or none, and its display name.
_Entry = tuple[str, str, str]


class SearchQuery(View):
    q: str = Field("", max_length=200, description="Parts of a name, or of `table.column`.")


def search(actor: Actor, query: SearchQuery) -> list[Json]:
    """Exact names first, then cards. A column is found by its own name, narrowed by its table's."""
    words = query.q.casefold().replace(".", " ").split()[:10]
    if not words:
        return []
    atlas = Atlas(SpaceCatalogue(actor.space), submitted=not query.drafts)
    cards = Cards(actor, atlas.catalogue)
    ranked = []
    labels: dict[str, str] = {}
    for card, column, detail in (*_tables(atlas.catalogue), *_outside(atlas)):
        own = f"{column or cards.label(card)} {detail}".casefold()
        labels.setdefault(card, own)
        if (
            any(word in own for word in words)
            and all(word in own or word in labels[card] for word in words)
            and cards.is_open(card)
        ):
            name = (column or cards.label(card).rpartition(".")[2]).casefold()
            ranked.append((name != words[-1], bool(column), len(name), card, column, detail))
    best = [one[-3:] for one in nsmallest(MAX_FOUND, ranked)]
    tables = cards.tables(card for card, _, _ in best)
    return [
        {
            "card": cards.shown(card),
            "column": column or None,
            "detail": detail,
            "model_version": tables[card].model_version if card in tables else "",
        }
        for card, column, detail in best
    ]


def _tables(catalogue: SpaceCatalogue) -> Iterator[_Entry]:
    names = {pk: name for name, pk in catalogue.table_ids.items()}
    rows = catalogue.reachable.filter(pk__in=names)
    for pk, display_name, columns in rows.values_list("pk", "display_name", "stored_columns"):
        card = table_id(names[pk])
        yield card, "", display_name
        yield from ((card, one["name"], one.get("display_name", "")) for one in columns)
    for name, dataset in catalogue.elsewhere.items():
        yield table_id(name), "", ""
        yield from ((table_id(name), column.name, "") for column in dataset.columns)


def _outside(atlas: Atlas) -> Iterator[_Entry]:
    outside = {card for card in atlas.touching if asset_of(card).kind not in TABLE_KINDS}
    yield from ((card, "", "") for card in outside)
    facts = atlas.detailed({fact.job for card in outside for fact in atlas.touching[card]})
    yield from {
        (card, name, "")
        for fact in facts
        for source, column, target, to_column, _ in fact.edges
        for card, name in ((source, column), (target, to_column))
        if name and card in outside
    }
