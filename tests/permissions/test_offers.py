"""What pages and pickers are told about the user's permissions."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.permissions.support import apply, sql_job
from tests.support.grants import done, give, held, share
from tests.support.spaces import session_of

pytestmark = pytest.mark.slow


def browser_of(member):
    client = session_of(member.user)
    return lambda path: client.get(f"/s/{member.space.key}/{path}")


def flags(found, key):
    return {one["name"]: one[key] for one in found}


def test_tables_and_jobs_say_what_role_and_grants_allow(api, api_as, member, developer, theirs):
    viewer = member("viewer")
    own = sql_job("own", "select 1", owner=developer.user.username)
    done(apply(api, jobs=[own, sql_job("granted", "select 1"), sql_job("closed", "select 1")]))
    for one in (developer, viewer):
        give(api, one, "table", "stg.open")
        give(api, one, "table", "dws.*", right="write")
        give(api, one, "job", "granted")

    tables = theirs.get("tables/").json()["results"]
    assert flags(tables, "may_write") == {"stg.open": False, "dws.result": True}
    operable = {"own": True, "granted": True, "closed": False}
    assert flags(theirs.get("jobs/").json()["results"], "may_operate") == operable
    assert flags(theirs.get("tree/").json()["jobs"], "may_operate") == operable
    jobs = [theirs.get(f"jobs/{one['id']}/").json() for one in api.get("tree/").json()["jobs"]]
    assert flags(jobs, "may_give_away") == operable | {"granted": False}
    viewing = api_as(viewer)
    assert not any(one["may_write"] for one in viewing.get("tables/").json()["results"])
    assert not any(one["may_operate"] for one in viewing.get("jobs/").json()["results"])


def test_runs_and_schedules_offer_controls_only_with_the_permission(api, bench, developer):
    job = bench.job(a={})
    run = bench.start(job)
    done(apply(api, jobs=[{"name": "job", "schedule": {"cron": "0 2 * * *"}}]))
    page = browser_of(developer)

    def offered():
        return [
            f'id="stop-{run}"' in page("runs/").text,
            f'id="online-{job["id"]}"' in page("schedules/").text,
            "no permission to operate" not in page(f"runs/{run}/").text,
        ]

    assert offered() == [False] * 3
    give(api, developer, "job", "job")
    assert offered() == [True] * 3


def test_a_refusal_points_at_the_line_that_names_the_table(api, developer, job_named):
    done(apply(api, jobs=[sql_job("job", "select 1", run_as=developer.user.username)]))
    job = job_named("job")
    node = job["nodes"][0] | {"config": {"script": "select 1;\nselect * from stg.secret"}}

    reply = api.patch(f"jobs/{job['id']}/", {"version": job["version"], "nodes": [node]})

    [problem] = reply.json()["problems"]
    assert (problem["place"], problem["line"]) == ("nodes.0.config.script", 2)
    assert f"{developer.user} has no permission to read table stg.secret" in problem["message"]


def test_sql_is_offered_granted_and_shared_tables_only(api, api_as, developer, theirs, outsider):
    owner = api_as(outsider)
    tables = [{"name": name, "columns": {"total": "integer"}} for name in ("dws.a", "dws.b")]
    done(apply(owner, tables=tables))
    share(owner, outsider, developer, "dws.a")
    give(api, developer, "table", "stg.open")
    shared = f"{outsider.space.key}_dws.a"

    def found(path, **query):
        return [one["name"] for one in done(theirs.get(f"sql/{path}/", query)).json()]

    assert found("tables") == ["stg.open", shared]
    assert found("tables", search="OTA") == [shared]
    assert found("tables", search="nullable") == []
    assert found("columns", table=shared) == ["total"]
    for closed in ("stg.secret", f"{outsider.space.key}_dws.b", "nonsense"):
        assert found("columns", table=closed) == []
    assert theirs.get("sql/tables/", {"search": "\0"}).status_code == 400


def test_what_jobs_lack_is_listed_and_granted_for_one_switch(api, developer):
    give(api, developer, "table", "stg.*")
    job = sql_job("job", "select * from stg.open", run_as=developer.user.username)
    done(apply(api, jobs=[job]))
    [grant] = api.get("grants/", {"kind": "table", "covers": "stg.open"}).json()["results"]
    done(api.post("grants/revoke/", {"ids": [grant["id"]]}))

    assert api.get("grants/missing/?switch=resource_permissions").json()["count"] == 0
    assert api.post("grants/missing/?switch=resource_permissions").json() == {"given": 0}
    assert api.post("grants/missing/?switch=other").status_code == 400
    assert api.post("grants/missing/?switch=business_permissions").json() == {"given": 1}
    assert held(api, developer) == {("stg.open", "read")}


def test_a_member_sees_only_their_own_grants(api, actor, member, developer):
    give(api, developer, "table", "stg.open")
    give(api, member("viewer"), "table", "stg.secret")

    def listed(who, query=""):
        text = browser_of(who)(f"settings/permissions/?{query}").text
        return [name for name in ("stg.open", "stg.secret") if name in text]

    assert listed(actor) == ["stg.open", "stg.secret"]
    assert listed(actor, f"user={developer.user}&sort=-granted") == ["stg.open"]
    assert listed(actor, "kind=%00") == listed(actor, "right=write") == []
    assert listed(developer) == ["stg.open"]
    assert browser_of(developer)("shared-tables/ours/").status_code == 403


def test_pages_and_pickers_take_a_constant_number_of_queries(
    api, actor, developer, theirs, outsider
):
    administrator, confined, receiver = map(browser_of, (actor, developer, outsider))

    def queries_after_adding(*names):
        tables = [{"name": f"ods.{name}", "columns": {"id": "integer"}} for name in names]
        done(apply(api, tables=tables, jobs=[sql_job(name, "select 1") for name in names]))
        give(api, developer, "table", *(table["name"] for table in tables))
        give(api, developer, "job", *names)
        share(api, actor, outsider, *(table["name"] for table in tables))
        done(theirs.get("queues/"))  # a token's first use is noted
        with CaptureQueriesContext(connection) as made:
            for path in ("tables/", "jobs/", "tree/", "sql/tables/"):
                done(theirs.get(path))
            done(confined("tables/"))
            done(receiver("shared-tables/"))
            done(administrator("shared-tables/ours/"))
            done(administrator("settings/permissions/"))
        return len(made)

    assert queries_after_adding("a") == queries_after_adding("b", "c", "d")
