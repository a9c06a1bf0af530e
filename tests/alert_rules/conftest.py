from datetime import timedelta

import pytest
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from alerts.events.deadlines import notice_missed_deadlines
from alerts.events.runs import notice_late_and_long_runs
from alerts.events.telling import tell_events
from alerts.models import Delivery, Event, Rule
from jobs.engine import admission
from jobs.models import Attempt, Run
from scheduling.models import PlannedTime, Schedule
from scheduling.planning import plan_due_runs
from tests.support import wait_until

ADDRESS = "oncall@example.com"
DAY = timedelta(days=1)


def duties():
    notice_missed_deadlines()
    notice_late_and_long_runs()
    tell_events()


class Watched:
    """A job on the bench, with its rules. The real tick may be working on it too."""

    def __init__(self, bench, actor):
        self.bench, self.api, self.zone = bench, bench.api, actor.space.zone
        self.job = bench.job("sales", load={})
        self.path = f"jobs/{self.job['id']}/"
        self.rules = Rule.objects.filter(job=self.job["id"])
        self._now = timezone.now().replace(second=0, microsecond=0)

    def post(self, route="", client=None, **keys):
        rule = {"when": "failed", "channel": "mail", "addresses": [ADDRESS]} | keys
        return (client or self.api).post(f"{self.path}alerts/{route}", rule)

    def rule(self, **keys):
        """Returns the rule's path."""
        reply = self.post(**keys)
        assert reply.status_code == 201, reply.content.decode()
        return f"{self.path}alerts/{reply.json()['id']}/"

    def ago(self, hours):
        return self._now - timedelta(hours=hours)

    def clock(self, hours_ago):
        return f"{self.ago(hours_ago).astimezone(self.zone):%H:%M}"

    def go_online(self, hours_ago):
        """Daily, at the time that the clock showed so many hours ago."""
        self.api.put(f"{self.path}schedule/", {"every": "day", "at": self.clock(hours_ago)})
        assert self.api.post(f"{self.path}online/", {}).status_code == 200

    def fall_behind(self):
        Schedule.objects.filter(job=self.job["id"]).update(due_at=F("due_at") - DAY)

    def scheduled_run(self, hours_ago=3):
        self.go_online(hours_ago)
        return self.catch_up()

    def catch_up(self):
        self.fall_behind()
        plan_due_runs()
        planned = wait_until(PlannedTime.objects.filter(job=self.job["id"]).first)
        admission.admit(self.bench.queue.pk)
        return planned.run_id

    def let_pass(self, minutes):
        """Move all that has happened to the job so far into the past."""

        def back(rows, *fields):
            rows.update(**{name: F(name) - timedelta(minutes=minutes) for name in fields})

        runs = Run.objects.filter(job=self.job["id"])
        with transaction.atomic():
            back(self.rules, "armed_at")
            back(runs, "plan_time", "created_at", "queued_at", "started_at", "finished_at")
            back(Attempt.objects.filter(node__run__in=runs), "started_at", "finished_at")
            back(Event.objects.filter(rule__in=self.rules), "occasion")

    def reach_deadline(self, days=1):
        self.rules.update(next_deadline=F("next_deadline") - days * DAY)

    def deliveries(self):
        """All that the rules have handed to their channels, once nothing is left to do."""
        untold = Event.objects.filter(rule__in=self.rules, tell_at__isnull=False)
        overdue = self.rules.filter(next_deadline__lte=timezone.now())
        wait_until(lambda: duties() or not (overdue.exists() or untold.exists()), seconds=30)
        return list(Delivery.objects.filter(job=self.job["id"]).order_by("pk"))

    def told(self):
        return [one.subject.removeprefix("[Headrace] ") for one in self.deliveries()]


@pytest.fixture
def watched(bench, actor, new_channel):
    new_channel("email", "mail")
    watched = Watched(bench, actor)
    yield watched
    watched.api.post(f"{watched.path}offline/", {})
    Rule.objects.filter(job__space=actor.space).delete()
