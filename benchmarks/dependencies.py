"""How soon a run starts after its upstream has ended, and what waiting runs cost the tick."""

import argparse
import os
import time
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from statistics import median

import django

from benchmarks.scheduling import idle_ticks
from benchmarks.stage import print_table, staged, verdict

# Far ahead, so that the installation's own scheduler plans nothing.
SCHEDULE = {"cron": ["0 1 * * *"], "valid_from": "2090-01-01"}
FIRST = datetime(2090, 1, 1, 1, tzinfo=UTC)
NODES = [{"name": "one", "type": "sql", "script": "select 1"}]


def plan(pairs):
    """Make a scheduled run for each job and day, in one transaction."""
    from django.db import transaction

    from jobs import runs
    from jobs.engine import transitions
    from jobs.models import Kind, Run
    from scheduling import planning

    revisions = {job: job.revisions.get() for job in {job for job, _ in pairs}}
    made = []
    for job, day in pairs:
        planned = FIRST.replace(tzinfo=job.space.zone) + timedelta(days=day)
        run = Run(space=job.space, job=job, kind=Kind.SCHEDULED, plan_time=planned)
        run.snapshot_id, run.revision = revisions[job].snapshot_id, 1
        runs.follow_policy(run, job)
        made.append(run)
    with transaction.atomic():
        transitions.create([(run, run.graph) for run in made])
        planning.stand_for_their_times(made)
    return Run.objects.filter(pk__in=[run.pk for run in made]).order_by("id")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--waiting", type=int, default=5000, help="runs that wait throughout")
    parser.add_argument("--chain", type=int, default=20, help="jobs, each after the one before")
    options = parser.parse_args()
    names = ["source", "held", *(f"step_{number}" for number in range(options.chain))]
    with staged() as stage:
        stage.apply(jobs=[{"name": name, "schedule": SCHEDULE, "nodes": NODES} for name in names])
        for name in names:
            stage.api.post(f"jobs/{stage.api.job(name)['id']}/online/")
        os.environ.clear()
        os.environ.update(
            stage.installation.environment, DJANGO_SETTINGS_MODULE="headrace.settings"
        )
        django.setup()
        from django.db import connection

        from jobs.models import Job
        from scheduling.upstream import graph

        source, held, *steps = (Job.objects.get(name=name) for name in names)
        links = [(job.pk, up.pk, "same_period") for up, job in [(source, held), *pairwise(steps)]]
        graph.replace([job for job, _, _ in links], links)

        started = time.perf_counter()
        waiting = plan([(held, day) for day in range(options.waiting)])
        planned = time.perf_counter() - started
        connection.cursor().execute("analyze")
        ticks = list(idle_ticks())
        chain = plan([(job, 0) for job in steps])
        while chain.filter(state__in=("waiting", "queued", "running")).exists():
            time.sleep(0.5)
        if chain.exclude(state="succeeded") or waiting.exclude(state="waiting"):
            raise SystemExit("A run of the chain did not succeed, or a held run did not wait.")
        gaps = [
            (then.nodes.get().started_at - first.finished_at).total_seconds()
            for first, then in pairwise(chain)
        ]
    print_table(
        [f"With {options.waiting:,} waiting runs", "Median s", "Longest s"],
        [
            ["Making and examining them", "", f"{planned:.2f}"],
            ["A tick with nothing due", f"{median(ticks):.3f}", f"{max(ticks):.3f}"],
            ["From an upstream's end to a node at work", f"{median(gaps):.3f}", f"{max(gaps):.3f}"],
        ],
    )
    met = [
        verdict("an idle tick under 200 ms", median(ticks) < 0.2),
        verdict("a dependent run starts within 1 s", max(gaps) <= 1),
    ]
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
