"""MongoDB. Its driver is an extra, so the modules that need it are imported on first use."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from headrace.core.cancellation import Cancellation
from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.transfer.connectors.base import BROWSE_SECONDS, Connector, Reading, Selection, Warn
from headrace.transfer.connectors.mongodb.exporter import MongoExporter
from headrace.transfer.connectors.mongodb.fields import WAREHOUSE_TYPES
from headrace.transfer.shapes import SourceTable, TableShape

if TYPE_CHECKING:
    from headrace.transfer.connectors.mongodb.link import Link


class MongoDB(Connector):
    kind = "mongodb"
    label = "MongoDB"
    schemes = ("mongodb",)
    default_port = 27017
    dialect = "mongodb"
    options = {
        "authSource": (),
        "sslmode": ("disable", "require", "verify-ca", "verify-full"),
        "sslrootcert": (),
    }
    needs = ("database",)
    exporter_class = MongoExporter
    custom_types = WAREHOUSE_TYPES

    def test(self) -> str:
        with self.linked() as link:
            link.database.list_collection_names(authorizedCollections=True)
            return f"MongoDB {link.database.command('buildInfo')['version']}"

    def tables(self) -> list[SourceTable]:
        with self.linked() as link:
            return [SourceTable(name) for name in sorted(link.collections())]

    def describe(self, table: str, cancellation: Cancellation | None = None) -> TableShape:
        with self.linked(cancellation) as link:
            return link.describe(table)

    def check_filter(self, table: TableShape, condition: str) -> None:
        with self.linked() as link:
            link.check_filter(table.name, condition)

    @contextmanager
    def read(
        self, selection: Selection, cancellation: Cancellation, warn: Warn
    ) -> Iterator[Reading]:
        stop = Cancellation()
        with (
            cancellation.interrupting(stop.request),
            self.linked(stop, selection.timeout, selection.streams) as link,
        ):
            from headrace.transfer.connectors.mongodb.reading import reading

            with reading(link, selection, stop) as opened:
                yield opened

    @contextmanager
    def linked(
        self,
        stop: Cancellation | None = None,
        timeout: float | None = BROWSE_SECONDS,
        connections: int = 1,
        *,
        writing: bool = False,
    ) -> Iterator["Link"]:
        if find_spec("pymongo") is None:
            message = Message(
                "The driver for %(kind)s is not installed. Install it with: %(command)s",
                kind=self.label,
                command="pip install 'headrace[mongodb]'",
            )
            raise Refused(message, at="source")
        from headrace.transfer.connectors.mongodb.link import linked

        with linked(self.address, stop or Cancellation(), timeout, connections, writing) as link:
            yield link
