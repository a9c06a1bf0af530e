"""What the file import's editor shows: the matching files, their rows and their fields."""

from collections import Counter
from dataclasses import replace
from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import Field, Json
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from headrace.core.errors import Refused, inside
from headrace.core.messages import Message
from headrace.core.specs import Spec
from headrace.files.folders import contents, tree
from headrace.files.folders.names import FolderPath
from headrace.spaces.api.base import SpaceViewSet
from headrace.spaces.language import say
from headrace.transfer.tabular import Description, FileOptions, column_name
from headrace.warehouse.loaded_files import Ledger
from headrace.warehouse.serializers import TableProposalSerializer
from headrace.warehouse.tables import find_table
from jobs import catalogue
from jobs.graphs import Node
from nodes.file_import.config import FileImportConfig, OnChange, PatternText
from nodes.file_import.fields import FILE_FIELD, described, shape_of, text_fields
from nodes.file_import.ledger_api import Id, LoadedFileViewSet, saved_import
from nodes.file_import.matching import by_file, list_matches
from nodes.file_import.patterns import Pattern, original_of
from nodes.table_import.api import PairingSerializer, pairing_of
from nodes.table_import.config import TableName

LISTED_FILES = 100
PREVIEW_ROWS = 50


class InJob(Spec):
    job: Id | None = None
    node: str = Field("", max_length=255)


class FilesQuery(InJob):
    folder: FolderPath
    pattern: PatternText
    params: Json[dict[str, str]] = Field({})
    target: TableName | None = None
    on_change: OnChange = "load"


class SampleQuery(FileOptions):
    file: Id


class FilePairingQuery(SampleQuery, InJob):
    target: TableName


class MatchSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    version = serializers.CharField(help_text="Changes when the file is overwritten.")
    path = serializers.CharField(help_text="Below the folder.")
    size = serializers.IntegerField()
    state = serializers.CharField(help_text="new, changed or loaded.")


class MatchesSerializer(serializers.Serializer[Any]):
    pattern = serializers.CharField(help_text="With its parameters filled in.")
    count = serializers.IntegerField()
    pending = serializers.IntegerField(help_text="How many a run of only new files would take.")
    ledger = serializers.BooleanField(help_text="The node is saved, so it can have loaded files.")
    examples = serializers.BooleanField(help_text="`files` match only with other parameters.")
    files = MatchSerializer(many=True, help_text="The first 100, those not yet loaded first.")


class FilePreviewSerializer(serializers.Serializer[Any]):
    columns = serializers.ListField(child=serializers.DictField(child=serializers.CharField()))
    rows = serializers.ListField(
        child=serializers.ListField(child=serializers.CharField(allow_null=True))
    )
    truncated = serializers.BooleanField()
    format = serializers.CharField()
    separator = serializers.CharField()
    header_row = serializers.IntegerField()
    sheet = serializers.CharField()
    sheets = serializers.ListField(child=serializers.CharField())
    notes = serializers.ListField(child=serializers.CharField())


class FilePairingSerializer(PairingSerializer):
    file = serializers.CharField()
    split_key = changes = watermarks = None  # type: ignore[assignment]


def _parameters(query: type[Spec]) -> list[OpenApiParameter]:
    fields = query.model_fields.items()
    return [OpenApiParameter(name, required=field.is_required()) for name, field in fields]


