"""Online jobs that depend on each other, on a bench whose worker the test plays."""

from django.db import transaction

from jobs.engine import admission, transitions
from jobs.models import Job, Kind, Run
from scheduling import planning
from scheduling.models import PlannedTime
from scheduling.upstream import graph
from tests.scheduling.planner import Planned, at


class Chain:
    def __init__(self, bench):
        self.bench = bench

    def job(self, name, cron, *upstream, rule="same_period", **schedule):
        job = Planned(self.bench, cron, name=name, **schedule).do("online")
        self.link(job, *upstream, rule=rule)
        return job

    def link(self, job, *upstream, rule="same_period"):
        graph.replace([job.id], [(job.id, one.id, rule) for one in upstream])

    def plan(self, now):
        planning.plan_due_runs(at(now))
        admission.admit(self.bench.queue.pk)

    def work(self, failing=()):
        """End every run that can start. Returns them in order, as `job day time`."""
        done = []
        while admission.admit(self.bench.queue.pk) or (attempt := self.bench.claim()):
            done.append(label(attempt.node.run))
            (self.bench.fail if done[-1] in failing else self.bench.succeed)(attempt)
        return done

    def run(self, job, time):
        return PlannedTime.objects.get(job=job.id, plan_time=at(time)).run

    def reason(self, job, time):
        return self.bench.run(self.run(job, time).pk)["waiting_for"]

    def waits(self, run):
        return self.bench.api.get(f"runs/{run.pk}/waits/").json()

    def act(self, run, action, status=200):
        reply = self.bench.api.post(f"runs/{run.pk}/{action}/", {})
        assert reply.status_code == status, reply.content.decode()
        return reply.json()

    def unsaved(self, job, time, kind=Kind.BACKFILL):
        stored = Job.objects.get(pk=job.id)
        revision = stored.revisions.latest("number")
        run = Run(space=stored.space, job=stored, kind=kind, plan_time=at(time))
        run.snapshot_id, run.revision = revision.snapshot_id, revision.number
        run.run_as, run.queue, run.pool = stored.run_as, stored.queue, stored.queue.pool
        return run

    @transaction.atomic
    def store(self, *runs, waits=()):
        transitions.create([(run, run.graph) for run in runs], waits)
        planning.stand_for_their_times([run for run in runs if run.kind == Kind.BACKFILL])


def label(run):
    return f"{run.job.name} {run.plan_time.astimezone(run.space.zone):%d %H:%M}"
