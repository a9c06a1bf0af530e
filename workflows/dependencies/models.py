from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from headrace.spaces.models import Space
from jobs.models import Job
from scheduling.models import Rule
from workflows.dependencies.network import End, Link
from workflows.models import Flow

Subject = Job | Flow


def _one_of(first: str, second: str) -> Q:
    return Q((f"{first}__isnull", False)) ^ Q((f"{second}__isnull", False))


class Dependency(models.Model):
    """A job or a flow depends on a job or a flow. Submitting the first copies its drafts.

    Between two jobs of one flow it is an edge on that flow's canvas.
    """

    space = models.ForeignKey(Space, models.CASCADE, "dependencies", verbose_name=_("space"))
    job = models.ForeignKey(Job, models.CASCADE, "+", null=True, verbose_name=_("job"))
    flow = models.ForeignKey(Flow, models.CASCADE, "+", null=True, verbose_name=_("business flow"))
    upstream_job = models.ForeignKey(
        Job, models.CASCADE, "+", null=True, verbose_name=_("upstream job")
    )
    upstream_flow = models.ForeignKey(
        Flow, models.CASCADE, "+", null=True, verbose_name=_("upstream flow")
    )
    rule = models.CharField(_("period rule"), max_length=16, choices=Rule)
    submitted = models.BooleanField(_("submitted"), default=False)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.CheckConstraint(condition=_one_of("job", "flow"), name="one_dependant"),
            models.CheckConstraint(
                condition=_one_of("upstream_job", "upstream_flow"), name="one_upstream"
            ),
            models.UniqueConstraint(
                fields=["job", "flow", "upstream_job", "upstream_flow", "submitted"],
                name="one_dependency_for_a_pair",
                nulls_distinct=False,
            ),
        ]
        verbose_name = _("dependency")
        verbose_name_plural = _("dependencies")

    def __str__(self) -> str:
        return f"{self.owner} → {self.upstream}"

    @property
    def owner(self) -> Subject:
        return _either(self.job, self.flow)

    @property
    def upstream(self) -> Subject:
        return _either(self.upstream_job, self.upstream_flow)

    @property
    def link(self) -> Link:
        return link_of(
            self.job_id, self.flow_id, self.upstream_job_id, self.upstream_flow_id, self.rule
        )


def _either(job: Job | None, flow: Flow | None) -> Subject:
    subject = job or flow
    assert subject is not None
    return subject


def end_of(subject: Subject) -> End:
    return End("job" if isinstance(subject, Job) else "flow", subject.pk)


def link_of(
    job: int | None,
    flow: int | None,
    upstream_job: int | None,
    upstream_flow: int | None,
    rule: str,
) -> Link:
    return Link(_end(job, flow), _end(upstream_job, upstream_flow), rule)


def _end(job: int | None, flow: int | None) -> End:
    return End("flow", flow) if flow else End("job", job or 0)


def row_of(space: Space, link: Link, *, submitted: bool = False) -> Dependency:
    owner, upstream, rule = link
    ends = {f"{owner.kind}_id": owner.id, f"upstream_{upstream.kind}_id": upstream.id}
    return Dependency(space=space, rule=rule, submitted=submitted, **ends)
