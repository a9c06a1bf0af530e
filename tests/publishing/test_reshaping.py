"""Releases that change what depends on what, in a target that is online."""

from functools import partial

import pytest

from jobs import revisions
from scheduling.models import Dependency
from tests.publishing.support import scheduled, sql
from tests.support.grants import done
from tests.workflows.support import refusal

pytestmark = pytest.mark.slow

held = partial(scheduled, flow="F")
ON_FLOW = {"depends_on": [{"flow": "F"}]}


def pairs(side):
    """What the engine reads. `a>b` means that b waits for a."""
    rows = Dependency.objects.filter(job__space=side.space)
    return {f"{up}>{job}" for up, job in rows.values_list("upstream__name", "job__name")}


def state(side):
    return side.export(), side.statuses(), pairs(side)


def whole(dev, *jobs):
    dev.apply(flows=["F"], jobs=list(jobs))
    dev.submit_flows("F")
    return dev.pack(flows=["F"])


def test_a_tail_comes_and_goes_under_an_online_job_that_depends_on_the_flow(dev, prod):
    short, long = whole(dev, held("a")), whole(dev, held("b", "a"))
    prod.publish(short, online=True)
    prod.apply(jobs=[scheduled("x") | ON_FLOW])
    prod.do("online", "x")
    before = state(prod)
    assert "(b), and will wait for them: x." in prod.preview(long).json()["warnings"][0]
    release = prod.publish(long, online=True)
    assert pairs(prod) == {"a>b", "b>x"}
    done(prod.rolling_back(release))
    assert state(prod) == before
    prod.publish(long, online=True)
    prod.publish(short)
    assert state(prod) == before


def test_new_upstreams_of_an_online_job_are_rolled_back(dev, prod):
    prod.publish(whole(dev, held("a")), online=True)
    prod.apply(jobs=[sql("idle", flow="F")])
    before = state(prod)
    package = whole(dev, held("new"), held("idle"), held("a", "new", "idle"))
    release = prod.publish(package, online=True)
    done(prod.rolling_back(release))
    assert state(prod) == before


def test_a_job_leaves_a_flow_to_depend_on_it_and_returns(dev, prod):
    inside = whole(dev, held("a"), held("y"))
    prod.publish(inside, online=True)
    before = state(prod)
    dev.apply(jobs=[scheduled("y") | ON_FLOW])
    dev.do("submit", "y")
    outside = dev.pack("y")
    release = prod.publish(outside)
    assert pairs(prod) == {"a>y"}
    done(prod.rolling_back(release))
    assert state(prod) == before
    prod.publish(outside)
    prod.publish(inside)
    assert state(prod) == before


@pytest.mark.parametrize("upstream", [{"job": "a"}, {"flow": "F"}])
def test_a_frozen_job_does_not_lose_its_upstream_to_a_rollback(dev, prod, upstream):
    release = prod.publish(whole(dev, held("a")))
    prod.apply(jobs=[scheduled("x") | {"depends_on": [upstream]}])
    prod.do("online", "x")
    prod.do("freeze", "x")
    assert "x depends on" in refusal(prod.rolling_back(release), 409)
    assert pairs(prod) == {"a>x"}


def test_a_rollback_returns_a_job_to_its_flow_as_that_is_now(dev, prod):
    prod.apply(flows=[{"name": "G", "params": {"p": "1"}}], jobs=[sql("a", flow="G")])
    prod.submit_flows("G")
    release = prod.publish(whole(dev, held("a")))
    flow = prod.flow("G")
    change = {"version": flow.version, "name": "H", "params": {"p": "2"}}
    done(prod.api.patch(f"flows/{flow.pk}/", change))
    done(prod.rolling_back(release))
    [job] = flow.jobs
    assert (job.graph.params, job.revisions.first().graph.params) == ({"p": "2"}, {"p": "1"})
    assert revisions.unsubmitted([job])


def test_a_job_that_was_put_online_goes_offline_under_another_name(dev, prod):
    package = whole(dev, held("a"))
    prod.publish(package)
    release = prod.publish(package, online=True)
    prod.change("a", name="renamed")
    done(prod.rolling_back(release))
    assert prod.statuses() == {"a": "offline"}


def test_part_of_a_flow_says_that_the_flows_dependencies_stay_behind(dev, prod):
    prod.publish(whole(dev, held("a")))
    dev.apply(flows=[{"name": "F", "depends_on": ["up"]}], jobs=[sql("up")])
    dev.do("submit", "up")
    dev.submit_flows("F")
    [warning] = prod.preview(dev.pack("a", "up")).json()["warnings"]
    assert "Flow F keeps its own dependencies" in warning


def test_a_flow_is_rolled_back_with_the_online_job_that_depends_on_it(dev, prod):
    whole(dev, held("a"))
    dev.apply(jobs=[scheduled("x") | ON_FLOW])
    dev.do("submit", "x")
    done(prod.rolling_back(prod.publish(dev.pack("x", flows=["F"]), online=True)))
    assert prod.export() == {"headrace": 1}
