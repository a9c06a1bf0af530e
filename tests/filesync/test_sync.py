import time
from datetime import datetime

import pytest

from filesync.models import FetchedFile, OutcomeBatch
from headrace.files.folders import contents, tree
from headrace.files.models import File
from jobs.engine.retention import forget_runs
from jobs.models import Run
from tests.support import grants
from tests.support.folders import files_in, put_file
from tests.support.grants import done

slow = pytest.mark.slow


def test_three_changes_give_three_copies_and_no_change_gives_nothing(drop):
    job = drop.job(count_output="new_files")
    for text, name in [("one", "A.csv"), ("two", "A(1).csv"), ("six", "A(2).csv")]:
        drop.put("A.csv", text)
        ran = drop.run(job)
        assert ran.state == "succeeded", ran
        assert ran.lines["A.csv"]["stored_as"] == f"inbox/{name}"
        assert "new_files = 1" in ran.log
    assert ran.totals == {"kept": 1}

    ran = drop.run(job)
    assert ran.totals == {"unchanged": 1}
    assert "new_files = 0" in ran.log
    assert drop.files() == {"A.csv": "one", "A(1).csv": "two", "A(2).csv": "six"}
    assert drop.server.downloads == ["A.csv"] * 3


def test_overwrite_replaces_the_file_and_nothing_is_ever_deleted(drop):
    job = drop.job(on_change="overwrite")
    drop.put("A.csv", "old")
    dropped = drop.put("B.csv", "gone")
    drop.run(job)
    drop.put("A.csv", "new")
    dropped.unlink()
    assert drop.run(job).totals == {"overwritten": 1}
    done(drop.api.delete(f"jobs/{job['id']}/"))
    assert drop.files() == {"A.csv": "new", "B.csv": "gone"}


@pytest.mark.parametrize(
    "kind",
    [
        {},
        {"mlsd": False, "encoding": "gbk"},
        pytest.param({"listing": "dos"}, marks=slow),
        pytest.param("vsftpd", marks=slow),
        pytest.param("sftp_server", marks=slow),
    ],
    ids=str,
)
def test_a_tree_arrives_unchanged_and_is_then_skipped(kind, request, drop_on, make_ftp, actor):
    drop = drop_on(request.getfixturevalue(kind) if isinstance(kind, str) else make_ftp(**kind))
    names = ["a b.csv", ".hidden", "d/e/deep.txt", *(f"d/{number}" for number in range(8))]
    sent = {name: f"{name}\r\n\n".encode() for name in names}
    sent |= {"empty": b"", "large.bin": bytes(range(256)) * 2000}
    sent["报表/一月.csv"] = "金额".encode("gbk")
    for name, data in sent.items():
        drop.put(f"out/{name}", data)
    (drop.server.root / "out/nothing/here").mkdir(parents=True)
    put_file(actor, "inbox/d/mine.txt", "mine")
    job = drop.job(path="out/", concurrency=3)

    ran = drop.run(job)
    assert (ran.state, ran.totals) == ("succeeded", {"fetched": len(sent)}), ran
    assert tree.find_folder(actor, "inbox/nothing/here")
    assert drop.run(job).totals == {"unchanged": len(sent)}
    assert files_in(actor, "inbox") == sent | {"d/mine.txt": b"mine"}


def test_the_path_may_be_one_file_and_hold_a_parameter(drop):
    drop.put("20260301/a.csv")
    drop.put("20260301/b.csv")
    job = drop.job(path="/#{day}/a.csv", params={"day": "{yyyyMMdd}"}, concurrency=5)
    assert drop.run(job, business_date="2026-03-01").totals == {"fetched": 1}
    assert drop.files() == {"a.csv": "x"}
    assert len(drop.server.sessions) == 1
    ran = drop.run(job, business_date="2026-03-02")
    assert ran.state == "failed"
    assert "/20260302/a.csv" in ran.error


