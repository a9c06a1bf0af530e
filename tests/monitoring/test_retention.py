import pytest

from headrace.core.messages import Message
from headrace.spaces.models import Role
from jobs.engine import retention
from jobs.models import LogLine, NodeRun, RejectedRow, Run, Snapshot, State
from tests.support.runs import JOB, ended_ago, recorded_run, unseen

LINE = Message.verbatim("hello").to_json()


def logged_run(job, lines=1, **fields):
    run = recorded_run(job, **fields)
    LogLine.objects.bulk_create(LogLine(run=run, level="info", message=LINE) for _ in range(lines))
    return run


def trim():
    for _ in range(8):
        retention.trim_history()


@pytest.fixture
def keep(api, actor):
    return lambda client=api, **days: client.patch(f"/api/v1/spaces/{actor.space.key}/", days)


def test_logs_go_first_then_runs_and_unfinished_runs_stay(job, api, keep, outsider, api_as):
    api_as(outsider).post("apply/", {"document": JOB})
    with unseen():
        elsewhere = logged_run(outsider.space.jobs.get(), **ended_ago(days=31))
        recent, older, oldest = (logged_run(job, **ended_ago(days=days)) for days in (6, 8, 31))
        node = NodeRun.objects.create(run=oldest, key="k", name="total")
        RejectedRow.objects.create(node=node, fields=[], reason=LINE)
        stuck = logged_run(job, state=State.RUNNING, **ended_ago(days=99) | {"finished_at": None})
        keep(keep_runs_days=30, keep_logs_days=7)

        trim()

        assert set(job.runs.all()) == {recent, older, stuck}
        assert [run.log.count() for run in (recent, older, stuck, elsewhere)] == [1, 0, 1, 1]
        assert api.get(f"runs/{older.pk}/").json()["log_dropped"] is True
        assert b"has been deleted" in api.get(f"runs/{older.pk}/logs/download/").getvalue()


def test_without_a_limit_everything_is_kept_and_a_log_never_outlasts_its_run(new_job, keep):
    job = new_job("sales")
    with unseen():
        keep(keep_runs_days=None, keep_logs_days=None)
        job.draft["retries"] = 4  # a snapshot that nothing else shares
        run = logged_run(job, **ended_ago(days=5000))
        trim()
        assert run.log.count() == 1
        keep(keep_runs_days=4000)
        trim()
        assert not Run.objects.filter(pk=run.pk).exists()
        assert not Snapshot.objects.filter(pk=run.snapshot_id).exists()


def test_one_tick_deletes_only_a_part_of_a_long_log(job, monkeypatch):
    monkeypatch.setattr(retention, "_ROWS", 10)
    with unseen():
        run = logged_run(job, lines=25, **ended_ago(days=500))
        retention.trim_history()
        assert run.log.count() == 15
        trim()
        assert not job.runs.exists()


def test_only_administrators_change_the_limits_and_a_bad_one_is_named(keep, member, api_as):
    assert keep(api_as(member(Role.DEVELOPER)), keep_runs_days=1).status_code == 403
    assert keep(keep_logs_days=0).json()["problems"][0]["place"] == "keep_logs_days"
    changed = keep(keep_logs_days=5).json()
    assert (changed["keep_runs_days"], changed["keep_logs_days"]) == (400, 5)


def test_the_limits_are_exported_and_applied(api, apply_yaml, member, api_as):
    assert "settings" not in api.get("export/").text
    apply_yaml("headrace: 1\nsettings: {keep_runs_days: null, keep_logs_days: 7}")
    exported = api.get("export/").text
    assert "keep_runs_days: null" in exported
    assert "keep_logs_days: 7" in exported

    developer = api_as(member(Role.DEVELOPER))
    same = developer.post("apply/", {"document": exported}).json()
    assert [change["action"] for change in same["changes"]] == ["unchanged"]
    assert developer.post("apply/", {"document": exported.replace("7", "8")}).status_code == 403
    (problem,) = api.post("apply/", {"document": exported.replace("7", "0")}).json()["problems"]
    assert (problem["place"], problem["line"]) == ("settings.keep_logs_days", 4)
