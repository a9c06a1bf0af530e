"""Jobs whose planned times lie far ahead, so that only the test's own clock reaches them."""

from datetime import datetime
from zoneinfo import ZoneInfo

from jobs.engine import admission
from jobs.models import Run
from scheduling.models import Schedule
from scheduling.planning import plan_due_runs

ZONE = ZoneInfo("Asia/Shanghai")
FIRST_DAY = "2090-03-01"


def at(text):
    """`02 01:30` is half past one on the second day."""
    return datetime.fromisoformat(f"2090-03-{text}").replace(tzinfo=ZONE)


class Planned:
    def __init__(self, bench, *cron, name="job", **schedule):
        self.bench = bench
        self.id = bench.job(name, a={})["id"]
        self.path = f"jobs/{self.id}/"
        self.set_schedule(*cron, **schedule)

    def set_schedule(self, *cron, **more):
        body = {"cron": cron, "valid_from": FIRST_DAY, **more}
        reply = self.bench.api.put(f"{self.path}schedule/", body)
        assert reply.status_code == 200, reply.content.decode()

    def read(self):
        return self.bench.api.get(self.path).json()

    def change(self, **fields):
        reply = self.bench.api.patch(self.path, {"version": self.read()["version"], **fields})
        assert reply.status_code == 200, reply.content.decode()
        return self

    def do(self, action, **body):
        reply = self.bench.api.post(f"{self.path}{action}/", body)
        assert reply.status_code == 200, reply.content.decode()
        return self

    def tick(self, now):
        plan_due_runs(at(now))
        admission.admit(self.bench.queue.pk)
        return self

    @property
    def due_at(self):
        return Schedule.objects.get(job=self.id).due_at

    @property
    def runs(self):
        return list(Run.objects.filter(job=self.id).order_by("plan_time", "id"))

    @property
    def history(self):
        return [f"{run.plan_time.astimezone(ZONE):%d %H:%M} {run.state}" for run in self.runs]
