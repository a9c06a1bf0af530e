"""Reading and loading without a space or a job around them."""

from contextlib import contextmanager
from dataclasses import dataclass, field
from types import SimpleNamespace

from psycopg import sql

from headrace.core.cancellation import Cancellation
from headrace.transfer.connectors import Address, Selection, connector_for
from headrace.transfer.destinations import appending
from headrace.transfer.loading import Load, Rules, identical
from headrace.transfer.pairing import by_name, paired
from headrace.transfer.rows import text_rows, text_values

ZONE = "Asia/Shanghai"


def connector_of(source, **changes):
    known = {name: getattr(source, name) for name in vars(source)}
    return connector_for(Address(**known | changes))


def quoted(source, name):
    mark = '"' if source.kind == "postgresql" else "`"
    return mark + name.replace(mark, mark * 2) + mark


def numbers(count):
    """A derived table of n = 1 to `count`, in SQL that every engine reads."""
    digits = " union all ".join(f"select {digit} as d" for digit in range(10))
    places = range(len(str(count - 1)))
    tables = ", ".join(f"({digits}) p{place}" for place in places)
    total = " + ".join(f"p{place}.d * {10**place}" for place in places)
    return f"(select {total} + 1 as n from {tables} where {total} < {count}) numbers"


@contextmanager
def reading(source, table, *, cancellation=None, warn=print, **choices):
    connector = connector_of(source)
    shape = connector.describe(table)
    selection = Selection(shape, shape.fields, **{"time_zone": ZONE} | choices)
    with connector.read(selection, cancellation or Cancellation(), warn) as opened:
        yield opened


def values_of(chunks):
    return [
        tuple(None if value is None else value.decode() for value in text_values(row))
        for chunk in chunks
        for row in text_rows(chunk.data)
    ]


def read(source, table, **choices):
    with reading(source, table, **choices) as opened:
        return values_of(opened.chunks)


@dataclass
class Target:
    """The table `target`, in a transaction that is never committed."""

    connection: object
    bad: list = field(default_factory=list)
    identifier = sql.Identifier("target")

    def create(self, columns):
        self.connection.execute(
            f"drop table if exists target; create temp table target ({columns})"
        )
        self.bad.clear()
        return self

    def create_like(self, shape):
        names = [sql.Identifier(one.name).as_string() for one in shape.fields]
        types = [one.warehouse_type for one in shape.fields]
        return self.create(", ".join(map(" ".join, zip(names, types, strict=True))))

    def pairs(self, fields):
        found = self.connection.execute(
            "select attname, format_type(atttypid, atttypmod), not attnotnull from pg_attribute "
            "where attrelid = 'target'::regclass and attnum > 0 order by attnum"
        )
        columns = [SimpleNamespace(name=n, type=t, nullable=null) for n, t, null in found]
        return paired(fields, columns, by_name(fields, columns))

    def load(self, pairs, chunks, *, binary=False, destination=None, **rules):
        load = Load(
            self.connection,
            destination or appending(self.connection, self.identifier),
            Rules(pairs, ZONE, **rules),
            Cancellation(),
            binary=binary,
            keep=self.bad.append,
        )
        load.copy(chunks, progress=lambda rows: None)
        return load

    def load_from(self, source, table, *, text=False, **rules):
        connector = connector_of(source)
        shape = connector.describe(table)
        pairs = self.pairs(shape.fields)
        fields = tuple(pair.field for pair in pairs)
        selection = Selection(shape, fields, time_zone=ZONE, binary=identical(pairs) and not text)
        with connector.read(selection, Cancellation(), print) as opened:
            self.binary = opened.binary
            rules["key"] = shape.primary_key
            return self.load(pairs, opened.chunks, binary=opened.binary, **rules)

    def rows(self, columns="*"):
        return self.connection.execute(f"select {columns} from target order by 1").fetchall()

    def texts(self):
        """Every row as PostgreSQL prints it, in the order of loading."""
        result = self.connection.execute("select * from target").pgresult
        cells = [
            [result.get_value(r, c) for c in range(result.nfields)] for r in range(result.ntuples)
        ]
        return [tuple(None if cell is None else cell.decode() for cell in row) for row in cells]
