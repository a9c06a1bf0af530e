"""One change to many jobs, and the lists that they are chosen from."""

import random

import pytest

from audit.models import Entry
from jobs.models import Job
from tests.support.grants import done, give, switch
from tests.support.spaces import session_of
from tests.workflows.support import Flow, change_job, put_online, refusal
from workflows.bulk import names, outcomes

pytestmark = pytest.mark.slow

LATER = {"cron": ["0 2 * * *"], "valid_from": "2090-03-01"}


def bulk(api, route, **body):
    """Each job's result by its name, or the reasons for which it was refused."""
    report = done(api.post(f"bulk/{route}/", body)).json()
    assert report["changed"] + report["unchanged"] + report["refused"] == len(report["results"])
    return {one["name"]: " ".join(one["problems"]) or one["result"] for one in report["results"]}


def connect(flow, upstream, job):
    done(flow.post("edges", upstream=upstream, job=job))


def values(actor, field):
    return dict(actor.space.jobs.values_list("name", field))


@pytest.fixture
def flow(api):
    return Flow(api)


def test_submitting_takes_upstreams_first_and_says_what_it_refused(api, flow):
    a, b, c = (flow.job(name) for name in "abc")
    broken, after = flow.job("broken", script=None), flow.job("after")
    for upstream, job in (c, b), (b, a), (broken, after):
        connect(flow, upstream, job)

    results = bulk(api, "submit", flows=[flow.id], comment="together")

    assert [results[name] for name in "abc"] == ["changed"] * 3
    assert "not been configured" in results["broken"]
    assert "broken" in results["after"]
    assert flow.blocks("revision") == {"a": 1, "b": 1, "c": 1, "broken": None, "after": None}
    assert api.get(f"jobs/{a}/revisions/1/").json()["comment"] == "together"
    assert bulk(api, "submit", jobs=[a, a]) == {"a": "unchanged"}


def test_a_new_timing_keeps_each_schedules_validity_and_rules(api, flow):
    kept, bare, ending = (flow.job(name) for name in ("kept", "bare", "ending"))
    done(api.put(f"jobs/{kept}/schedule/", LATER | {"overlap": "ignore"}))
    done(api.put(f"jobs/{ending}/schedule/", LATER | {"valid_until": "2090-03-02"}))
    done(api.post(f"jobs/{ending}/online/"))
    timing = {"every": "month", "days": [15], "at": ["03:00"]}

    results = bulk(api, "schedule", flows=[flow.id], **timing)

    assert (results["kept"], results["bare"]) == ("changed", "changed")
    assert "no time left" in results["ending"]
    stored = api.get(f"jobs/{kept}/schedule/").json()["schedule"]
    assert stored == timing | {"valid_from": "2090-03-01", "overlap": "ignore", "catch_up": "all"}
    assert set(bulk(api, "schedule", jobs=[kept, bare], **timing).values()) == {"unchanged"}
    assert bulk(api, "remove-schedule", jobs=[bare, ending]) == {
        "bare": "changed",
        "ending": "Take ending offline before removing its schedule.",
    }
    assert api.get(f"jobs/{bare}/schedule/").json()["schedule"] is None


def test_renaming_does_what_its_preview_says(actor, api, flow):
    long = "x" * 99
    for name in ("sales", "sales_old", "orders", long):
        flow.job(name)
    done(api.post("jobs/", {"name": "orders_old"}))
    rule = {"flows": [flow.id], "suffix": "_old"}

    preview = done(api.post("bulk/rename/preview/", rule)).json()
    assert "sales_old_old" not in values(actor, "pk")
    assert done(api.post("bulk/rename/", rule)).json() == preview

    assert {one["name"]: one["problems"] or one["after"] for one in preview["results"]} == {
        "sales": "sales_old",
        "sales_old": "sales_old_old",
        "orders": ["Another job is named orders_old."],
        long: ["Use at most 100 characters."],
    }
    assert set(flow.blocks("id")) == {"sales_old", "sales_old_old", "orders", long}


