"""Jobs, their groups, revisions and script versions."""

from functools import lru_cache

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from headrace.spaces.models import Resource, Space, User
from jobs.graphs import Graph
from jobs.models.machinery import Priority, Queue
from jobs.states import Status


class Group(models.Model):
    space = models.ForeignKey(Space, models.PROTECT, "job_groups", verbose_name=_("space"))
    parent = models.ForeignKey(
        "self", models.PROTECT, "children", null=True, blank=True, verbose_name=_("parent group")
    )
    name = models.CharField(_("name"), max_length=100)
    position = models.IntegerField(default=0, editable=False)

    class Meta:
        ordering = ["position", "id"]
        constraints = [
            models.UniqueConstraint(
                fields=["space", "parent", "name"],
                name="one_group_for_a_name",
                nulls_distinct=False,
            )
        ]
        verbose_name = _("job group")
        verbose_name_plural = _("job groups")

    def __str__(self) -> str:
        return self.name


class Job(models.Model):
    """`version` counts saves, so that one made from an older copy can be refused."""

    space = models.ForeignKey(Space, models.PROTECT, "jobs", verbose_name=_("space"))
    name = models.CharField(_("name"), max_length=100)
    description = models.TextField(_("description"), blank=True)
    tags = ArrayField(models.CharField(max_length=100), default=list, verbose_name=_("tags"))
    group = models.ForeignKey(
        Group, models.PROTECT, "jobs", null=True, blank=True, verbose_name=_("job group")
    )
    position = models.IntegerField(default=0, editable=False)
    owner = models.ForeignKey(User, models.PROTECT, "+", verbose_name=_("job owner"))
    run_as = models.ForeignKey(User, models.PROTECT, "+", verbose_name=_("runs as"))
    queue = models.ForeignKey(Queue, models.PROTECT, "jobs", verbose_name=_("queue"))
    priority = models.CharField(
        _("priority"), max_length=8, choices=Priority, default=Priority.HIGH
    )
    timeout_minutes = models.PositiveIntegerField(_("timeout in minutes"), null=True)
    max_wait_minutes = models.PositiveIntegerField(_("longest wait in minutes"), null=True)
    status = models.CharField(_("status"), max_length=8, choices=Status, default=Status.OFFLINE)
    draft = models.JSONField(_("draft"))
    version = models.PositiveIntegerField(default=0, editable=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)
    updated_at = models.DateTimeField(_("updated"), default=timezone.now)
    updated_by = models.ForeignKey(User, models.PROTECT, "+", verbose_name=_("updated by"))

    class Meta:
        ordering = ["position", "id"]
        constraints = [models.UniqueConstraint("space", "name", name="one_job_for_a_name")]
        verbose_name = _("job")
        verbose_name_plural = _("jobs")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("job-link", kwargs={"space": self.space.key, "pk": self.pk})

    @property
    def graph(self) -> Graph:
        return Graph.from_json(self.draft)


class Snapshot(models.Model):
    """A graph that never changes, shared by every revision and run that has the same one."""

    digest = models.CharField(max_length=64, primary_key=True)
    content = models.JSONField()

    def __str__(self) -> str:
        return self.digest[:12]

    @classmethod
    def of(cls, graph: Graph) -> "Snapshot":
        snapshot = cls(graph.digest, graph.to_json())
        # Updating locks the row, so that it is not swept away as unused before we commit.
        Snapshot.objects.bulk_create(
            [snapshot], update_conflicts=True, unique_fields=["digest"], update_fields=["content"]
        )
        return snapshot


@lru_cache(maxsize=32)
def snapshot_graph(digest: str) -> Graph:
    return Graph.from_json(Snapshot.objects.get(pk=digest).content)


class Revision(models.Model):
    job = models.ForeignKey(Job, models.CASCADE, "revisions", verbose_name=_("job"))
    number = models.PositiveIntegerField(_("number"))
    snapshot = models.ForeignKey(Snapshot, models.PROTECT, "revisions", editable=False)
    author = models.ForeignKey(User, models.PROTECT, "+", verbose_name=_("author"))
    comment = models.TextField(_("comment"), blank=True)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint("job", "number", name="one_revision_for_a_number")]
        verbose_name = _("revision")
        verbose_name_plural = _("revisions")

    def __str__(self) -> str:
        return f"{self.job} #{self.number}"

    @property
    def graph(self) -> Graph:
        return snapshot_graph(self.snapshot_id)


class ScriptVersion(models.Model):
    """It outlives its node, which an undo or a restored revision may bring back."""

    job = models.ForeignKey(Job, models.CASCADE, "script_versions", verbose_name=_("job"))
    node_key = models.UUIDField(editable=False)
    number = models.PositiveIntegerField(_("number"))
    script = models.TextField(_("script"))
    description = models.TextField(_("description"), blank=True)
    automatic = models.BooleanField(_("Generated automatically"), default=False)
    author = models.ForeignKey(User, models.PROTECT, "+", verbose_name=_("author"))
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        ordering = ["-number"]
        constraints = [
            models.UniqueConstraint("job", "node_key", "number", name="one_script_for_a_number")
        ]
        verbose_name = _("script version")
        verbose_name_plural = _("script versions")

    def __str__(self) -> str:
        return f"{self.job} #{self.number}"


class Reference(models.Model):
    """A node's use of a resource, in the job's draft or in its latest revision."""

    job = models.ForeignKey(Job, models.CASCADE, "references")
    submitted = models.BooleanField()
    node_key = models.UUIDField()
    resource = models.ForeignKey(Resource, models.PROTECT, "references")
    writes = models.BooleanField()

    def __str__(self) -> str:
        return f"{self.job} → {self.resource}"
