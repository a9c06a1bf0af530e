"""What tests/routes does not show: repeats, sign-ins, reading the log, and its retention."""

import csv
import io
import json
from datetime import timedelta

from django.db import connection
from django.test import override_settings
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from audit import calls, routes
from audit.models import Entry
from audit.recording import forget_old_entries
from jobs.engine import tick
from tests.routes.table import rows
from tests.support import PASSWORD
from tests.support.grants import done
from tests.support.runs import unseen
from tests.support.spaces import session_of

DOCUMENT = """
headrace: 1
settings: {business_permissions: true}
sources: [{name: shop, url: "postgresql://reader@127.0.0.1:1/shop", password_env: SHOP}]
jobs: [{name: sales, nodes: [{name: a, type: sql, script: "select 'private-text'"}]}]
"""


def log(api, **filters):
    return done(api.get("audit/", filters)).json()["results"]


def texts(api, **filters):
    return [entry["text"] for entry in log(api, **filters)]


def test_an_entry_says_who_what_how_and_from_where_in_the_readers_language(actor, api):
    session_of(actor.user).post(
        f"{api.root}jobs/", {"name": "销售"}, "application/json", REMOTE_ADDR="192.0.2.7"
    )
    done(api.patch(api.root, {"business_permissions": True}, HTTP_ACCEPT_LANGUAGE="zh-hans"))

    switched, made = log(api)
    assert (made["user"], made["text"]) == (actor.user.username, "Created job 销售")
    assert (made["via"], made["token"], made["address"]) == ("browser", "", "192.0.2.7")
    assert (switched["via"], switched["token"]) == ("token", "tests")
    assert switched["details"] == ["business permissions: no → yes"]
    in_chinese = api.get("audit/", HTTP_ACCEPT_LANGUAGE="zh-hans").json()["results"]
    assert in_chinese[1]["text"] == "创建了作业 销售"


def test_a_document_gives_an_entry_for_each_change_and_none_of_its_texts(actor, api, apply_yaml):
    environment = {"SHOP": "private-password"}
    done(api.post("apply/", {"document": DOCUMENT, "environment": environment, "dry_run": True}))
    assert log(api) == []
    for _ in range(2):
        apply_yaml(DOCUMENT, **environment)
    done(api.post("query/", {"sql": "select 'private-value'"})).close()

    assert texts(api) == [
        "Ran a query that reads no table",
        "Created job sales from a document",
        "Created source shop from a document",
        f"Changed space {actor.space.key} from a document",
    ]
    assert "+business_permissions: true" in log(api)[-1]["details"]
    stored = Entry.objects.filter(space=actor.space).values()
    assert "private" not in json.dumps(list(stored), default=str)


def test_a_document_that_changes_whom_a_job_runs_as_says_so(api, member, apply_yaml):
    user = member("developer").user
    apply_yaml("{headrace: 1, jobs: [{name: sales}]}")
    apply_yaml(f"{{headrace: 1, jobs: [{{name: sales, description: Sums, run_as: {user}}}]}}")
    assert log(api)[0]["details"][-1] == f"+run_as: {user}"
    assert "Sums" not in str(log(api))


def test_autosaves_are_counted_on_one_entry_until_something_else_happens(actor, api):
    job = api.post("jobs/", {"name": "sales"}).json()

    def save(**change):
        job.update(api.patch(f"jobs/{job['id']}/", {"version": job["version"], **change}).json())

    for retries in 1, 2, 2, 3:
        save(retries=retries)
    save(priority="low")
    save(retries=1)

    Entry.objects.filter(space=actor.space).update(at=timezone.now() - timedelta(minutes=11))
    save(retries=2)

    edited = "Edited the draft of job sales"
    assert [(entry["text"], entry["times"]) for entry in log(api)] == [
        (edited, 1),
        (edited, 1),
        ("Changed job sales", 1),
        (edited, 3),
        ("Created job sales", 1),
    ]


