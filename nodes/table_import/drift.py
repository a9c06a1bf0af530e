"""How a source table has changed since an import came to know it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.db import transaction

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.core.specs import parse
from headrace.sources.models import Source
from headrace.spaces import permissions
from headrace.spaces.access import Action, Actor
from headrace.transfer.pairing import by_name
from headrace.transfer.shapes import Field, TableShape
from headrace.transfer.types import ColumnType
from headrace.warehouse import services as tables
from headrace.warehouse.likeness import columns_like
from headrace.warehouse.models import Table
from headrace.warehouse.names import RESOURCE_KIND as TABLE_KIND
from headrace.warehouse.specs import TableChange
from jobs.context import NodeContext
from nodes.models import KnownShape
from nodes.table_import.config import TableImportConfig
from nodes.table_import.plan import Plan


@dataclass(frozen=True)
class Change:
    """`was` and `now` are the field's types. A new field has no `was`, a dropped one no `now`."""

    name: str
    was: str | None
    now: str | None

    @property
    def message(self) -> Message:
        if self.now is None:
            return Message("The source has dropped the field %(name)s.", name=self.name)
        return Message(
            "The source has changed the field %(name)s from %(was)s to %(now)s.",
            name=self.name,
            was=self.was,
            now=self.now,
        )


def remember(source: Source, shape: TableShape, target: Table) -> KnownShape:
    """What is known already stays as it is."""
    ends = {"source": source, "table": shape.name, "target": target}
    return KnownShape.objects.get_or_create(**ends, defaults=_present(shape, target))[0]


def changes_of(source: Source, shape: TableShape, target: Table) -> list[Change]:
    known = KnownShape.objects.filter(source=source, table=shape.name, target=target).first()
    return list(_changes(known, shape)) if known else []


def inspect(config: TableImportConfig, source: Source, plan: Plan, context: NodeContext) -> None:
    """Refuse if a field that is imported has gone or changed. Tell of the other changes."""
    known = remember(source, plan.shape, plan.target)
    if not (changes := list(_changes(known, plan.shape))):
        return
    earlier = [Field(name, *types) for name, types in known.fields.items()]
    mapping = config.mapping or by_name(earlier, plan.target.columns)
    mapped = {pair.field.name for pair in plan.pairs}
    used = {*mapping.values(), *mapped, config.watermark}
    followed = _followed(known, plan)
    if broken := [one for one in changes if one.was and one.name in used - followed]:
        raise Refused(_refusal(broken))
    if new := [one.name for one in changes if one.was is None and one.name not in mapped]:
        message = Message(
            "The source has new fields that are not imported: %(names)s. "
            "Open the node to add them.",
            names=", ".join(new),
        )
        context.report.log(message, "warning")
    for change in changes:
        if change.was:
            context.report.log(change.message)
    if not context.trial:
        # Another node between the same ends may still expect a field that this one leaves out.
        expected = set(by_name(earlier, plan.target.columns).values())
        dropped = [one.name for one in changes if one.now is None and one.name not in expected]
        settled = [*dropped, *(one.name for one in changes if one.name in mapped)]
        _learn(known, plan.shape, plan.target, settled)


def accept(
    actor: Actor, source: Source, shape: TableShape, target: Table, names: Sequence[str] | None
) -> None:
    """Expect these fields, or all, to be as they are now."""
    actor.require(Action.DEVELOP)
    permissions.require(actor, TABLE_KIND, target.qualified_name, writes=True)
    known = remember(source, shape, target)
    if names is None:
        names = [change.name for change in _changes(known, shape)]
    _learn(known, shape, target, names)


def add_columns(
    actor: Actor, source: Source, shape: TableShape, target: Table, names: Sequence[str]
) -> dict[str, str]:
    """Give the target a column for each field, unless it has one. Returns {column: field}."""
    actor.require(Action.DEVELOP)
    fields = [field.name for field in shape.fields]
    proposed = dict(zip(fields, columns_like(shape), strict=True))
    if missing := [name for name in names if name not in proposed]:
        raise Refused(Message("The source table has no field %(name)s.", name=missing[0]))
    mapping = {
        column: name
        for column, name in by_name(shape.fields, target.columns).items()
        if name in names
    }
    new = {name: proposed[name] for name in names if name not in mapping.values()}
    change = {"version": target.version, "columns": [*target.stored_columns, *new.values()]}
    target = tables.change_table(actor, target, parse(TableChange, change))
    accept(actor, source, shape, target, names)
    return mapping | {column["name"]: name for name, column in new.items()}


def _refusal(broken: Sequence[Change]) -> Message:
    first, *others = broken
    what = first.message
    if others:
        names = ", ".join(change.name for change in others)
        what = Message("%(change)s Also dropped or changed: %(names)s.", change=what, names=names)
    return Message("%(change)s Open the node to review and accept this.", change=what)


def _present(shape: TableShape, target: Table) -> dict[str, dict[str, object]]:
    return {
        "fields": {
            field.name: [field.type, field.warehouse_type]
            for field in shape.fields
            if field.name not in shape.custom
        },
        "columns": {column.name: column.type for column in target.columns},
    }


def _changes(known: KnownShape, shape: TableShape) -> Iterator[Change]:
    present = {field.name: field for field in shape.fields}
    # A sample shows neither that a field is gone nor which type all its values have.
    for name, (was, held_by) in ({} if shape.sampled else known.fields).items():
        if name not in present:
            yield Change(name, was, None)
        elif present[name].warehouse_type != held_by:
            yield Change(name, was, present[name].type)
    for name, field in present.items():
        if name not in known.fields and name not in shape.custom:
            yield Change(name, None, field.type)


def _followed(known: KnownShape, plan: Plan) -> set[str]:
    """The fields whose column has since been given their new type, which is consent."""
    return {
        pair.field.name
        for pair in plan.pairs
        if known.columns.get(pair.column) != pair.type
        and ColumnType.parse(pair.type) == ColumnType.parse(pair.field.warehouse_type)
    }


@transaction.atomic
def _learn(known: KnownShape, shape: TableShape, target: Table, names: Sequence[str]) -> None:
    row = KnownShape.objects.select_for_update().filter(pk=known.pk)
    if names and (fields := row.values_list("fields", flat=True).first()) is not None:
        present = _present(shape, target)
        kept = {name: types for name, types in fields.items() if name not in names}
        learnt = {name: types for name, types in present["fields"].items() if name in names}
        row.update(fields=kept | learnt, columns=present["columns"])
