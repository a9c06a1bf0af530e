"""Runs put straight into the history, for tests of the pages that list them."""

from datetime import timedelta

from django.utils import timezone

from jobs.models import Kind, Run, Snapshot, State

JOB = """
headrace: 1
jobs:
  - name: daily_sales
    nodes: [{name: total, type: sql, script: select 1}]
"""


def recorded_run(job, seconds=2, **fields):
    now = timezone.now()
    defaults = {
        "kind": Kind.MANUAL,
        "state": State.SUCCEEDED,
        "queue": job.queue,
        "pool": job.queue.pool,
        "plan_time": now,
        "run_as": job.run_as,
        "started_by": job.owner,
        "started_at": now - timedelta(seconds=seconds),
        "finished_at": now,
    }
    snapshot = Snapshot.of(job.graph)
    return Run.objects.create(space=job.space, job=job, snapshot=snapshot, **defaults | fields)