def test_the_text_to_replace_is_plain_text(api, flow):
    for name in ("订单.*日", "订单日", ".*", "other"):
        flow.job(name)

    assert bulk(api, "rename", flows=[flow.id], find=".*") == {
        "订单.*日": "Another job is named 订单日.",
        "订单日": "unchanged",
        ".*": "This cannot be empty.",
        "other": "unchanged",
    }
    bulk(api, "rename", flows=[flow.id], find="订单", replace=r"\1")
    assert set(flow.blocks("id")) == {r"\1.*日", r"\1日", ".*", "other"}


@pytest.mark.parametrize("seed", range(3))
def test_names_are_taken_only_when_free_and_none_is_left_that_could_be(seed):
    chance = random.Random(seed)
    for _ in range(200):
        taken = set(chance.sample("abcdefghij", 7))
        wanted = {
            name: chance.choice("abcdefghij".replace(name, ""))
            for name in chance.sample(sorted(taken), 5)
        }
        for name in names.in_turn(wanted, taken):
            assert wanted[name] not in taken
            taken ^= {name, wanted.pop(name)}
        assert set(wanted.values()) <= taken


def test_owner_queue_and_tags_change_and_each_job_is_audited(actor, api, flow, member, bench):
    a, b = flow.job("a", tags=["eu", "daily"]), flow.job("b")
    heir = member("developer").user

    bulk(api, "owner", jobs=[a], owner=heir.username)
    assert values(actor, "owner") == {"a": heir.pk, "b": actor.user.pk}
    assert set(values(actor, "run_as").values()) == {actor.user.pk}
    bulk(api, "queue", jobs=[b], flows=[flow.id], queue=bench.queue.name)
    assert set(values(actor, "queue").values()) == {bench.queue.pk}

    assert bulk(api, "tags", jobs=[a, b], tags=["eu"]) == {"a": "unchanged", "b": "changed"}
    bulk(api, "tags", jobs=[a, b], tags=["eu"], mode="remove")
    assert values(actor, "tags") == {"a": ["daily"], "b": []}
    done(change_job(api, b, tags=[str(number) for number in range(50)]))
    assert bulk(api, "tags", jobs=[a, b], tags=["x"])["b"] == "Give at most 50 entries."
    bulk(api, "tags", jobs=[a], tags=[], mode="replace")
    assert values(actor, "tags")["a"] == []
    entries = Entry.objects.filter(space=actor.space, name="a").order_by("pk")
    assert [fact for entry in entries for fact in entry.details if "tags" in fact] == [
        "tags: eu, daily → daily",
        "tags: daily → daily, x",
        "tags: daily, x → —",
    ]


def test_a_flow_goes_online_is_frozen_and_goes_offline(api, flow):
    a, b, _ = (flow.job(name) for name in ("a", "b", "manual"))
    connect(flow, b, a)
    for job in a, b:
        done(api.put(f"jobs/{job}/schedule/", LATER))

    results = bulk(api, "online", flows=[flow.id])
    assert results["manual"] == "manual has no schedule. Give it one first."
    for route, status in ("freeze", "frozen"), ("unfreeze", "online"), ("offline", "offline"):
        results = bulk(api, route, flows=[flow.id])
        assert results == {"a": "changed", "b": "changed", "manual": "unchanged"}
        assert flow.blocks("status") == {"a": status, "b": status, "manual": "offline"}


def test_jobs_that_an_online_outsider_needs_stay_online(api, flow, bench):
    first, second = flow.job("first"), flow.job("second")
    free = flow.job("free", queue=bench.queue.name)
    connect(flow, first, second)
    connect(flow, first, free)
    report = Flow(api, "other").job("report")
    done(flow.post("submit"))
    done(api.post("dependencies/", {"job": report, "upstream_jobs": [second]}))
    for job in first, second, free, report:
        put_online(api, job)
    run = bench.start({"id": free})

    assert bulk(api, "offline", flows=[flow.id], stop_runs=True) == {
        "first": "Online jobs depend on first: report. Take them offline first.",
        "second": "Online jobs depend on second: report. Take them offline first.",
        "free": "changed",
    }
    assert flow.blocks("status") == {"first": "online", "second": "online", "free": "offline"}
    assert bench.run(run)["state"] == "cancelled"
    assert set(bulk(api, "offline", jobs=[first, second, report]).values()) == {"changed"}


