"""REST routes for the deny list."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from headrace.core.specs import parse
from headrace.denylist import services
from headrace.denylist.models import DenyRule
from headrace.denylist.services import DenyRuleChanges, DenyRuleSpec
from headrace.spaces.api.me import CallerViewSet


class DenyRuleSerializer(serializers.ModelSerializer[DenyRule]):
    name = serializers.CharField(source="__str__", read_only=True)
    covers = serializers.CharField(read_only=True)

    class Meta:
        model = DenyRule
        fields = ["id", "name", "builtin", "network", "port", "covers", "note", "enabled"]


class DenyRuleViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, CallerViewSet):
    """Addresses that sources and channels may not reach. For superusers."""

    queryset = DenyRule.objects.all()
    serializer_class = DenyRuleSerializer
    lookup_value_regex = r"\d{1,18}"

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.require_whole_account()
        services.require_superuser(self.user)

    @extend_schema(request=DenyRuleSpec)
    def create(self, request: Request) -> Response:
        rule = services.save_rule(self.user, DenyRule(), parse(DenyRuleSpec, request.data))
        return Response(self.get_serializer(rule).data, status.HTTP_201_CREATED)

    @extend_schema(request=DenyRuleChanges)
    def partial_update(self, request: Request, **_: Any) -> Response:
        """Of a built-in rule, only `enabled` can change."""
        changes = parse(DenyRuleChanges, request.data)
        rule = services.save_rule(self.user, self.get_object(), changes)
        return Response(self.get_serializer(rule).data)

    def destroy(self, request: Request, **_: Any) -> Response:
        services.delete_rule(self.user, self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)


router = SimpleRouter()
router.register("deny-list", DenyRuleViewSet, "deny-rule")
urlpatterns = router.urls
