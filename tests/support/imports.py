"""Table imports that the test's own process executes."""

import json

import pytest

from jobs.engine import execution


class Imports:
    """Jobs that each pull `orders` of the source `shop` into a table like it."""

    def __init__(self, bench, apply_yaml, job_named, warehouse_sql):
        self.bench, self.api = bench, bench.api
        self._apply_yaml, self.job, self._sql = apply_yaml, job_named, warehouse_sql

    def define(self, source, name="orders", *, target=None, limits=None, **config):
        node = {"name": "pull", "type": "table_import", "source": "shop", "table": "orders"}
        node |= {"target": f"stg.{name}"} | config
        target = target or {"like": {"source": "shop", "table": "orders"}}
        document = {
            "headrace": 1,
            "sources": [{"name": "shop", "url": source.url_with_password, **(limits or {})}],
            "tables": [{"name": f"stg.{name}", **target}],
            "jobs": [{"name": name, "queue": self.bench.queue.name, "nodes": [node]}],
        }
        self._apply_yaml(json.dumps(document))

    def claim(self, name="orders"):
        self.bench.start(self.job(name))
        return self.bench.claim()

    def run(self, name="orders", kind="manual"):
        attempt = self.claim(name)
        attempt.node.run.kind = kind
        execution.execute(attempt)
        return self.watch(attempt)

    def watch(self, attempt):
        """The node, with its log as one text."""
        watched = self.api.get(f"runs/{attempt.node.run_id}/watch/").json()
        return watched["nodes"][0] | {"log": "\n".join(line["text"] for line in watched["logs"])}

    def written(self, name="orders"):
        node = self.run(name)
        assert node["state"] == "succeeded", node["error"]
        return node["rows"]

    def loaded(self, columns="*", name="orders"):
        return self._sql(f"select {columns} from {{stg}}.{name} order by 1")


@pytest.fixture
def imports(bench, apply_yaml, job_named, warehouse_sql):
    return Imports(bench, apply_yaml, job_named, warehouse_sql)
