"""What tables are called by users, and what they are called in PostgreSQL."""

from dataclasses import dataclass
from typing import Protocol

from headrace.core.errors import Refused
from headrace.core.messages import Message

LAYERS = ("stg", "ods", "dwd", "dws", "ads", "dim", "mdm")
# Holds the datasets that are stored in the warehouse. SQL reads it like a layer, and never writes.
DATASETS = "dataset"
READABLE_LAYERS = (*LAYERS, DATASETS)
# What SQL writes in front of a custom function, as it writes a layer in front of a table.
FUNCTION_SCHEMA = "fn"
MASTER_DATA = "mdm"
RESOURCE_KIND = "table"
DATASET_KIND = "dataset"
MAX_IDENTIFIER_BYTES = 63


class Keyed(Protocol):
    """A space. Naming its model here would make this module need Django."""

    @property
    def key(self) -> str: ...


@dataclass(frozen=True, order=True)
class TableName:
    layer: str
    table: str

    @classmethod
    def readable(cls, text: str) -> "TableName":
        """A table or a dataset."""
        name = dataset_in(text)
        return cls(DATASETS, name) if name else cls.parse(text)

    @classmethod
    def parse(cls, text: str) -> "TableName":
        if dataset_in(text):
            raise Refused(written_by_outputs(text))
        layer, dot, table = text.partition(".")
        if not (dot and table):
            raise Refused(Message("Name a table with its layer, as in stg.orders."))
        if "_" in layer and layer.rpartition("_")[2] in LAYERS:
            raise Refused(
                Message(
                    "%(layer)s is not a layer of this space. A table that another space shares "
                    "can only be read in SQL.",
                    layer=layer,
                )
            )
        if layer not in LAYERS:
            raise Refused(
                Message(
                    "%(layer)s is not a layer. The layers are: %(layers)s.",
                    layer=layer,
                    layers=", ".join(LAYERS),
                )
            )
        check_length(table)
        return cls(layer, table)

    def __str__(self) -> str:
        return f"{self.layer}.{self.table}"


def dataset_in(name: str) -> str:
    """`sales` in `dataset.sales`, and nothing in a table's name."""
    layer, _, rest = name.partition(".")
    return rest if layer == DATASETS else ""


def resource_of(name: str) -> tuple[str, str]:
    """The kind and name under which what SQL calls `name` is granted and recorded as used."""
    dataset = dataset_in(name)
    return (DATASET_KIND, dataset) if dataset else (RESOURCE_KIND, name)


def table_named(kind: str, name: str) -> str | None:
    """The reverse of `resource_of`. None for a resource of any other kind."""
    return {RESOURCE_KIND: name, DATASET_KIND: f"{DATASETS}.{name}"}.get(kind)


def written_by_outputs(name: object) -> Message:
    return Message(
        "%(name)s is a dataset. Only an output node writes it, and it is changed on its own page.",
        name=name,
    )


def schema_of(space: Keyed, layer: str) -> str:
    return f"{space.key}_{layer}"


def whole_layer(layer: str) -> str:
    """What a grant names to hold for every table of the layer, present and future."""
    return f"{layer}.*"


def check_length(identifier: str) -> None:
    """PostgreSQL would cut a longer name short, and so take two names for one."""
    if len(identifier.encode()) > MAX_IDENTIFIER_BYTES:
        raise Refused(
            Message(
                "%(name)s is too long. A name holds 63 bytes: 63 letters or 21 Chinese characters.",
                name=identifier[:100],
            )
        )