def test_the_same_bytes_make_no_extra_copy(blob_count, drop, actor):
    put_file(actor, "inbox/uploaded.csv", "same")
    put_file(actor, "inbox/other.csv", "mine")
    for name in ("uploaded.csv", "other.csv"):
        drop.put(name, "same")
    job = drop.job()
    assert drop.run(job).totals == {"unchanged": 1, "kept": 1}
    drop.put("other.csv", "same")
    assert drop.run(job).totals == {"unchanged": 2}
    drop.server.downloads.clear()
    drop.run(job)
    assert drop.server.downloads == []
    assert drop.files() == {"uploaded.csv": "same", "other.csv": "mine", "other(1).csv": "same"}
    assert blob_count() == 3


@slow
def test_a_source_that_is_registered_anew_does_not_double_the_last_copy(drop):
    job = drop.job()
    for text in ("one", "two", "three"):
        drop.put("A.csv", text)
        drop.run(job)
    drop.apply(sources=[{"name": "again", "url": drop.server.url}])
    assert drop.run(drop.job(source="again")).totals == {"unchanged": 1}
    assert drop.files() == {"A.csv": "one", "A(1).csv": "two", "A(2).csv": "three"}


def test_a_change_that_was_already_uploaded_over_the_copy_is_not_kept_again(drop, actor):
    job = drop.job()
    drop.put("A.csv", "old")
    drop.run(job)
    contents.upload(actor, tree.find_folder(actor, "inbox"), "A.csv", [b"corrected"], "overwrite")
    drop.put("A.csv", "corrected")
    drop.run(job)
    assert drop.files() == {"A.csv": "corrected"}


def test_a_deleted_copy_is_restored_unless_that_is_turned_off(drop, actor):
    drop.put("day/a.csv")
    job = drop.job()
    contents.delete_files(actor, [drop.run(job).lines["a.csv"]["file"]])
    assert drop.run(job).totals == {"fetched": 1}

    job = drop.job(restore_deleted=False)
    tree.delete_folder(actor, tree.find_folder(actor, "inbox/day"), recursive=True)
    assert drop.run(job).totals == {"unchanged": 1}
    assert [one.path for one in tree.folders_of(actor)] == ["inbox"]
    drop.put("day/a.csv", "changed")
    assert drop.run(job).totals == {"fetched": 1}


@slow
def test_what_was_fetched_is_remembered_by_folder_and_not_by_job(drop, actor):
    drop.put("d/a.csv")
    drop.run(drop.job())
    assert drop.run(drop.job("part", path="d", folder="inbox/d")).totals == {"unchanged": 1}
    drop.apply(folders=["second"])
    assert drop.run(drop.job(folder="second")).totals == {"fetched": 1}

    drop.job("part", folder="second")
    tree.rename_folder(actor, tree.find_folder(actor, "inbox"), "archive")
    drop.apply(folders=["inbox"])
    assert drop.run(drop.job()).totals == {"fetched": 1}
    assert drop.files() == drop.files("archive") == {"d/a.csv": "x"}


def test_a_times_parameter_filters_in_the_spaces_zone_whatever_its_pattern(drop_on, make_ftp, api):
    done(api.patch(api.root, {"time_zone": "Asia/Shanghai"}))
    drop = drop_on(make_ftp(mlsd=False))
    times = {
        "old/early.csv": "2026-02-28 23:59:59",
        "first.csv": "2026-03-01 00:00:00",
        "last.csv": "2026-03-02 00:30:20",
        "late.csv": "2026-03-02 00:30:21",
        "other.txt": "2026-03-01 12:00:00",
    }
    for name, text in times.items():
        drop.put(name, mtime=datetime.fromisoformat(f"{text}+08:00"))
    job = drop.job(
        params={"month": "[yyyy年MM月]"},
        name_filter=r"x{1,2},.*\.csv",
        modified_from="#{month}",
        modified_to="2026-03-02 00:30:20",
    )
    ran = drop.run(job, plan_time="2026-03-05T01:30")
    assert ran.totals == {"fetched": 2, "filtered": 3}, ran
    assert sorted(drop.server.downloads) == ["first.csv", "last.csv"]
    assert "from 2026-03-01 00:00:00 to 2026-03-02 00:30:20" in ran.log
    assert "name" in ran.lines["other.txt"]["reason"]
    assert [one.path for one in tree.folders_of(drop.actor)] == ["inbox"]
    assert "end lies before the start" in drop.run(job, plan_time="2026-04-05T01:30").error


