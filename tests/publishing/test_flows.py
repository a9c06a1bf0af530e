"""Publishing jobs and flows, and rolling that back."""

from functools import partial

import pytest

from jobs import revisions
from tests.publishing.support import actions, scheduled, sql
from tests.support.grants import done
from tests.workflows.support import at_once, refusal
from workflows.publishing import releases

B1, B2, B3 = "0928B_1", "0928B_2", "0928B_3"
FLOW = "0928B"
member_of_flow = partial(scheduled, flow=FLOW)


@pytest.fixture
def chain(dev):
    dev.apply(
        flows=[{"name": FLOW, "folder": "销售/日报", "params": {"region": "north"}}],
        jobs=[member_of_flow(B1), member_of_flow(B2, B1), member_of_flow(B3, B2)],
    )
    dev.submit_flows(FLOW)
    return dev.pack(flows=[FLOW])


def unsubmitted(side):
    return revisions.unsubmitted(list(side.space.jobs.all()))


def test_a_whole_flow_arrives_submitted_as_it_was_packed_and_previewed(dev, prod, chain):
    packed = dev.export()
    dev.apply(jobs=[member_of_flow(B1, script="select 'later'")])
    dev.submit_flows(FLOW)
    seen = done(prod.preview(chain)).json()
    assert actions(seen) == dict.fromkeys([FLOW, B1, B2, B3], "created")
    assert prod.export() == {"headrace": 1}

    release = prod.publish(chain, preview=seen["preview"])
    assert release["changes"] == seen["changes"]
    assert prod.export() == packed
    assert prod.flow(FLOW).submitted
    assert not unsubmitted(prod)
    assert set(prod.statuses().values()) == {"offline"}
    assert set(actions(prod.publish(chain)).values()) == {"unchanged"}
    assert prod.job(B1).revisions.count() == 1


def test_a_missing_upstream_is_refused_by_name_until_it_is_there(dev, prod, chain):
    part = dev.pack(B2, B3)
    told = refusal(prod.publishing(part))
    assert f"Missing upstream dependency: {B1} " in told
    assert B2 in told
    assert prod.export() == {"headrace": 1}
    prod.publish(dev.pack(B1))
    assert list(prod.entries()) == [B1]
    assert prod.flow(FLOW).submitted
    prod.publish(part)
    assert prod.export() == dev.export()


def test_drafts_stay_behind(dev, prod, chain):
    dev.apply(
        flows=[{"name": FLOW, "params": {"region": "draft"}}],
        jobs=[member_of_flow(B3, B1, script="select 'draft'"), member_of_flow("unfinished")],
    )
    assert "Submit unfinished before" in refusal(dev.packing("unfinished"))
    package = done(dev.packing(flows=[FLOW])).json()
    assert package["flows"][0]["left_out"] == ["unfinished"]
    prod.publish(package["id"])
    assert prod.script(B3) == "select 1"
    assert prod.entries()[B3]["depends_on"] == [{"job": B2}]
    assert prod.flow(FLOW).params == {"region": "north"}
    dev.do("submit", B1)
    assert "different parameters of flow" in refusal(dev.packing(flows=[FLOW]))


def test_part_of_a_flow_changes_only_its_own_jobs(dev, prod, chain):
    prod.publish(chain)
    prod.apply(flows=[{"name": FLOW, "params": {"region": "real"}}], jobs=[member_of_flow("own")])
    prod.submit_flows(FLOW)
    prod.apply(jobs=[member_of_flow(B3, B2, script="select 'draft'")])
    dev.apply(
        jobs=[member_of_flow(B1, script="select 2"), member_of_flow(B2, B1, script="select 2")]
    )
    dev.submit_flows(FLOW)
    part = dev.pack(B2)
    assert "own values of these parameters: region" in prod.preview(part).json()["warnings"][0]
    assert actions(prod.publish(part)) == {FLOW: "unchanged", B2: "updated"}
    assert [prod.script(name) for name in (B1, B2, B3)] == ["select 1", "select 2", "select 1"]
    assert prod.job(B2).revisions.first().graph.params == {"region": "real"}
    assert unsubmitted(prod) == {prod.job(B3).pk}


