"""Submitting a draft as a revision, and going back to one."""

from headrace.core import yaml_text
from headrace.core.specs import Description, Spec
from headrace.spaces.access import Action, Actor
from jobs import configs, drafts, references, rights
from jobs.documents import graph_entry
from jobs.graphs import Graph
from jobs.models import Job, Revision, Snapshot


class Submission(Spec):
    comment: Description = ""


def submit(actor: Actor, job: Job, submission: Submission) -> tuple[Revision, bool]:
    """Return the revision that equals the draft, and whether it is a new one."""
    rights.require(actor, Action.DEVELOP, job)
    graph = job.graph
    configs.check_all(rights.checked_user(actor, job, graph), graph)
    with drafts.locked(job) as current:
        drafts.require_current(actor, current, job.version)
        latest = job.revisions.first()
        if latest and latest.snapshot_id == graph.digest:
            return latest, False
        references.submit(job)
        revision = job.revisions.create(
            number=latest.number + 1 if latest else 1,
            snapshot=Snapshot.of(graph),
            author=actor.user,
            comment=submission.comment,
        )
        return revision, True


def is_submitted(job: Job) -> bool:
    latest = job.revisions.first()
    return latest is not None and latest.snapshot_id == job.graph.digest


def restore(actor: Actor, revision: Revision, version: int) -> Job:
    drafts.require_current(actor, revision.job, version)
    return drafts.save(actor, revision.job, revision.graph)


def previous_graph(revision: Revision) -> Graph | None:
    previous = revision.job.revisions.filter(number__lt=revision.number).first()
    return previous.graph if previous else None


def difference(before: Graph | None, after: Graph) -> str:
    return yaml_text.diff(graph_entry(before) if before else None, graph_entry(after))
