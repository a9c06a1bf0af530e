from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from headrace.spaces import members
from headrace.spaces.api.base import SpaceViewSet
from headrace.spaces.models import Membership


class MemberSerializer(serializers.ModelSerializer[Membership]):
    username = serializers.CharField(source="user.username")
    email = serializers.CharField(source="user.email")

    class Meta:
        model = Membership
        fields = ["id", "username", "email", "role", "created_at"]


class AddedMemberSerializer(MemberSerializer):
    token = serializers.SerializerMethodField()

    class Meta(MemberSerializer.Meta):
        fields = [*MemberSerializer.Meta.fields, "token"]

    def get_token(self, membership: Membership) -> str | None:
        token: str | None = self.context["token"]
        return token


class MemberViewSet(mixins.ListModelMixin, SpaceViewSet):
    queryset = Membership.objects.none()
    serializer_class = MemberSerializer

    def get_queryset(self) -> QuerySet[Membership]:
        return members.members_of(self.actor)

    @extend_schema(request=members.NewMember, responses={201: AddedMemberSerializer})
    def create(self, request: Request, space: str) -> Response:
        membership, token = members.add_member(self.actor, self.body(members.NewMember))
        added = AddedMemberSerializer(membership, context={"token": token})
        return Response(added.data, status.HTTP_201_CREATED)

    @extend_schema(request=members.RoleChange)
    def partial_update(self, request: Request, space: str, pk: str) -> Response:
        changed = members.change_role(self.actor, self.get_object(), self.body(members.RoleChange))
        return Response(MemberSerializer(changed).data)

    @extend_schema(
        parameters=[OpenApiParameter("successor", description="Who takes over the member's jobs.")]
    )
    def destroy(self, request: Request, space: str, pk: str) -> Response:
        members.remove_member(self.actor, self.get_object(), self.query(members.HandOver))
        return Response(status=status.HTTP_204_NO_CONTENT)
