from collections.abc import Mapping
from typing import IO, Any

from django.conf import settings
from rest_framework.parsers import JSONParser

from headrace.core.errors import Refused
from headrace.core.messages import Message


class BoundedJSONParser(JSONParser):
    """DRF reads the stream itself, which would bypass Django's limit on the size of a body."""

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if parser_context and int(parser_context["request"].META["CONTENT_LENGTH"]) > limit:
            raise Refused(Message("A request may hold at most %(limit)s MB.", limit=limit >> 20))
        try:
            return super().parse(stream, media_type, parser_context)
        except RecursionError:
            raise Refused(Message("The request is nested too deeply.")) from None
