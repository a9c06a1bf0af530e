import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.conf import settings
from django.db import connections

from headrace.core import yaml_text
from headrace.files.folders import blobs
from jobs.engine import execution
from tests.support.folders import files_in
from tests.support.grants import done


class Drop:
    """A server, the folder `inbox`, and syncs between them that this process executes."""

    def __init__(self, server, bench, actor, apply_yaml, job_named):
        self.server, self.bench, self.actor, self.api = server, bench, actor, bench.api
        self._apply_yaml, self._job_named = apply_yaml, job_named
        self._times = itertools.count(1_700_000_000, 60)
        self.apply(sources=[{"name": "drop", "url": server.url}], folders=["inbox"])

    def apply(self, **sections):
        self._apply_yaml(yaml_text.write({"headrace": 1, **sections}))

    def put(self, name, data="x", mtime=None):
        """Each time is later than the last, and long ago."""
        return self.server.put(name, data, mtime or next(self._times))

    def job(self, name="sync", params=None, **config):
        node = {"name": "sync", "type": "file_sync", "source": "drop", "folder": "inbox"}
        job = {"name": name, "queue": self.bench.queue.name, "params": params or {}}
        self.apply(jobs=[job | {"nodes": [node | {"path": "."} | config]}])
        return self._job_named(name)

    def claim(self, job, **body):
        done(self.api.post(f"jobs/{job['id']}/runs/", body))
        return self.bench.claim()

    def run(self, job, **body):
        return self.execute(self.claim(job, **body))

    def execute(self, attempt):
        execution.execute(attempt)
        return Ran(self.api, attempt.node.run_id)

    def files(self, folder="inbox"):
        return {name: data.decode() for name, data in files_in(self.actor, folder).items()}


class Ran:
    def __init__(self, api, run_id):
        self.id = run_id
        watched = done(api.get(f"runs/{run_id}/watch/")).json()
        self.state, self.error = watched["run"]["state"], watched["run"]["error"]
        self.node = watched["nodes"][0]
        self.log = "\n".join(line["text"] for line in watched["logs"])
        page = done(api.get(f"runs/{run_id}/files/")).json()
        self.totals = page["totals"]
        self.lines = {line["path"].rpartition("/")[2]: line for line in page["results"]}

    def __repr__(self):
        return f"{self.state}: {self.log}"


@pytest.fixture
def drop_on(bench, actor, apply_yaml, job_named):
    return lambda server: Drop(server, bench, actor, apply_yaml, job_named)


@pytest.fixture
def drop(drop_on, ftp_server):
    return drop_on(ftp_server)


@pytest.fixture
def in_background():
    def call(function, *arguments):
        try:
            return function(*arguments)
        finally:
            connections.close_all()

    with ThreadPoolExecutor(3) as pool:
        yield lambda *what: pool.submit(call, *what)


@pytest.fixture
def blob_count(stores, monkeypatch, tmp_path):
    """How many blobs there are, in a store that is this test's alone."""
    monkeypatch.setattr(settings, "FILE_STORE", str(tmp_path))
    return lambda: sum(path.is_file() for path in blobs.store().root.rglob("*"))
