"""REST routes for resource files."""

from collections.abc import Mapping
from io import BytesIO
from typing import IO, Any

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.core.specs import parse
from headrace.files import services, storage
from headrace.files.models import ResourceFile
from headrace.files.specs import FileChanges, FileSpec, TextContent, TextFile
from headrace.spaces.api.base import SpaceViewSet
from headrace.spaces.api.contents import FoundSerializer
from headrace.spaces.api.downloads import download
from headrace.spaces.api.filters import NameFilter
from headrace.spaces.api.parsing import BoundedJSONParser

_FORM, _JSON, _BYTES = "multipart/form-data", "application/json", "application/octet-stream"
_ROOM_FOR_FIELDS = 64 * 1024


class BoundedFormParser(MultiPartParser):
    """Refuses an upload by its announced length, before any of it is written to disk."""

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        assert parser_context is not None
        length = int(parser_context["request"].META["CONTENT_LENGTH"])
        storage.require_within_limit(length - _ROOM_FOR_FIELDS)
        return super().parse(stream, media_type, parser_context)


class ResourceFileSerializer(serializers.ModelSerializer[ResourceFile]):
    uploaded_by = serializers.CharField(allow_null=True)

    class Meta:
        model = ResourceFile
        fields = [
            *["id", "name", "description", "size", "sha256"],
            *["uploaded_by", "created_at", "updated_at"],
        ]


class UploadedContentSerializer(serializers.Serializer[Any]):
    file = serializers.FileField(use_url=False)


class UploadSerializer(UploadedContentSerializer):
    name = serializers.CharField(required=False, help_text="The file's own, if left out.")
    description = serializers.CharField(required=False)


class FileLimitSerializer(serializers.Serializer[Any]):
    megabytes = serializers.IntegerField()


class ResourceFileViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, SpaceViewSet):
    queryset = ResourceFile.objects.none()
    serializer_class = ResourceFileSerializer
    filterset_class = NameFilter
    parser_classes = [BoundedJSONParser, BoundedFormParser]

    def get_queryset(self) -> QuerySet[ResourceFile]:
        if getattr(self, "swagger_fake_view", False):
            return ResourceFile.objects.none()
        return services.visible_files(self.actor)

    @extend_schema(request={_FORM: UploadSerializer, _JSON: TextFile})
    def create(self, request: Request, **_: Any) -> Response:
        """Upload a file as a form, or give its text as JSON."""
        if upload := self._upload():
            fields = request.POST.dict()
            spec = parse(FileSpec, fields | {"name": fields.get("name") or upload.name})
            file = services.create_file(self.actor, spec, upload)
        else:
            given = self.body(TextFile)
            file = services.create_file(self.actor, given, BytesIO(given.text.encode()))
        return Response(self.get_serializer(file).data, status.HTTP_201_CREATED)

    @extend_schema(request={_JSON: FileChanges})
    def partial_update(self, request: Request, **_: Any) -> Response:
        """A file that jobs use cannot be renamed."""
        file = services.update_file(self.actor, self.get_object(), self.body(FileChanges))
        return Response(self.get_serializer(file).data)

    def destroy(self, request: Request, **_: Any) -> Response:
        """Refused while a job uses the file."""
        services.delete_file(self.actor, self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(responses=FileLimitSerializer)
    @action(detail=False, pagination_class=None, filter_backends=[])
    def limit(self, request: Request, **_: Any) -> Response:
        """The size that a file may have."""
        return Response({"megabytes": settings.RESOURCE_FILE_MB})

    @extend_schema(responses={(200, _BYTES): OpenApiTypes.BINARY})
    @action(detail=True)
    def content(self, request: Request, **_: Any) -> StreamingHttpResponse:
        """Download the file."""
        file = self.get_object()
        response = download(file.name, _BYTES, storage.read(file))
        response["Content-Type"], response["Content-Length"] = _BYTES, file.size
        return response

    @extend_schema(request={_FORM: UploadedContentSerializer, _JSON: TextContent})
    @content.mapping.put
    def replace(self, request: Request, **_: Any) -> Response:
        """Replace the content. Nodes that start from now on get the new one."""
        file = self.get_object()
        content = self._upload() or BytesIO(self.body(TextContent).text.encode())
        file = services.replace_content(self.actor, file, content)
        return Response(self.get_serializer(file).data)

    @extend_schema(responses=FoundSerializer(many=True))
    @action(detail=True, pagination_class=None, filter_backends=[])
    def usage(self, request: Request, **_: Any) -> Response:
        """The jobs that use the file."""
        return Response(FoundSerializer(services.users_of(self.get_object()), many=True).data)

    def _upload(self) -> "UploadedFile[bytes] | None":
        if not self.request.content_type.startswith(_FORM):
            return None
        if upload := self.request.FILES.get("file"):
            return upload
        raise Refused(Message("Choose a file."), at="file")


router = SimpleRouter()
router.register("resource-files", ResourceFileViewSet, basename="resource-file")
urlpatterns = router.urls
