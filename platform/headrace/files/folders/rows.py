"""The first rows of a CSV, Excel, JSON Lines or Parquet file, as a grid."""

from typing import Any

from rest_framework import serializers

from headrace.files.folders import contents
from headrace.files.models import File
from headrace.sources.serializers import GridSerializer
from headrace.spaces.language import say
from headrace.transfer.tabular import FileOptions, describe


class FileRowsSerializer(GridSerializer):
    sheets = serializers.ListField(child=serializers.CharField())
    sheet = serializers.CharField(help_text="The one that was read.")
    notes = serializers.ListField(child=serializers.CharField())


def rows_of(file: File, options: FileOptions) -> dict[str, Any]:
    with contents.open_file(file) as stream:
        found = describe(stream, file.name, options)
    return {
        "columns": [{"name": field.name, "type": field.type} for field in found.fields],
        "rows": found.rows,
        "truncated": found.more,
        "sheets": found.sheets,
        "sheet": found.sheet,
        "notes": [say(note) for note in found.notes],
    }
