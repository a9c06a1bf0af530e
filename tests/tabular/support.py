from io import BytesIO

import pyarrow as pa
import xlsxwriter
from pyarrow.parquet import write_table

from headrace.core.cancellation import Cancellation
from headrace.transfer.shapes import Field, Pair
from headrace.transfer.tabular import FileOptions, Reader, describe
from tests.transfer.support import ZONE, values_of


def stream(content):
    return BytesIO(content.encode() if isinstance(content, str) else content)


def described(content, name="a.csv", **options):
    return describe(stream(content), name, FileOptions(**options))


def pairs_of(columns):
    return [Pair(Field(name, "text", "text"), name, kind) for name, kind in columns.items()]


def chunks(content, columns, name="a.csv", warn=print, **options):
    reader = Reader(pairs_of(columns), FileOptions(**options), ZONE, Cancellation(), warn)
    return list(reader.chunks(stream(content), name))


def read(content, columns, name="a.csv", **options):
    """The rows that would be loaded, and the reasons for the others by their line."""
    found = chunks(content, columns, name, **options)
    refused = {one.line: str(one.reason) for chunk in found for one in chunk.origin.refused}
    return values_of(found), refused


def parquet(*, int96=False, **columns):
    content = BytesIO()
    write_table(pa.table(columns), content, use_deprecated_int96_timestamps=int96)
    return content.getvalue()


def workbook(fill, **settings):
    content = BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True, **settings}) as book:
        fill(book)
    return content.getvalue()