def test_a_file_can_be_left_until_it_has_settled(drop):
    drop.put("settled.csv")
    drop.put("fresh.csv", mtime=time.time())
    ran = drop.run(drop.job(settle_seconds=3600))
    assert (ran.state, ran.totals) == ("succeeded", {"fetched": 1, "postponed": 1})
    assert drop.server.downloads == ["settled.csv"]


@slow
def test_a_trial_lists_and_stores_nothing(drop, live, try_node, actor):
    drop.put("d/a.csv")
    drop.job()
    watched = try_node("sync", "sync")
    assert watched["run"]["state"] == "succeeded", watched
    page = drop.api.get(f"runs/{watched['run']['id']}/files/").json()
    assert [(one["path"], one["outcome"]) for one in page["results"]] == [
        ("/d/a.csv", "would_fetch")
    ]
    assert drop.server.downloads == []
    assert [one.path for one in tree.folders_of(actor)] == ["inbox"]
    assert not FetchedFile.objects.filter(target__space=actor.space).exists()


def test_outcomes_are_paged_searched_bounded_and_go_with_their_run(drop, monkeypatch):
    monkeypatch.setattr("filesync.outcomes.MAX_LISTED_SKIPPED", 2)
    for name in ("b.csv", "A.csv", "1.txt", "2.txt", "3.txt"):
        drop.put(name)
    ran = drop.run(drop.job(name_filter=r".*\.csv"))

    def read(**query):
        page = done(drop.api.get(f"runs/{ran.id}/files/", query)).json()
        return [one["path"] for one in page["results"]], page["count"], page["unlisted"]

    assert ran.totals == {"fetched": 2, "filtered": 3}
    assert read(page_size=1, page=2) == (["/b.csv"], 4, 1)
    assert read(outcome="fetched", search="a.", node=ran.node["key"]) == (["/A.csv"], 1, 0)
    assert drop.api.get(f"runs/{ran.id}/files/", {"outcome": "lost"}).status_code == 400
    batches = list(OutcomeBatch.objects.filter(node__run=ran.id).values_list("pk", flat=True))
    forget_runs(Run.objects.filter(pk=ran.id))
    assert not OutcomeBatch.objects.filter(pk__in=batches).exists()
    assert File.objects.filter(folder__space=drop.actor.space).count() == 2


def test_bad_settings_are_refused_on_save_at_their_key(drop):
    drop.apply(sources=[{"name": "shop", "url": "postgresql://reader@127.0.0.1:1/shop"}])
    bad = [
        ("source", {"source": "shop"}),
        ("source", {"source": "nothing"}),
        ("folder", {"folder": "nowhere"}),
        ("path", {"path": "/out/../etc"}),
        ("path", {"path": "ftp://example.com/out"}),
        ("concurrency", {"concurrency": 6}),
        ("name_filter", {"name_filter": "a,(b"}),
        ("modified_from", {"modified_from": "2026-13-01 00:00:00"}),
        ("modified_from", {"modified_from": "#{unknown}"}),
        ("modified_to", {"modified_to": "#{word}", "params": {"word": "soon"}}),
        ("modified_to", {"modified_from": "2026-03-02", "modified_to": "2026-03-01"}),
    ]
    for key, config in bad:
        with pytest.raises(AssertionError, match=f'"place":"jobs.0.nodes.0.{key}"'):
            drop.job(**config)


def test_the_folder_needs_write_permission_and_guards_the_outcomes(drop, member, api_as):
    drop.put("a.csv")
    ran = drop.run(drop.job())
    developer = member("developer")
    grants.switch(drop.api)
    grants.give(drop.api, developer, "source", "drop")
    grants.give(drop.api, developer, "job", "sync")
    theirs = api_as(developer)
    assert theirs.get(f"runs/{ran.id}/files/").status_code == 403

    grants.give(drop.api, developer, "folder", "inbox", right="read")
    assert theirs.get(f"runs/{ran.id}/files/").status_code == 200
    node = "{name: n, type: file_sync, source: drop, path: /, folder: inbox}"
    reply = theirs.post(
        "apply/", {"document": f"headrace: 1\njobs: [{{name: b, nodes: [{node}]}}]"}
    )
    assert reply.status_code == 403
    assert "inbox" in reply.content.decode()