class FileImportViewSet(SpaceViewSet):
    serializer_class = MatchesSerializer

    @extend_schema(parameters=_parameters(FilesQuery), responses=MatchesSerializer)
    @action(detail=False)
    def files(self, request: Request, **_: Any) -> Response:
        """The files that a pattern matches, and which of them a job's node has loaded."""
        given = self.query(FilesQuery)
        folder = tree.find_folder(self.actor, given.folder)
        pattern = Pattern(given.pattern, given.params)
        listed = matches = list_matches(folder, pattern).matches
        if not matches and given.params:
            listed = list_matches(folder, Pattern.for_any(given.pattern, given.params)).matches
        ledger = None
        if given.job and given.target and (saved := self._saved(given)):
            ledger = Ledger(given.job, saved[0].key, find_table(self.actor, given.target))
        known = by_file(ledger.entries() if ledger else [])
        states = Counter(match.state(known) for match in matches if match.file.size)
        shown = sorted(listed, key=lambda match: match.state(known) == "loaded")[:LISTED_FILES]
        reply = {
            "pattern": pattern.text,
            "count": len(matches),
            "pending": states["new"] + states["changed"] * (given.on_change != "skip"),
            "ledger": ledger is not None,
            "examples": bool(listed) and not matches,
            "files": [
                {
                    "id": match.file.pk,
                    "version": match.file.updated_at.isoformat(),
                    "path": match.path,
                    "size": match.file.size,
                    "state": match.state(known),
                }
                for match in shown
            ],
        }
        return Response(MatchesSerializer(reply).data)

    @extend_schema(parameters=_parameters(SampleQuery), responses=FilePreviewSerializer)
    @action(detail=False)
    def preview(self, request: Request, **_: Any) -> Response:
        """A file's first rows, and the settings that were found for it."""
        found = self._described(self.query(SampleQuery), PREVIEW_ROWS)
        columns = [{"name": field.name, "type": field.type} for field in found.fields]
        grid = {"columns": columns, "truncated": found.more, "notes": map(say, found.notes)}
        return Response(FilePreviewSerializer(vars(found) | grid).data)

    @extend_schema(parameters=_parameters(FilePairingQuery), responses=FilePairingSerializer)
    @action(detail=False)
    def pairing(self, request: Request, **_: Any) -> Response:
        """A file's fields, a target's columns, and which of them can be joined."""
        given = self.query(FilePairingQuery)
        found = self._described(given)
        with inside("target"):
            target = find_table(self.actor, given.target)
        saved = self._saved(given)
        mapped = (saved and saved[1].mapping) or {}
        columns = [column.name for column in target.columns if column.name not in mapped]
        shape = shape_of(found, [*mapped.values(), *columns])
        [name] = text_fields([FILE_FIELD])
        shape = shape.with_fields([replace(name, comment=say(Message("The file's name")))])
        reply = pairing_of(shape, target) | {"file": found.name}
        return Response(FilePairingSerializer(reply).data)

    @extend_schema(parameters=_parameters(SampleQuery), responses=TableProposalSerializer)
    @action(detail=False)
    def like(self, request: Request, **_: Any) -> Response:
        """Propose a table for a file, from its first rows. Nothing is created."""
        return Response(
            TableProposalSerializer(_proposal(self._described(self.query(SampleQuery)))).data
        )

    def _described(self, given: SampleQuery, rows: int = 0) -> Description:
        file = contents.file_or_404(self.actor, given.file)
        self.concerned = [file]
        if not file.size:
            raise Refused(Message("%(file)s is empty.", file=file.name))
        return described(file, file.name, given, rows)

    def _saved(self, given: InJob) -> tuple[Node, FileImportConfig] | None:
        job = catalogue.jobs_of(self.actor).filter(pk=given.job).first() if given.job else None
        return saved_import(job, given.node) if job else None


def _proposal(found: Description) -> dict[str, Any]:
    # The date in orders_20260301.csv belongs to the file, not to the table.
    stem = original_of(found.name)[0].partition(".")[0].rstrip("0123456789-_ ")
    names = [column_name(field.name) for field in found.fields]
    uses = Counter(names)
    columns = [
        {
            "name": name if uses[name] == 1 else field.name,
            "type": field.warehouse_type,
            "comment": "" if name == field.name.lower() else field.name,
        }
        for name, field in zip(names, found.fields, strict=True)
    ]
    name = f"stg.{column_name(stem) if stem else ''}"
    return {"name": name, "comment": "", "columns": columns, "primary_key": []}


router = SimpleRouter()
router.register("file-import", FileImportViewSet, basename="file-import")
router.register(r"jobs/(?P<job>\d{1,18})/loaded-files", LoadedFileViewSet, basename="loaded-file")
urlpatterns = router.urls
