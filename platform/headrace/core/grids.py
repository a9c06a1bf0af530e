"""Rows made for showing. Every value is text, so that no digit is lost on the way to a page."""

from typing import TypedDict


class GridColumn(TypedDict):
    name: str
    type: str


class Grid(TypedDict):
    columns: list[GridColumn]
    rows: list[list[str | None]]
    truncated: bool
