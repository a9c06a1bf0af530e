"""A source's cap on connections, and its rate limit."""

import json
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from django.db import connections

from headrace.core.cancellation import Cancellation
from headrace.transfer.rows import Chunk
from jobs.engine import execution
from nodes import source_limits
from nodes.models import ConnectionShare
from nodes.source_limits import Share
from tests.support import wait_until


@pytest.fixture
def shop(postgres_source):
    postgres_source.execute("""
        create table orders (id integer primary key);
        insert into orders select generate_series(1, 100)
    """)
    return postgres_source


@pytest.fixture
def holding(imports, actor):
    """Takes connections for a job's attempt, and leaves it running."""

    def hold(name, wanted):
        attempt = imports.claim(name)
        context = SimpleNamespace(attempt_id=attempt.pk, report=Mock(), cancellation=Cancellation())
        share = Share(actor.space.sources.get(), context)
        share.take(wanted)
        return attempt, share

    return hold


def execute(attempt):
    try:
        execution.execute(attempt)
    finally:
        connections.close_all()


def test_nodes_wait_for_the_cap_and_shrink_to_what_is_free(shop, imports, holding, api, actor):
    for name in "first", "second", "stopped", "orders":
        imports.define(shop, name, limits={"max_connections": 3})
    first, _ = holding("first", 2)
    _, second = holding("second", 5)
    assert second.connections == 1

    with ThreadPoolExecutor() as threads:
        stopped, waiting = imports.claim("stopped"), imports.claim()
        try:
            for attempt in stopped, waiting:
                threads.submit(execute, attempt)
                reason = wait_until(lambda one=attempt: imports.watch(one)["waiting_for"])
                assert "source shop, whose cap of 3 is taken by first, second." in reason
            api.post(f"runs/{stopped.node.run_id}/stop/")
            wait_until(lambda: imports.watch(stopped)["state"] == "cancelled")
        finally:
            imports.bench.fail(first)  # as the tick ends the attempt of a dead worker

    node = imports.watch(waiting)
    assert (node["state"], node["rows"]) == ("succeeded", 100)
    assert "leaves 2 of the 5 connections" in node["log"]
    assert "Reading in 2 streams" in node["log"]
    left = ConnectionShare.objects.filter(source__space=actor.space)
    assert [share.connections for share in left] == [1]


def test_transfers_divide_the_rate_limit(shop, imports, holding, monkeypatch):
    for name in "first", "second":
        imports.define(shop, name, limits={"max_rows_per_second": 100})
    attempt, first = holding("first", 1)
    _, second = holding("second", 1)
    assert "allows 100 rows a second" in imports.watch(attempt)["waiting_for"]
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    monkeypatch.setattr(source_limits, "time", clock)
    chunks = first.paced([Chunk(b"", 500)] * 2)

    next(chunks)
    assert clock.now == pytest.approx(10)
    second.release()
    next(chunks)
    assert clock.now == pytest.approx(15, abs=0.6)


def test_limits_are_kept_by_rest_and_yaml(api, apply_yaml):
    source = api.post("sources/", {"name": "shop", "url": "mysql://u@127.0.0.1:1/shop"}).json()
    path = f"sources/{source['id']}/"
    assert (source["max_connections"], source["max_rows_per_second"]) == (20, None)
    assert api.patch(path, {"max_connections": 0}).json()["problems"][0]["place"] == (
        "max_connections"
    )

    api.patch(path, {"max_connections": 4, "max_rows_per_second": 500})
    api.patch(path, {"description": "The shop"})
    exported = api.get("export/").content.decode()
    assert "max_connections: 4" in exported
    assert "max_rows_per_second: 500" in exported

    entry = {"name": "shop", "url": "mysql://u@127.0.0.1:1/shop", "max_connections": 2}
    apply_yaml(json.dumps({"headrace": 1, "sources": [entry]}))
    source = api.get(path).json()
    assert (source["max_connections"], source["max_rows_per_second"]) == (2, None)
