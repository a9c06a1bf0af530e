"""The scheduler with 10,000 online jobs: at rest, with one job due, and with 1,000 due at once."""

import argparse
import os
import time
from datetime import UTC, datetime, timedelta
from statistics import median

import django

from benchmarks.stage import print_table, staged, verdict

JOBS = 10_000
CROWD = 1_000
TEMPLATE = {
    "name": "template",
    "params": {"day": "{yyyy-MM-dd}"},
    "schedule": {"cron": ["30 1 29 2 *"]},
    "nodes": [{"name": "one", "type": "sql", "script": "select '#{day}'"}],
}


def multiply():
    """Copy the one job with its revision and schedule, which is quicker than making each."""
    from jobs.models import Job, Revision
    from scheduling.models import Schedule

    job, revision, schedule = (
        model.objects.values().get() | {"id": None} for model in (Job, Revision, Schedule)
    )
    copies = Job.objects.bulk_create(Job(**job | {"name": f"job {n}"}) for n in range(1, JOBS))
    Revision.objects.bulk_create(Revision(**revision | {"job_id": one.pk}) for one in copies)
    Schedule.objects.bulk_create(Schedule(**schedule | {"job_id": one.pk}) for one in copies)


def idle_ticks():
    from jobs.engine.tick import tick

    for _ in range(50):
        started = time.perf_counter()
        tick()
        yield time.perf_counter() - started


def runs_of_next_minute(first, count):
    """Plan that many jobs for the coming minute. Return their runs, once the first has ended."""
    from django.db import connection

    from jobs.models import Run
    from scheduling.models import Schedule

    planned = (datetime.now(UTC) + timedelta(seconds=63)).replace(second=0, microsecond=0)
    chosen = Schedule.objects.order_by("id").values("id")[first : first + count]
    spec = {"cron": [f"{planned.minute} * * * *"]}
    Schedule.objects.filter(id__in=chosen).update(spec=spec, due_at=planned)
    connection.cursor().execute("analyze")
    time.sleep((planned - datetime.now(UTC)).total_seconds())
    runs = Run.objects.filter(plan_time=planned)
    while runs.count() < count:
        time.sleep(0.05)
    seen_after = (datetime.now(UTC) - planned).total_seconds()
    while runs.filter(finished_at=None).exists():
        time.sleep(1)
    if runs.filter(state="succeeded").count() != count:
        raise SystemExit("Not every job had one run that succeeded.")
    return planned, runs, seen_after


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="each takes a minute")
    options = parser.parse_args()
    with staged() as stage:
        stage.apply(jobs=[TEMPLATE])
        stage.api.post(f"jobs/{stage.api.job('template')['id']}/online/")
        os.environ.clear()
        os.environ.update(
            stage.installation.environment, DJANGO_SETTINGS_MODULE="headrace.settings"
        )
        django.setup()
        multiply()
        ticks = list(idle_ticks())
        starts = []
        for number in range(options.rounds):
            planned, runs, _ = runs_of_next_minute(number, 1)
            starts.append((runs.get().nodes.get().started_at - planned).total_seconds())
        planned, runs, crowd = runs_of_next_minute(options.rounds, CROWD)
        drained = (runs.latest("finished_at").finished_at - planned).total_seconds()
    print_table(
        [f"With {JOBS:,} online jobs", "Median s", "Longest s"],
        [
            ["A tick with nothing due", f"{median(ticks):.3f}", f"{max(ticks):.3f}"],
            ["One job due: its node is at work", f"{median(starts):.2f}", f"{max(starts):.2f}"],
            [f"{CROWD:,} jobs due: each has its run", "", f"{crowd:.2f}"],
            [f"{CROWD:,} jobs due: all have succeeded", "", f"{drained:.0f}"],
        ],
    )
    met = [
        verdict("an idle tick under 100 ms", median(ticks) < 0.1),
        verdict("a run starts within 2 s", max(starts) <= 2),
        verdict(f"{CROWD:,} runs within 5 s", crowd <= 5),
    ]
    raise SystemExit(not all(met))


if __name__ == "__main__":
    main()
