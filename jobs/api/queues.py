from django.db.models import QuerySet
from rest_framework import mixins

from headrace.spaces.api.base import SpaceViewSet
from jobs import rights
from jobs.api.job_serializers import QueueSerializer
from jobs.models import Queue


class QueueViewSet(mixins.ListModelMixin, SpaceViewSet):
    """The queues that a job can be put in. They are set up in the site's administration."""

    queryset = Queue.objects.none()
    serializer_class = QueueSerializer

    def get_queryset(self) -> QuerySet[Queue]:
        return rights.queues_of(self.actor)
