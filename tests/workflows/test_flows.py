from functools import partial

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from headrace.core.errors import Conflict
from headrace.spaces import registry
from jobs import revisions
from jobs.models import Job, Queue
from tests.support.grants import done
from tests.workflows.support import Flow, at_once, change_job, put_online, refusal
from workflows import flows, members
from workflows.models import Member


@pytest.fixture
def flow(api):
    return Flow(api)


def folder(api, name, parent=None):
    return done(api.post("flow-folders/", {"name": name, "parent": parent})).json()["id"]


def copies(actor, count):
    """Jobs that are in no flow, made without the cost of their checks."""
    node = {"key": "0" * 32, "name": "a", "type": "sql", "config": {"script": "select 1"}}
    people = dict.fromkeys(("owner", "run_as", "updated_by"), actor.user)
    draft, queue = {"nodes": [node], "params": [], "retries": 0}, Queue.default()
    made = Job.objects.bulk_create(
        Job(space=actor.space, name=f"copy{n}", draft=draft, queue=queue, **people)
        for n in range(count)
    )
    return [job.pk for job in made]


def test_a_flow_is_renamed_found_and_keeps_its_name_to_itself(api, actor, flow):
    Flow(api, "other")
    assert "Another flow is named other" in refusal(flow.change(name="other"))
    assert "Another flow is named chain" in refusal(api.post("flows/", {"name": "chain"}))
    done(flow.change(name="订单链路"))
    [found] = registry.search(actor, "订单")
    assert (found.kind, found.name) == ("flow", "订单链路")


def test_a_change_made_from_an_older_copy_is_refused(api, actor, flow):
    version = flow.read()["version"]
    done(flow.change(description="first"))
    late = api.patch(flow.path, {"version": version, "description": "second"})
    assert f"{actor.user} has changed this flow" in refusal(late, 409)
    assert flow.read()["description"] == "first"


def test_deleting_a_folder_moves_its_contents_up(api):
    outer = folder(api, "trade")
    inner = folder(api, "trade", outer)
    flow = Flow(api, folder=outer)
    job = flow.job("a")
    done(api.delete(f"flow-folders/{outer}/"))
    tree = api.get("flows/tree/").json()
    assert tree["folders"] == [{"id": inner, "name": "trade", "parent": None}]
    assert [(one["folder"], one["jobs"]) for one in tree["flows"]] == [(None, [job])]


def test_folders_form_a_tree_of_limited_depth(api):
    chain = [folder(api, "0")]
    while len(chain) < 10:
        chain.append(folder(api, "n", chain[-1]))
    move = partial(api.post, f"flow-folders/{chain[0]}/move/")
    assert "into itself" in refusal(move({"parent": chain[3]}))
    assert "at most 10 deep" in refusal(move({"parent": folder(api, "top")}))
    assert "at most 10" in refusal(api.post("flow-folders/", {"name": "n", "parent": chain[-1]}))
    assert "slash" in refusal(api.post("flow-folders/", {"name": "a/b"}))


def test_nothing_of_another_space_can_be_named(api_as, outsider, flow):
    theirs = api_as(outsider)
    job = Flow(theirs).job("a")
    assert "no longer exists" in refusal(flow.post("add-jobs", jobs=[job]))
    assert "no longer exists" in refusal(flow.post("move", folder=folder(theirs, "x")))
    refusal(flow.post("layout", positions=[{"job": job, "x": 0, "y": 0}]), 409)


def test_dropping_a_type_makes_a_job_of_one_node(api, flow):
    job = api.get(f"jobs/{flow.job('clean', None, x=10.5, y=20, tags=['t'])}/").json()
    assert [(node["name"], node["type"]) for node in job["nodes"]] == [("clean", "sql")]
    assert job["tags"] == ["t"]
    [block] = flow.canvas()["jobs"]
    assert {"type": "sql", "x": 10, "y": 20, "configured": False}.items() <= block.items()


def test_a_refused_job_leaves_nothing_behind(api, flow):
    flow.job("taken")
    for body, place in [
        ({"name": "taken", "type": "sql"}, "name"),
        ({"name": "a", "type": "flow"}, "type"),
        ({"name": "a", "type": "sql", "owner": "nobody"}, "owner"),
        ({"name": "a", "type": "sql", "config": {"script": "select '#{x}'"}}, "config.script"),
    ]:
        assert flow.post("jobs", **body).json()["problems"][0]["place"] == place
    assert api.get("jobs/").json()["count"] == 1