@pytest.mark.slow
def test_a_whole_flow_replaces_the_targets_and_a_rollback_undoes_it(dev, prod, chain):
    first = prod.publish(chain, online=True)
    prod.apply(jobs=[member_of_flow("extra", B3, script="select #{region}", priority="low")])
    prod.do("online", "extra")
    prod.do("freeze", B2)
    prod.apply(jobs=[member_of_flow(B1, script="select 'draft'")])
    before, statuses = prod.export(), prod.statuses()
    dev.apply(jobs=[member_of_flow(B2, script="select 2"), member_of_flow("new", B3)])
    dev.apply(flows=[{"name": FLOW, "params": {}}], jobs=[member_of_flow(B1, B2)])
    dev.submit_flows(FLOW)
    package = dev.pack(flows=[FLOW])
    overwritten, deleted = prod.preview(package).json()["warnings"]
    assert B1 in overwritten
    assert "extra" in deleted

    second = prod.publish(package)
    assert prod.entries() == dev.entries()
    assert prod.flow(FLOW).params == {}
    assert prod.statuses() == {B1: "online", B2: "frozen", B3: "online", "new": "offline"}
    assert not unsubmitted(prod)
    assert "Roll that back first" in refusal(prod.rolling_back(first), 409)

    seen = done(prod.api.post(f"releases/{second['id']}/rollback/preview/")).json()
    assert (actions(seen)["new"], actions(seen)["extra"]) == ("deleted", "created")
    assert prod.entries() == dev.entries()
    done(prod.rolling_back(second, preview=seen["preview"]))
    assert (prod.export(), prod.statuses()) == (before, statuses)
    assert prod.script(B1) == "select 1"
    assert unsubmitted(prod) == {prod.job(B1).pk}
    assert "already been rolled back" in refusal(prod.rolling_back(second), 409)

    assert "extra" in prod.rolling_back(first).json()["detail"]
    prod.do("offline", "extra")
    done(prod.api.delete(f"jobs/{prod.job('extra').pk}/"))
    done(dev.api.delete(f"packages/{chain}/"))
    done(prod.rolling_back(first))
    assert not prod.space.jobs.exists()
    assert not prod.space.flows.exists()


@pytest.mark.slow
def test_a_rollback_takes_offline_what_was_put_online_and_warns_of_later_edits(dev, prod):
    dev.apply(jobs=[scheduled("up"), scheduled("a", "up"), sql("by_hand")])
    dev.do("submit", "up", "a", "by_hand")
    prod.apply(jobs=[sql("a", script="select 'never submitted'")])
    before, package = prod.export(), dev.pack("up", "a", "by_hand")
    assert "stay offline: by_hand" in prod.preview(package, online=True).json()["warnings"][-1]
    release = prod.publish(package, online=True)
    assert prod.statuses() == {"up": "online", "a": "online", "by_hand": "offline"}
    prod.change("a", description="mended")
    assert "changes are lost: a." in done(prod.rolling_back(release)).json()["warnings"][0]
    assert (prod.export(), prod.statuses()) == (before, {"a": "offline"})


@pytest.mark.slow
def test_flows_that_depend_on_each_other_travel_together(dev, prod):
    dev.apply(
        flows=[{"name": "z"}, {"name": "a", "depends_on": [{"flow": "z", "rule": "latest"}]}],
        jobs=[scheduled("a1", flow="a"), scheduled("z1", flow="z")],
    )
    assert "Submit flow a before" in refusal(dev.packing(flows=["a"]))
    dev.submit_flows("z", "a")
    assert "Missing upstream dependency: z " in refusal(prod.publishing(dev.pack("a1")))
    release = prod.publish(dev.pack(flows=["a", "z"]), online=True)
    assert prod.export() == dev.export()
    assert "a1" in prod.api.post(f"jobs/{prod.job('z1').pk}/offline/").json()["detail"]
    done(prod.rolling_back(release))
    assert prod.export() == {"headrace": 1}


def test_a_cycle_with_the_targets_own_jobs_is_refused_with_its_path(dev, prod):
    dev.apply(jobs=[sql("a"), sql("b", "a")])
    dev.do("submit", "a", "b")
    prod.apply(jobs=[sql("b"), sql("a", "b")])
    prod.do("submit", "b", "a")
    before = prod.export()
    told = prod.publishing(dev.pack("b")).json()["detail"]
    assert "a → b" in told
    assert "b → a" in told
    assert prod.export() == before
    assert not prod.space.releases.exists()


def test_renamed_jobs_flows_and_nodes_keep_their_identity(dev, prod, chain):
    prod.apply(jobs=[sql(B1)])
    [key] = prod.job(B1).graph.by_key
    prod.publish(chain)
    ids = [prod.flow(FLOW).pk, prod.job(B1).pk, prod.job(B2).pk]
    [node] = dev.job(B1).graph.nodes
    renamed = {"key": node.key, "name": "renamed", "type": "sql", "config": node.config}
    dev.change(B1, name="swapping", nodes=[renamed])
    dev.change(B2, name=B1)
    dev.change("swapping", name=B2)
    flow = dev.flow(FLOW)
    done(dev.api.patch(f"flows/{flow.pk}/", {"version": flow.version, "name": "daily"}))
    dev.submit_flows("daily")
    before = prod.export()
    release = prod.publish(dev.pack(flows=["daily"]))
    assert [prod.flow("daily").pk, prod.job(B2).pk, prod.job(B1).pk] == ids
    assert [(one.key, one.name) for one in prod.job(B2).graph.nodes] == [(key, "renamed")]
    done(prod.rolling_back(release))
    assert prod.export() == before


def test_a_stale_preview_is_noticed_even_by_two_people_at_once(prod, chain):
    seen = prod.preview(chain).json()["preview"]
    assert "Preview again" in refusal(prod.publishing(chain, preview=seen, online=True), 409)
    publish = partial(
        releases.publish, prod.actor, releases.Publication(package=chain, preview=seen)
    )
    [refused] = filter(None, at_once(publish, publish))
    assert "changed since the preview" in refused
    assert prod.space.releases.count() == prod.space.packages.count() == 1
