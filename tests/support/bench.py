"""A queue on which the test plays the worker."""

import os
import secrets
from dataclasses import asdict
from datetime import timedelta

import pytest
from django.db.models import F

from headrace.core import yaml_text
from headrace.core.messages import Message
from jobs.context import NodeResult
from jobs.engine import admission, execution, holding, transitions
from jobs.engine.retention import forget_runs
from jobs.engine.transitions import Ending
from jobs.models import Attempt, Queue, Run, State, Wait, Worker
from jobs.models.waits import UNEXAMINED


def success(**result):
    return Ending(State.SUCCEEDED, asdict(NodeResult(**result)))


class Bench:
    """A queue and pool that no real worker serves, so that a test can play the worker."""

    def __init__(self, api, apply_yaml, job_named):
        self.api, self._apply_yaml, self._job_named = api, apply_yaml, job_named
        name = f"bench-{secrets.token_hex(4)}"
        self.queue = Queue.objects.create(name=name, pool=name)
        self.worker = Worker(pk=-1, host="bench", pool=name, processes=1)

    def job(self, name="job", retries=0, **nodes):
        """Each keyword is a SQL node with its YAML keys."""
        entries = [{"name": n, "type": "sql", "script": "select 1"} | k for n, k in nodes.items()]
        entry = {"name": name, "queue": self.queue.name, "retries": retries, "nodes": entries}
        self._apply_yaml(yaml_text.write({"headrace": 1, "jobs": [entry]}))
        return self._job_named(name)

    def start(self, job):
        reply = self.api.post(f"jobs/{job['id']}/runs/", {})
        assert reply.status_code == 201, reply.content.decode()
        return reply.json()["id"]

    def claim(self):
        """The next attempt, without sitting out the pause before a retry."""
        waiting = Attempt.objects.filter(pool=self.queue.pool, state=State.QUEUED)
        waiting.update(due_at=F("due_at") - timedelta(minutes=1))
        return transitions.claim(self.worker, os.getpid())

    def claim_after_a_tick(self):
        """A real scheduler may have made or freed a run, and not have admitted it yet."""
        new = Wait.objects.filter(run__queue=self.queue, reason=UNEXAMINED.to_json())
        holding.recheck(new.values_list("run", flat=True))
        admission.admit(self.queue.pk)
        return self.claim()

    def succeed(self, attempt):
        execution.settle(attempt, success())

    def fail(self, attempt):
        execution.settle(attempt, Ending(State.FAILED, error=Message.verbatim("It broke.")))

    def drain(self, failing=()):
        """End every attempt that comes, and return the names of their nodes."""
        names = []
        while attempt := self.claim() or self.claim_after_a_tick():
            names.append(attempt.node.name)
            (self.fail if attempt.node.name in failing else self.succeed)(attempt)
        return names

    def run(self, run_id):
        return self.api.get(f"runs/{run_id}/").json()

    def states(self, run_id):
        return {name: node["state"] for name, node in self.run(run_id)["nodes"].items()}


@pytest.fixture
def bench(api, apply_yaml, job_named):
    bench = Bench(api, apply_yaml, job_named)
    yield bench
    forget_runs(Run.objects.filter(queue=bench.queue))
