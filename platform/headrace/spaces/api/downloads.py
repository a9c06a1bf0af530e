from collections.abc import Iterable, Sequence

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from headrace.core.spreadsheets import csv_lines


def download(name: str, content_type: str, chunks: Iterable[bytes | str]) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        chunks,
        content_type=f"{content_type}; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, name)},
    )


def csv_download(
    name: str, header: Sequence[str], rows: Iterable[Sequence[str | None]]
) -> StreamingHttpResponse:
    """`name` is without its extension."""
    return download(f"{name}.csv", "text/csv", csv_lines(header, rows))