def test_a_job_of_several_nodes_moves_in_across_and_out(api, bench, flow):
    job, other = bench.job("wide", a={}, b={})["id"], Flow(api, "other")
    done(flow.post("add-jobs", jobs=[job]))
    assert (flow.blocks("type"), flow.blocks("node_count")) == ({"wide": None}, {"wide": 2})
    done(other.post("add-jobs", jobs=[job, job]))
    assert flow.canvas()["jobs"] == []
    assert [one["name"] for one in api.get("flows/", {"job": job}).json()["results"]] == ["other"]
    assert "wide is not in this flow" in refusal(flow.post("remove-jobs", jobs=[job]), 409)
    assert done(other.post("remove-jobs", jobs=[job])).json()["jobs"] == []
    done(api.get(f"jobs/{job}/"))


def test_of_two_people_who_add_the_500th_job_one_is_refused(actor, flow):
    *held, first, second = copies(actor, 501)
    done(flow.post("add-jobs", jobs=held))

    def add(job):
        members.add_jobs(actor, actor.space.flows.get(), members.Joining(jobs=[job]))

    outcomes = at_once(partial(add, first), partial(add, second))
    assert set(outcomes) == {None, "A flow holds at most 500 jobs."}
    assert "at most 500" in refusal(flow.post("jobs", name="more", type="sql"))
    assert len(set(Member.objects.filter(flow=flow.id).values_list("x", "y"))) == 500


def test_a_canvas_is_read_in_as_many_queries_whatever_its_size(actor, flow):
    def queries():
        done(flow.post("submit"))
        with CaptureQueriesContext(connection) as captured:
            flow.canvas()
        return len(captured)

    flow.job("a")
    few = queries()
    done(flow.post("add-jobs", jobs=copies(actor, 10)))
    assert queries() == few


def test_two_people_move_different_jobs_but_not_the_same_one(flow):
    a, b = flow.job("a", x=0, y=0), flow.job("b", x=0, y=0)

    def drag(x, *jobs):
        moves = [{"job": job, "x": x, "y": 0, "was": [0, 0]} for job in jobs]
        return flow.post("layout", positions=moves)

    done(drag(100, a))
    assert "Someone has moved a" in refusal(drag(200, b, a), 409)
    assert flow.blocks("x") == {"a": 100, "b": 0}
    done(drag(200, b))
    done(drag(200, b))  # a request that is sent again
    assert flow.blocks("x") == {"a": 100, "b": 200}


def test_operations_see_a_flow_only_once_it_is_submitted_whole(api, flow):
    assert "no jobs yet" in refusal(flow.post("submit"))
    a, b = flow.job("a"), flow.job("b")
    done(api.post(f"jobs/{a}/submit/"))
    assert flow.blocks("submitted") == {"a": True, "b": False}
    assert api.get("flows/", {"submitted": True}).json()["count"] == 0
    assert done(flow.post("submit")).json()["submitted"] == [b]
    assert api.get("flows/", {"submitted": True}).json()["count"] == 1
    assert not flow.canvas()["changed"]
    done(change_job(api, a, retries=1))
    assert flow.canvas()["changed"]
    done(flow.post("submit"))
    assert flow.blocks("revision") == {"a": 2, "b": 1}


def test_a_refused_submission_names_each_job_at_fault_and_submits_none(flow):
    for name, script in ("a", "select 1"), ("b", None), ("c", None):
        flow.job(name, script)
    problems = flow.post("submit").json()["problems"]
    assert [one["message"][:6] for one in problems] == ["Job b:", "Job c:"]
    assert set(flow.blocks("revision").values()) == {None}
    assert not flow.read()["submitted"]


def test_a_job_edited_while_its_flow_is_checked_stops_the_submission(api, actor, flow, monkeypatch):
    flow.job("a")
    b = flow.job("b")
    monkeypatch.setattr(revisions, "checks", [lambda *_: done(change_job(api, b, retries=1))])
    with pytest.raises(Conflict, match=r"Job b: .* has changed this job"):
        flows.submit_flow(actor, actor.space.flows.get(), revisions.Submission())
    assert set(flow.blocks("revision").values()) == {None}


def test_a_flow_is_deleted_with_its_jobs_once_none_is_online(api, flow):
    flow.job("draft")
    online = flow.job("nightly")
    put_online(api, online)
    assert "nightly" in refusal(api.delete(flow.path), 409)
    assert "is online" in refusal(api.delete(f"jobs/{online}/"), 409)
    done(api.post(f"jobs/{online}/freeze/"))
    done(api.delete(flow.path))
    assert api.get("jobs/").json()["count"] == api.get("flows/").json()["count"] == 0


def test_a_running_job_saves_its_whole_flow_from_deletion(api, bench, flow):
    flow.job("idle")
    bench.start({"id": flow.job("busy", queue=bench.queue.name)})
    assert "busy has unfinished runs" in refusal(api.delete(flow.path), 409)
    assert list(flow.blocks("id")) == ["idle", "busy"]
    done(api.delete(f"{flow.path}?keep_jobs=true"))
    assert api.get("jobs/").json()["count"] == 2