def test_sign_ins_are_recorded_without_what_was_typed(actor, api):
    name, client, address = actor.user.username, session_of(None), "192.0.2.8"
    attempts = [("typed-a-password", "x"), (name, "wrong"), (name, "wrong"), (name, PASSWORD)]
    for username, password in attempts:
        client.post("/sign-in/", {"username": username, "password": password}, REMOTE_ADDR=address)
    client.post("/sign-out/", REMOTE_ADDR=address)

    entries = Entry.objects.filter(address=address).reverse()
    assert [(entry.user, str(entry), entry.times) for entry in entries] == [
        ("", "Failed to sign in under an unknown name", 1),
        (name, "Failed to sign in", 2),
        (name, "Signed in", 1),
        (name, "Signed out", 1),
    ]
    assert "typed" not in str(list(entries.values()))
    assert log(api) == []


def test_a_route_without_a_sentence_is_recorded_all_the_same(api, monkeypatch):
    job = api.post("jobs/", {"name": "sales"}).json()["id"]
    monkeypatch.delitem(routes.DESCRIBED, "POST job-move")
    done(api.post(f"jobs/{job}/move/", {}))
    assert texts(api, search="SALES")[0] == f"Called POST {api.root}jobs/{job}/move/"
    assert not [row for row in rows() if row.entry.startswith("Called")], "Word it in audit.routes."


def test_a_change_that_cannot_be_recorded_still_answers_as_made(api, monkeypatch, caplog):
    monkeypatch.setattr(calls, "record", None)
    assert api.post("jobs/", {"name": "sales"}).status_code == 201
    assert f"No audit entry for POST {api.root}jobs/" in caplog.text


def test_the_log_is_filtered_and_downloaded_for_one_space(actor, api, api_as, member, outsider):
    developer = member("developer")
    done(api_as(developer).post("jobs/", {"name": "=1+1"}))
    done(api_as(outsider).post("jobs/", {"name": "foreign"}))
    done(api.post("members/", {"username": f"{actor.space.key}n", "role": "viewer"}))
    # Half past midnight on 2 March in the space's zone.
    Entry.objects.filter(user=developer.user.username).update(at="2099-03-01T16:30Z")

    made = ["Created job =1+1"]
    assert len(log(api)) == 2
    assert texts(api, user=developer.user.username) == made
    assert texts(api, category="change") == made
    assert texts(api, search="=1 TESTS") == made
    page = session_of(actor.user).get(f"/s/{actor.space.key}/settings/audit/?search=1%2B1")
    assert [made[0] in page.text, "Added member" in page.text] == [True, False]
    assert texts(api, first="2099-03-02", last="2099-03-02") == made
    assert texts(api, first="2099-03-01", last="2099-03-01") == []
    assert len(log(api, first="0001-01-01", last="9999-12-31")) == 2
    assert api.get("audit/", {"first": "soon"}).json()["problems"][0]["place"] == "first"

    content = api.get("audit/download/", {"category": "change"}).getvalue().decode("utf-8-sig")
    [row] = csv.DictReader(io.StringIO(content))
    assert (row["Time"], row["Object"]) == ("2099-03-02T00:30:00+08:00", "'=1+1")


def test_the_lists_take_a_constant_number_of_queries(actor, api):
    page = session_of(actor.user)

    def queries():
        with CaptureQueriesContext(connection) as captured:
            log(api)
            done(page.get(f"/s/{actor.space.key}/settings/audit/?first=soon&page=x&search=%00"))
        return len(captured)

    done(api.post("groups/", {"name": "first"}))
    few = queries()
    for name in "abcde":
        done(api.post("groups/", {"name": name}))
    assert queries() == few


def test_the_tick_deletes_entries_that_are_past_their_time(actor, api):
    assert forget_old_entries in tick.duties
    with unseen():
        for days in 401, 399:
            done(api.post("groups/", {"name": f"g{days}"}))
            made = Entry.objects.filter(space=actor.space, name=f"g{days}")
            made.update(at=timezone.now() - timedelta(days=days))
        with override_settings(AUDIT_DAYS=0):
            forget_old_entries()
        assert len(log(api)) == 2
        forget_old_entries()
        assert texts(api) == ["Created job group g399"]
