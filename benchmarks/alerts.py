"""What alert rules add to the tick, with 10,000 online jobs that have three rules each."""

import os
import time
from datetime import UTC, datetime, timedelta
from statistics import median

import django

from benchmarks.scheduling import CROWD, JOBS, TEMPLATE, idle_ticks, multiply
from benchmarks.stage import print_table, staged, verdict
from tests.support.receivers import MailServer

RULES = [
    {"trigger": "not_finished", "by": "09:00"},
    {"trigger": "not_started", "minutes": 600},
    {"trigger": "running_long", "minutes": 600},
]


def add_rules():
    """They have no recipients, so nothing is ever sent."""
    from alerts.models import Channel, Rule
    from jobs.models import Job

    channel, later = Channel.objects.get(), datetime.now(UTC) + timedelta(days=1)
    Rule.objects.bulk_create(
        Rule(job_id=job, channel=channel, next_deadline=later if "by" in rule else None, **rule)
        for job in Job.objects.values_list("pk", flat=True)
        for rule in RULES
    )


def add_queued_runs():
    """Without a queue they stay as they are."""
    from jobs.models import Revision, Run

    Run.objects.bulk_create(
        Run(
            space_id=revision.job.space_id,
            job=revision.job,
            kind="scheduled",
            snapshot_id=revision.snapshot_id,
            run_as_id=revision.job.run_as_id,
            plan_time=datetime.now(UTC),
        )
        for revision in Revision.objects.select_related("job")[:CROWD]
    )


def alert_duties():
    from django.db import connection

    from alerts.events import deadlines, runs, telling

    connection.cursor().execute("analyze")
    for _ in range(50):
        started = time.perf_counter()
        deadlines.notice_missed_deadlines()
        runs.notice_late_and_long_runs()
        telling.tell_events()
        yield time.perf_counter() - started


def judge_all_deadlines():
    from alerts.models import Rule

    now = datetime.now(UTC)
    Rule.objects.filter(trigger="not_finished").update(next_deadline=now)
    while Rule.objects.filter(next_deadline__lte=now).exists():
        time.sleep(0.2)
    return (datetime.now(UTC) - now).total_seconds()


def main():
    with staged() as stage, MailServer() as smtp:
        server = {"host": "127.0.0.1", "port": smtp.port, "security": "none"}
        channel = {"name": "mail", "kind": "email", "sender": "alerts@example.com"} | server
        stage.apply(channels=[channel], jobs=[TEMPLATE])
        stage.api.post(f"jobs/{stage.api.job('template')['id']}/online/")
        os.environ.clear()
        os.environ.update(
            stage.installation.environment, DJANGO_SETTINGS_MODULE="headrace.settings"
        )
        django.setup()
        multiply()
        add_rules()
        times = {"The rules' share of an idle tick": list(alert_duties())}
        times["A whole idle tick"] = ticks = list(idle_ticks())
        times[f"{JOBS:,} deadlines at once: all are judged"] = [judge_all_deadlines()]
        add_queued_runs()
        times[f"The rules' share of a tick with {CROWD:,} unfinished runs"] = list(alert_duties())
    print_table(
        [f"With {JOBS * len(RULES):,} rules", "Median s", "Longest s"],
        [[name, f"{median(taken):.3f}", f"{max(taken):.3f}"] for name, taken in times.items()],
    )
    raise SystemExit(not verdict("an idle tick under 100 ms", median(ticks) < 0.1))


if __name__ == "__main__":
    main()
