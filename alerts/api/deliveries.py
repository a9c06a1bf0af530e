"""REST routes for the delivery log."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from alerts.delivery import log
from alerts.models import Delivery, DeliveryState
from headrace.spaces.api.base import SpaceViewSet
from headrace.spaces.language import say_stored


class DeliveryFailureSerializer(serializers.Serializer[Any]):
    at = serializers.DateTimeField()
    error = serializers.SerializerMethodField()

    def get_error(self, failure: dict[str, Any]) -> str | None:
        return say_stored(failure["error"])


class DeliverySerializer(serializers.ModelSerializer[Delivery]):
    state = serializers.CharField(help_text=f"One of {', '.join(DeliveryState.values)}.")
    job_name = serializers.CharField(source="job.name", allow_null=True)
    error = serializers.SerializerMethodField(help_text="Why it has not been sent.")
    failures = DeliveryFailureSerializer(many=True)
    can_retry = serializers.SerializerMethodField()

    class Meta:
        model = Delivery
        fields = [
            *["id", "key", "channel", "channel_name", "job", "job_name", "run", "trigger"],
            *["is_test", "recipients", "subject", "body", "state", "attempts", "error"],
            *["failures", "can_retry", "created_at", "due_at", "sent_at"],
        ]

    def get_error(self, delivery: Delivery) -> str | None:
        return say_stored(delivery.error)

    def get_can_retry(self, delivery: Delivery) -> bool:
        return log.obstacle_to_retry(delivery) is None


class DeliveryViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, SpaceViewSet):
    queryset = Delivery.objects.none()
    serializer_class = DeliverySerializer
    filterset_class = log.DeliveryFilter

    def get_queryset(self) -> QuerySet[Delivery]:
        if getattr(self, "swagger_fake_view", False):
            return Delivery.objects.none()
        return log.visible_deliveries(self.actor).select_related("channel")

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def retry(self, request: Request, **_: Any) -> Response:
        """Queue a message that has failed, or cut short its pause."""
        return Response(self.get_serializer(log.retry(self.actor, self.get_object())).data)