def test_a_job_without_a_grant_or_of_another_space_is_left_alone(
    actor, api, api_as, flow, member, outsider
):
    granted, closed = flow.job("granted"), flow.job("closed")
    foreign_flow = Flow(api_as(outsider))
    foreign = foreign_flow.job("foreign")
    for job in granted, closed:
        put_online(api, job)
    developer = member("developer")
    switch(api)
    give(api, developer, "job", "granted")
    theirs = api_as(developer)

    for route, body in ("tags", {"tags": ["x"]}), ("offline", {}), ("rename", {"suffix": "2"}):
        results = bulk(theirs, route, jobs=[granted, closed, foreign], **body)
        assert results["granted"] == "changed"
        assert "permission" in results["closed"]
        assert results[""] == f"There is no job {foreign}."
    assert values(actor, "status") == {"granted2": "offline", "closed": "online"}
    assert Job.objects.values_list("name", "tags").get(pk=foreign) == ("foreign", [])
    assert "There is no flow" in refusal(theirs.post("bulk/freeze/", {"flows": [foreign_flow.id]}))
    page = session_of(developer.user).get(f"/s/{actor.space.key}/bulk/")
    assert page.context_data["matching"] == str(granted)


def test_a_request_that_is_wrong_for_every_job_changes_none(actor, api, flow, member, monkeypatch):
    jobs = [flow.job("a"), flow.job("b")]
    before = values(actor, "version")
    for route, body, place in [
        ("queue", {"queue": "nowhere"}, "queue"),
        ("owner", {"owner": member("viewer").user.username}, "owner"),
        ("tags", {"tags": []}, "tags"),
        ("schedule", {"cron": ["61 * * * *"]}, "cron.0"),
        ("rename", {"replace": "x"}, "find"),
        ("freeze", {"jobs": []}, "jobs"),
        ("freeze", {"jobs": list(range(1, 1002))}, "jobs"),
    ]:
        assert refusal(api.post(f"bulk/{route}/", {"jobs": jobs} | body)).startswith(f"{place}: ")
    monkeypatch.setattr(outcomes, "MAX_JOBS", 1)
    reply = api.post("bulk/tags/", {"flows": [flow.id], "tags": ["x"]})
    assert refusal(reply) == "Choose at most 1 jobs at a time."
    assert values(actor, "version") == before


def test_the_lists_of_jobs_flows_and_runs_are_filtered_by_flow(actor, api, flow, bench):
    inside = flow.job("inside", queue=bench.queue.name, tags=["eu"])
    flow.job("idle")
    Flow(api, "draft").job("drafted")
    outside = bench.job("outside", one={})
    run, _ = bench.start({"id": inside}), bench.start(outside)
    done(flow.post("submit"))
    put_online(api, inside)
    browser = session_of(actor.user)

    def listed(path, **query):
        return list(browser.get(f"/s/{actor.space.key}/{path}/", query).context_data["object_list"])

    def jobs(**query):
        return [job.name for job in listed("bulk", **query)]

    assert jobs(flow=flow.id) == ["idle", "inside"]
    assert jobs(flow=0) == ["outside"]
    assert jobs(tag="eu") == jobs(status="online") == jobs(search="INS") == ["inside"]
    assert jobs(flow="x", sort="flow") == ["inside", "idle", "drafted", "outside"]
    assert [(one.name, one.online, one.offline) for one in listed("flows")] == [("chain", 1, 1)]
    assert [one.pk for one in listed("runs", flow=flow.id, sort="job")] == [run]
    assert [one["id"] for one in api.get("runs/", {"flow": flow.id}).json()["results"]] == [run]
