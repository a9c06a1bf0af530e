"""Parquet, through pyarrow, which is an extra. Plain columns are spelled without Python."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from decimal import Decimal
from typing import IO, Any

import pyarrow as pa
from pyarrow import compute, types
from pyarrow.parquet import ParquetFile

from headrace.core.cancellation import Cancellation
from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.transfer.apis.values import as_text
from headrace.transfer.rows import CHUNK_BYTES
from headrace.transfer.tabular.headers import distinct, matched
from headrace.transfer.tabular.tables import Block, Table, no_rows
from headrace.transfer.tabular.text import damaged

MOST_GROUP_BYTES = 2 * 1024**3
_BATCH_ROWS = 4096
_ESCAPES = {"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"}
_FAILURES = (pa.ArrowException, OSError, ValueError, OverflowError)
_TEXT = pa.large_string()


def open_parquet(stream: IO[bytes], wanted: Sequence[str], cancellation: Cancellation) -> Table:
    try:
        # In nanoseconds, the 9999-12-31 that Hive and Spark write would wrap round to 1816.
        file = ParquetFile(
            stream, buffer_size=CHUNK_BYTES, pre_buffer=False, coerce_int96_timestamp_unit="us"
        )
        schema = file.schema_arrow
    except _FAILURES as error:
        raise damaged(error) from None
    if not schema.names:
        raise no_rows()
    if any(group.total_byte_size > MOST_GROUP_BYTES for group in _groups(file)):
        raise Refused(
            Message("A row group unpacks to more than %(size)s GB.", size=MOST_GROUP_BYTES >> 30)
        )
    names, notes = distinct(schema.names)
    declared = {name: _type_of(field.type) for name, field in zip(names, schema, strict=True)}
    columns = None
    places = matched(wanted, names)
    # pyarrow chooses columns by name, and takes a dot for a path.
    plain = len(set(schema.names)) == len(names) and "." not in "".join(schema.names)
    if wanted and plain and len(places) == len(set(wanted)):
        chosen = sorted(set(places.values()), key=[places[name] for name in wanted].index)
        columns, names = [schema.names[at] for at in chosen], [names[at] for at in chosen]
    blocks, unread = _blocks(file, columns, cancellation), declared.keys() - names
    return Table("parquet", names, blocks, notes, types=declared, unread=unread)


def _groups(file: Any) -> Iterator[Any]:
    return map(file.metadata.row_group, range(file.num_row_groups))


def _blocks(file: Any, columns: list[str] | None, cancellation: Cancellation) -> Iterator[Block]:
    line = 1
    widest = max((one.total_byte_size // (one.num_rows or 1) for one in _groups(file)), default=0)
    size = min(_BATCH_ROWS, CHUNK_BYTES // (widest + 1) + 1)
    try:
        for batch in file.iter_batches(size, columns=columns, use_threads=False):
            cancellation.check()
            batch.validate(full=True)
            texts = map(_spelled, batch.columns)
            rows = compute.binary_join_element_wise(*texts, pa.scalar("\t", _TEXT))
            data = b"\n".join([*rows.cast(pa.large_binary()).to_pylist(), b""])
            yield Block(data, range(line, line + len(batch)))
            line += len(batch)
    except _FAILURES as error:
        raise damaged(error) from None


def _type_of(kind: Any) -> str:
    if types.is_dictionary(kind):
        return _type_of(kind.value_type)
    if types.is_decimal(kind):
        return f"numeric({kind.precision},{kind.scale})"
    if types.is_timestamp(kind):
        return "timestamp with time zone" if kind.tz else "timestamp without time zone"
    known = [
        (types.is_boolean, "boolean"),
        (types.is_uint64, "numeric"),
        (types.is_integer, "bigint"),
        (types.is_floating, "double precision"),
        (types.is_date, "date"),
        (types.is_time, "time without time zone"),
        (types.is_duration, "interval"),
        (types.is_nested, "jsonb"),
        (types.is_binary, "bytea"),
        (types.is_large_binary, "bytea"),
        (types.is_binary_view, "bytea"),
        (types.is_fixed_size_binary, "bytea"),
        (pa.uuid().equals, "uuid"),
    ]
    return next((name for test, name in known if test(kind)), "text")


def _spelled(column: Any) -> Any:
    if types.is_dictionary(column.type):
        column = column.dictionary_decode()
    kind = _type_of(column.type)
    if kind in ("jsonb", "bytea", "interval", "uuid"):
        values = [None if one is None else as_text(_plain(one)) for one in column.to_pylist()]
        column = pa.array(values, _TEXT)
    elif kind == "timestamp with time zone":
        column = column.cast(pa.timestamp(column.type.unit, "UTC"))
    column = column.cast(_TEXT)
    if kind in ("text", "jsonb", "bytea"):
        for special, escape in _ESCAPES.items():
            column = compute.replace_substring(column, special, escape)
    return column.fill_null("\\N")


def _plain(value: Any) -> Any:
    """As JSON can hold it."""
    match value:
        case dict():
            return {key: _plain(one) for key, one in value.items()}
        case list() | tuple():
            return list(map(_plain, value))
        case bytes():
            return f"\\x{value.hex()}"
        case timedelta():
            return f"{value.days} days {value.seconds}.{value.microseconds:06} seconds"
        case None | str() | int() | float() | Decimal():
            return value
    return str(value)
