"""An API source with its secret and its deny list: the way to call it."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from headrace.core.cancellation import Cancellation
from headrace.core.errors import Refused
from headrace.core.grids import Grid
from headrace.core.messages import Message, storable
from headrace.core.network import DenyList
from headrace.transfer.apis import paging
from headrace.transfer.apis.calls import Override, basic_token, call_for
from headrace.transfer.apis.client import Client, Reply, masked
from headrace.transfer.apis.records import shape_of
from headrace.transfer.apis.specs import Api
from headrace.transfer.apis.values import MISSING, as_text, finder
from headrace.transfer.connectors.base import BROWSE_SECONDS, PREVIEW_CHARACTERS, Warn
from headrace.transfer.shapes import SourceTable, TableShape


@dataclass(frozen=True)
class ApiReader:
    """It is browsed as a database is, with its records for the only table."""

    name: str
    api: Api
    secret: str = field(repr=False)
    deny_list: DenyList

    @property
    def secrets(self) -> list[str]:
        if not self.secret:
            return []
        return [basic_token(self.api, self.secret), self.secret]

    def call(self, overrides: Sequence[Override], cancellation: Cancellation, warn: Warn) -> Reply:
        with closing(self._client(cancellation, warn)) as client:
            return client.send(call_for(self.api, self.secret, overrides))

    @contextmanager
    def pages(
        self, overrides: Sequence[Override], cancellation: Cancellation, warn: Warn
    ) -> Iterator[Iterator[paging.Page]]:
        with closing(self._client(cancellation, warn)) as client:
            yield paging.pages(
                self.api,
                lambda position: call_for(self.api, self.secret, [*overrides, *position]),
                client.send,
                warn,
            )

    def first_reply(self) -> Reply:
        """For someone who is waiting at a page: soon, and without retries."""
        call = paging.first_call(self.api, lambda at: call_for(self.api, self.secret, at))
        client = Client(
            self.deny_list,
            Cancellation(),
            lambda _: None,
            timeout=min(self.api.timeout, BROWSE_SECONDS),
            retries=0,
            secrets=self.secrets,
        )
        with closing(client):
            return client.send(call)

    def test(self) -> str:
        reply = self.first_reply()
        if self.api.fields:
            paging.records_in(reply, self.api.records)
        return f"{reply.server} (HTTP {reply.status})"

    def tables(self) -> list[SourceTable]:
        return [SourceTable(self.name)]

    def describe(self, table: str = "") -> TableShape:
        if not self.api.fields:
            message = Message(
                "The source %(name)s has no response fields. Edit it, and add some.", name=self.name
            )
            raise Refused(message, at="source")
        return shape_of(self.name, self.api.fields)

    def preview(self, table: str, limit: int, time_zone: str = "UTC") -> Grid:
        shape = self.describe()
        records = paging.records_in(self.first_reply(), self.api.records)
        finders = [finder(one.path) for one in self.api.fields.values()]
        return {
            "columns": [{"name": one.name, "type": one.type} for one in shape.fields],
            "rows": [[self._shown(find(one)) for find in finders] for one in records[:limit]],
            "truncated": len(records) > limit or self.api.paging is not None,
        }

    def _shown(self, value: object) -> str | None:
        if value is None or value is MISSING:
            return None
        return storable(masked(as_text(value), self.secrets)[:PREVIEW_CHARACTERS])

    def _client(self, cancellation: Cancellation, warn: Warn) -> Client:
        return Client(
            self.deny_list,
            cancellation,
            warn,
            timeout=self.api.timeout,
            retries=self.api.retries,
            secrets=self.secrets,
        )
