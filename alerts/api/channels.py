"""REST routes for channels."""

from typing import Any, get_args, get_origin

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from alerts.api.deliveries import DeliverySerializer
from alerts.channels import services
from alerts.channels.specs import ChannelChanges, ChannelSpec, ChannelTest, UnsavedChannelTest
from alerts.models import Channel
from alerts.transports import TRANSPORTS
from alerts.transports.base import Transport
from headrace.core.messages import Message
from headrace.spaces.api.base import SpaceViewSet
from headrace.spaces.api.filters import NameFilter
from headrace.spaces.language import say


class _Said(serializers.CharField):
    def to_representation(self, value: Any) -> str:
        assert isinstance(value, Message)
        return say(value)


class RecipientsSerializer(serializers.Serializer[Any]):
    need = serializers.ChoiceField(["required", "optional", "none"])
    by_email = serializers.BooleanField(help_text="Members are reached by their e-mail address.")
    label = _Said(allow_null=True)  # type: ignore[assignment]
    hint = _Said(allow_null=True)


class ChannelSerializer(serializers.ModelSerializer[Channel]):
    kind_label = serializers.CharField()
    language = serializers.CharField()
    settings = serializers.DictField(help_text="Without secrets and defaults.")
    secrets = serializers.SerializerMethodField(help_text="The names of those that are stored.")
    recipients = RecipientsSerializer()

    class Meta:
        model = Channel
        fields = [
            *["id", "name", "kind", "kind_label", "language", "destination"],
            *["settings", "secrets", "recipients", "created_at", "updated_at"],
        ]

    def get_secrets(self, channel: Channel) -> list[str]:
        return sorted(channel.encrypted_secrets)


class ChannelChoiceSerializer(serializers.Serializer[Any]):
    value = serializers.CharField()
    label = _Said()  # type: ignore[assignment]


class ChannelSettingSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    label = _Said()  # type: ignore[assignment]
    hint = _Said(allow_null=True)
    type = serializers.CharField(help_text="text, number, choice, list or secret.")
    required = serializers.BooleanField()  # type: ignore[assignment]
    default = serializers.CharField(allow_null=True)
    choices = ChannelChoiceSerializer(many=True)


class ChannelKindSerializer(serializers.Serializer[Any]):
    kind = serializers.CharField()
    label = _Said()  # type: ignore[assignment]
    summary = _Said()
    icon = serializers.CharField()
    recipients = RecipientsSerializer(help_text="With the default settings.")
    settings = serializers.SerializerMethodField()

    @extend_schema_field(ChannelSettingSerializer(many=True))
    def get_settings(self, transport: Transport) -> Any:
        kind = type(transport)
        described = [_describe(kind, name) for name in kind.model_fields]
        return ChannelSettingSerializer(described, many=True).data


def _describe(kind: type[Transport], name: str) -> dict[str, Any]:
    info, asked = kind.model_fields[name], kind.asked()[name]
    types = {
        "secret": asked.secret,
        "choice": asked.choices,
        "list": get_origin(info.annotation) is list,
        "number": any(int in get_args(option) for option in get_args(info.annotation)),
    }
    return {
        "name": name,
        "label": asked.label,
        "hint": asked.hint,
        "type": next((one for one, applies in types.items() if applies), "text"),
        "required": info.is_required(),
        "default": None if info.is_required() else info.default or None,
        "choices": [{"value": key, "label": text} for key, text in (asked.choices or {}).items()],
    }


class ChannelViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, SpaceViewSet):
    queryset = Channel.objects.none()
    serializer_class = ChannelSerializer
    filterset_class = NameFilter

    def get_queryset(self) -> QuerySet[Channel]:
        if getattr(self, "swagger_fake_view", False):
            return Channel.objects.none()
        return services.visible_channels(self.actor)

    @extend_schema(request=ChannelSpec)
    def create(self, request: Request, **_: Any) -> Response:
        """Set up a channel. Nothing is sent."""
        channel = services.create_channel(self.actor, self.body(ChannelSpec))
        return Response(self.get_serializer(channel).data, status.HTTP_201_CREATED)

    @extend_schema(request=ChannelChanges)
    def partial_update(self, request: Request, **_: Any) -> Response:
        """Another server or user needs the password or token again."""
        channel = services.update_channel(self.actor, self.get_object(), self.body(ChannelChanges))
        return Response(self.get_serializer(channel).data)

    def destroy(self, request: Request, **_: Any) -> Response:
        """Refused while a rule uses the channel. What it has not yet sent fails."""
        services.delete_channel(self.actor, self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(responses=ChannelKindSerializer(many=True))
    @action(detail=False, pagination_class=None, filter_backends=[])
    def kinds(self, request: Request, **_: Any) -> Response:
        """The kinds of channel, with the settings of each."""
        blanks = [kind.model_construct() for kind in TRANSPORTS.values()]
        return Response(ChannelKindSerializer(blanks, many=True).data)

    @extend_schema(
        operation_id="channels_test_unsaved",
        request=UnsavedChannelTest,
        responses=DeliverySerializer(many=True),
    )
    @action(["POST"], detail=False, url_path="test", pagination_class=None, filter_backends=[])
    def test_unsaved(self, request: Request, **_: Any) -> Response:
        """Send a test message without saving a channel."""
        deliveries = services.try_unsaved_channel(self.actor, self.body(UnsavedChannelTest))
        return Response(DeliverySerializer(deliveries, many=True).data)

    @extend_schema(request=ChannelTest, responses=DeliverySerializer(many=True))
    @action(["POST"], detail=True, pagination_class=None, filter_backends=[])
    def test(self, request: Request, **_: Any) -> Response:
        """Send a test message. Settings in the body are tried in place of the saved ones."""
        deliveries = services.try_channel(self.actor, self.get_object(), self.body(ChannelTest))
        return Response(DeliverySerializer(deliveries, many=True).data)
