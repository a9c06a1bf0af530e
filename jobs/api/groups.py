from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from headrace.spaces.api.base import SpaceViewSet
from jobs import groups
from jobs.api.job_serializers import GroupSerializer
from jobs.models import Group


class GroupViewSet(SpaceViewSet):
    queryset = Group.objects.none()
    serializer_class = GroupSerializer

    def get_queryset(self) -> QuerySet[Group]:
        return self.actor.space.job_groups.all()

    @extend_schema(request=groups.NewGroup)
    def create(self, request: Request, space: str) -> Response:
        group = groups.create_group(self.actor, self.body(groups.NewGroup))
        return Response(GroupSerializer(group).data, status.HTTP_201_CREATED)

    @extend_schema(request=groups.GroupName)
    def partial_update(self, request: Request, space: str, pk: str) -> Response:
        group = self.get_object()
        groups.rename_group(self.actor, group, self.body(groups.GroupName).name)
        return Response(GroupSerializer(group).data)

    def destroy(self, request: Request, space: str, pk: str) -> Response:
        """Its jobs and groups move up to its parent."""
        groups.delete_group(self.actor, self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=groups.GroupMove)
    @action(["POST"], detail=True)
    def move(self, request: Request, space: str, pk: str) -> Response:
        group = self.get_object()
        groups.move_group(self.actor, group, self.body(groups.GroupMove))
        return Response(GroupSerializer(group).data)
