from uuid import uuid4

import pytest


def sql(name, script="select 1", **more):
    return {"key": str(uuid4()), "name": name, "type": "sql", "config": {"script": script}} | more


@pytest.fixture
def job(api):
    return api.post("jobs/", {"name": "每日销售"}).json()


def change(api, job, **fields):
    return api.patch(f"jobs/{job['id']}/", {"version": job["version"], **fields})


def refusal(reply):
    assert reply.status_code == 400, reply.content.decode()
    problem = reply.json()["problems"][0]
    return problem["place"], problem["message"]


def test_a_name_is_unique_in_its_space_only(job, api, api_as, outsider):
    assert refusal(api.post("jobs/", {"name": " 每日销售 "}))[0] == "name"
    assert api_as(outsider).post("jobs/", {"name": "每日销售"}).status_code == 201


def test_a_save_from_an_older_copy_is_refused_naming_who_changed_it(job, api, api_as, member):
    colleague = member("developer")
    assert change(api_as(colleague), job, nodes=[sql("theirs")]).status_code == 200
    reply = change(api, job, nodes=[sql("mine")])
    assert reply.status_code == 409
    assert colleague.user.username in reply.json()["detail"]
    assert [node["name"] for node in api.get(f"jobs/{job['id']}/").json()["nodes"]] == ["theirs"]


def test_a_bad_graph_is_refused_at_its_place_and_changes_nothing(job, api):
    a, b = sql("a"), sql("b")
    cycle = [a | {"after": [b["key"]]}, b | {"after": [a["key"]]}]
    for nodes, place, cause in [
        (cycle, "nodes.0.after", "a → b → a"),
        ([a, sql("a")], "nodes.1.name", "Another node"),
        ([a | {"after": [b["key"]]}], "nodes.0.after", "has no node"),
        ([a | {"type": "sqll"}], "nodes.0.type", "no node type"),
        ([a | {"retries": 6}], "nodes.0.retries", "at most 5"),
        ([a, sql("b", "drop table stg.t")], "nodes.1.config.script", "DROP"),
        ([sql("a", "select #{day}")], "nodes.0.config.script", "day"),
        ([sql(f"n{number}") for number in range(501)], "nodes", "at most 500"),
    ]:
        found_place, message = refusal(change(api, job, nodes=nodes, description="changed"))
        assert (found_place, cause in message) == (place, True), message
    assert api.get(f"jobs/{job['id']}/").json() == job


def test_a_parameter_that_a_node_uses_cannot_be_removed(job, api):
    job = change(api, job, params={"day": "{yyyyMMdd}"}, nodes=[sql("a", "select #{day}")]).json()
    assert refusal(change(api, job, params={}))[1].startswith("Node a:")
    assert refusal(change(api, job, params={"day": "{YYYYMMDD}"}))[0] == "params.day"


def test_a_node_without_a_config_is_saved_but_does_not_run(job, api):
    assert "no nodes" in refusal(api.post(f"jobs/{job['id']}/runs/", {}))[1]
    assert change(api, job, nodes=[sql("new", config=None)]).status_code == 200
    for action in ("runs", "submit"):
        message = refusal(api.post(f"jobs/{job['id']}/{action}/", {}))[1]
        assert message == "Node new: This node has not been configured yet."


def test_copies_keep_their_config_and_the_edges_between_them(job, api):
    a = sql("a", "select 7")
    b = sql("b", after=[a["key"]])
    job = change(api, job, nodes=[a, b]).json()
    body = {"version": job["version"], "keys": [a["key"], b["key"]]}
    *_, a_1, b_1 = nodes = api.post(f"jobs/{job['id']}/copy-nodes/", body).json()["nodes"]
    assert [node["name"] for node in nodes] == ["a", "b", "a_1", "b_1"]
    assert (a_1["config"], b_1["after"]) == (a["config"], [a_1["key"]])
    assert len({(node["x"], node["y"]) for node in nodes}) == 4


def test_only_an_administrator_changes_who_a_job_runs_as(job, api, api_as, member):
    developer, viewer = member("developer"), member("viewer")
    assert change(api_as(developer), job, run_as=developer.user.username).status_code == 403
    assert refusal(change(api, job, run_as=viewer.user.username))[0] == "run_as"
    changed = change(api, job, run_as=developer.user.username).json()
    assert changed["run_as"] == developer.user.username


@pytest.mark.parametrize(("role", "may_run"), [("viewer", False), ("operator", True)])
def test_viewers_look_and_operators_run(bench, api_as, member, role, may_run):
    job, api = bench.job(a={}), api_as(member(role))
    path = f"jobs/{job['id']}/"
    assert api.get(path).status_code == 200
    assert api.post(f"{path}runs/", {}).status_code == (201 if may_run else 403)
    for refused in (
        change(api, job, name="renamed"),
        api.delete(path),
        api.post("jobs/", {"name": "new"}),
        api.post("groups/", {"name": "new"}),
        api.post(f"{path}move/", {}),
        api.post(f"{path}submit/", {}),
        api.post(f"{path}trials/", {"node": job["nodes"][0]["key"]}),
        api.post("apply/", {"document": "headrace: 1"}),
    ):
        assert refused.status_code == 403


def test_revisions_have_an_author_and_a_diff_and_can_be_restored(job, api, actor):
    node, path = sql("a", "select 1"), f"jobs/{job['id']}/"
    job = change(api, job, nodes=[node]).json()
    assert api.post(f"{path}submit/", {"comment": "first"}).status_code == 201
    assert api.post(f"{path}submit/", {}).status_code == 200
    job = change(api, job, nodes=[node | {"config": {"script": "select 2"}}]).json()
    assert (job["revision"], job["submitted"]) == (1, False)
    api.post(f"{path}submit/", {})
    second = api.get(f"{path}revisions/2/").json()
    assert second["author"] == actor.user.username
    assert second["diff"].endswith("-    script: select 1\n+    script: select 2")
    restored = api.post(f"{path}revisions/1/restore/", {"version": job["version"]}).json()
    assert restored["nodes"][0]["config"] == {"script": "select 1"}
    assert api.get(f"{path}revisions/").json()["count"] == 2


def test_a_table_is_in_use_while_the_draft_or_the_latest_revision_names_it(job, api):
    table = api.post("tables/", {"name": "stg.t", "columns": [{"name": "n", "type": "integer"}]})

    def users():
        return [link["name"] for link in api.get(f"tables/{table.json()['id']}/usage/").json()]

    job = change(api, job, nodes=[sql("a", "delete from stg.t")]).json()
    api.post(f"jobs/{job['id']}/submit/", {})
    change(api, job, nodes=[sql("b")])
    assert users() == ["每日销售"]
    api.post(f"jobs/{job['id']}/submit/", {})
    assert users() == []


def test_search_finds_a_job_by_name_description_or_tag(job, api):
    change(api, job, description="Totals by day", tags=["finance"])
    for words, found in [("销售", 1), ("TOTALS", 1), ("finan", 1), ("%", 0)]:
        assert len(api.get("search/", {"q": words}).json()) == found


def test_parameters_are_previewed_for_a_business_date(api):
    body = {"params": {"month": "{yyyyMM}-1M", "n": 5}, "business_date": "2026-03-31"}
    assert api.post("parameters/preview/", body).json()["values"] == {
        "month": {"text": "202602", "time": "2026-02-01 00:00:00"},
        "n": {"text": "5", "time": None},
    }
