"""Whatever happens during a sync, there is no partial file and no extra copy."""

import threading
import time

import pytest

from filesync import fetching
from headrace.core.messages import Message
from headrace.core.network import Denied
from headrace.files.folders import disk, tree
from headrace.files.folders.stores import StoreFailure
from headrace.sources.models import Source
from headrace.transfer.remotes import Link
from jobs.engine import execution
from jobs.engine.transitions import Ending
from jobs.models import State
from tests.support import wait_until
from tests.support.grants import done

pytestmark = pytest.mark.slow

LARGE = "0123456789" * 30_000


@pytest.fixture
def file_by_file(monkeypatch):
    monkeypatch.setattr(fetching, "_BATCH_FILES", 1)


def test_a_cut_fails_the_run_keeps_the_others_and_only_it_is_fetched_again(blob_count, drop):
    job = drop.job(on_change="overwrite")
    drop.put("b.csv", "good")
    drop.run(job)
    for name in ("a.csv", "b.csv", "c.csv"):
        drop.put(name, LARGE)
    drop.server.cut["b.csv"] = 200_000

    ran = drop.run(job)
    assert (ran.state, ran.totals) == ("failed", {"fetched": 2, "failed": 1})
    assert "b.csv was cut" in ran.error
    assert list(ran.lines) == ["b.csv", "a.csv", "c.csv"]
    assert drop.files() == {"a.csv": LARGE, "b.csv": "good", "c.csv": LARGE}
    assert blob_count() == 3

    drop.server.cut.clear()
    drop.server.downloads.clear()
    assert drop.run(job).totals == {"overwritten": 1, "unchanged": 2}
    assert drop.server.downloads == ["b.csv"]


@pytest.mark.parametrize("final", ["half and more", "HALF"], ids=["grows", "same size"])
def test_a_file_that_changes_on_the_way_is_stored_once_by_the_next_run(final, blob_count, drop):
    job = drop.job()
    drop.put("A.csv", "half")
    drop.server.before_download = lambda name: drop.put(name, final)
    ran = drop.run(job)
    assert ran.state == "failed"
    assert "changed while it was being fetched" in ran.lines["A.csv"]["reason"]
    assert blob_count() == 0

    drop.server.before_download = lambda name: None
    drop.run(job)
    assert drop.files() == {"A.csv": final}


def test_an_upload_that_is_renamed_after_it_was_read_is_not_stored(drop):
    partial = drop.put("a.part")
    drop.put("b.csv")
    drop.server.before_download = lambda name: name == "b.csv" and partial.unlink()
    assert "moved or deleted" in drop.run(drop.job()).error
    assert drop.files() == {"b.csv": "x"}


def test_a_fresh_file_is_read_only_once_its_second_is_over(drop):
    attempt = drop.claim(drop.job())
    written, read = time.time(), []
    drop.put("A.csv", mtime=written)
    drop.server.before_download = lambda name: read.append(time.time())
    assert drop.execute(attempt).state == "succeeded"
    assert int(read[0]) > int(written)


def test_odd_entries_are_reported_and_stay_out(drop, actor):
    drop.put("out/good.csv")
    drop.put("secret.csv")
    drop.put(f"out/{'d' * 200}/{'e' * 200}/deep.csv")
    (drop.server.root / "out/loop").symlink_to(drop.server.root / "out")
    drop.server.extra_lines.append(b"type=file;size=1;modify=20260301000000; ../secret.csv")
    ran = drop.run(drop.job(path="out"))
    assert ran.state == "failed"
    assert "at most 255 characters" in ran.lines["deep.csv"]["reason"]
    assert drop.server.downloads == ["out/good.csv"]
    assert drop.files() == {"good.csv": "x"}
    assert {one.path for one in tree.folders_of(actor)} == {"inbox", f"inbox/{'d' * 200}"}


def test_a_catastrophic_expression_fails_the_run(drop, monkeypatch):
    monkeypatch.setattr("filesync.filters.MATCH_SECONDS", 0.02)
    drop.put("a" * 200 + "!")
    assert "takes too long" in drop.run(drop.job(name_filter="(a|aa)+")).error


def test_a_server_that_goes_away_is_not_tried_for_every_file(drop):
    for name in "abcde":
        drop.put(name)

    def close_down(name):
        drop.server.replies |= {"USER": "421 Closing down."}

    drop.server.before_download = close_down
    drop.server.cut["a"] = 0
    ran = drop.run(drop.job())
    assert ran.totals == {"failed": 5}
    assert "Closing down" in ran.lines["e"]["reason"]
    assert len(drop.server.sessions) <= 3


def test_a_file_that_the_store_has_no_room_for_does_not_hold_up_the_others(drop, monkeypatch):
    for name, text in {"a": "x", "b": "too much", "c": "x"}.items():
        drop.put(name, text)
    write = disk._DiskWriter._write

    def write_little(self, data):
        if len(data) > 1:
            raise StoreFailure.because("No space left on device")
        write(self, data)

    monkeypatch.setattr(disk._DiskWriter, "_write", write_little)
    ran = drop.run(drop.job())
    assert ran.totals == {"fetched": 2, "failed": 1}
    assert "No space left" in ran.error
    assert drop.files() == {"a": "x", "c": "x"}


def test_a_store_that_is_out_of_order_is_not_tried_for_every_file(drop, monkeypatch):
    for name in "abc":
        drop.put(name)

    def fail(self):
        raise StoreFailure.because("Input/output error")

    monkeypatch.setattr(disk._DiskWriter, "_finish", fail)
    ran = drop.run(drop.job())
    assert ran.totals == {"failed": 3}
    assert "Input/output error" in ran.lines["c"]["reason"]
    assert drop.server.downloads == ["a"]


@pytest.mark.parametrize("step", ["download", "restat"])
def test_a_file_whose_connection_is_denied_fails_the_run(step, drop, monkeypatch):
    def deny(*_):
        raise Denied(Message.verbatim("The deny list forbids it."))

    drop.put("a.csv")
    monkeypatch.setattr(Link, step, deny)
    ran = drop.run(drop.job())
    assert (ran.state, ran.totals) == ("failed", {"failed": 1})
    assert "The deny list forbids it." in ran.error


def test_odd_entries_that_the_filter_leaves_out_fail_nothing(drop_on, make_ftp):
    drop = drop_on(make_ftp(mlsd=False))
    for name in ("a.csv", "back\\slash.txt", f"{'d' * 200}/{'e' * 200}/notes.txt"):
        drop.put(name)
    # In each of the three directories, and gone by the time it is looked up.
    drop.server.extra_lines.append(b"-rw-r--r-- 1 feed feed 1 Mar 01 2026 renamed.part")
    ran = drop.run(drop.job(name_filter=r".*\.csv"))
    assert (ran.state, ran.totals) == ("succeeded", {"fetched": 1, "filtered": 5})


def test_files_are_fetched_side_by_side_within_the_sources_cap(drop, actor):
    Source.objects.filter(space=actor.space).update(max_connections=3)
    for number in range(6):
        drop.put(str(number))
    together = threading.Barrier(3)
    drop.server.before_download = lambda name: together.wait(60)
    assert drop.run(drop.job(concurrency=5)).totals == {"fetched": 6}
    assert len(drop.server.sessions) == 3


def test_a_server_that_allows_one_login_still_gives_every_file(drop, monkeypatch):
    for name in "abc":
        drop.put(name)
    start = fetching.Fetcher.running

    def refusing_more(*arguments):
        drop.server.replies["USER"] = "421 Too many connections."
        return start(*arguments)

    monkeypatch.setattr(fetching.Fetcher, "running", refusing_more)
    ran = drop.run(drop.job(concurrency=3))
    assert (ran.state, ran.totals) == ("succeeded", {"fetched": 3})
    assert "Too many connections" in ran.log


def stalled(drop, in_background, job):
    """An attempt that has stored a.csv, and is in the middle of b.csv."""
    drop.put("a.csv")
    drop.put("b.csv", LARGE)
    release = drop.server.hold("b.csv")
    attempt = drop.claim(job)
    working = in_background(execution.execute, attempt)
    wait_until(lambda: "b.csv" in drop.server.downloads and drop.files())
    return attempt, working, release


def test_a_stop_ends_a_stalled_transfer(blob_count, drop, in_background, file_by_file):
    attempt, working, _ = stalled(drop, in_background, drop.job())
    done(drop.api.post(f"runs/{attempt.node.run_id}/stop/"))
    working.result(30)
    assert drop.bench.run(attempt.node.run_id)["state"] == "cancelled"
    assert drop.files() == {"a.csv": "x"}
    wait_until(lambda: blob_count() == 1)


def test_a_stop_does_not_wait_for_a_store_that_hangs(drop, in_background, monkeypatch):
    reached, answer, finish = threading.Event(), threading.Event(), disk._DiskWriter._finish

    def hang(self):
        reached.set()
        answer.wait(60)
        return finish(self)

    monkeypatch.setattr(disk._DiskWriter, "_finish", hang)
    drop.put("a.csv")
    attempt = drop.claim(drop.job())
    working = in_background(drop.execute, attempt)
    try:
        assert reached.wait(60)
        done(drop.api.post(f"runs/{attempt.node.run_id}/stop/"))
        assert working.result(15).state == "cancelled"
    finally:
        answer.set()
    assert drop.files() == {}


def test_a_lost_attempt_stores_nothing_more(drop, in_background, file_by_file, monkeypatch):
    monkeypatch.setattr(execution, "_REPORT_SECONDS", 600)  # so it does not hear of its end
    attempt, working, release = stalled(drop, in_background, drop.job(count_output="stored"))
    execution.settle(attempt, Ending(State.LOST, error=Message.verbatim("Its lease ran out.")))
    release.set()
    working.result(30)
    assert drop.files() == {"a.csv": "x"}

    ran = drop.execute(drop.bench.claim())
    assert (ran.state, ran.totals) == ("succeeded", {"fetched": 2})
    assert "stored = 2" in ran.log
    assert drop.server.downloads == ["a.csv", "b.csv", "b.csv"]


def test_two_jobs_that_fetch_the_same_change_keep_one_copy(blob_count, drop, in_background):
    jobs = [drop.job(name) for name in ("one", "two")]
    drop.put("A.csv", "old")
    drop.run(jobs[0])
    drop.put("A.csv", "new")
    together = threading.Barrier(2)
    drop.server.before_download = lambda name: together.wait(60)
    running = [in_background(drop.execute, drop.claim(job)) for job in jobs]
    outcomes = sorted(one.result(60).lines["A.csv"]["outcome"] for one in running)
    assert outcomes == ["kept", "unchanged"]
    assert drop.files() == {"A.csv": "old", "A(1).csv": "new"}
    assert blob_count() == 2


def test_a_slow_run_does_not_put_an_older_version_over_a_newer(drop, in_background, monkeypatch):
    slow, quick = (drop.job(name, on_change="overwrite") for name in ("slow", "quick"))
    drop.put("A.csv", "old")
    fetched, go_on, batches = threading.Event(), threading.Event(), fetching.Fetcher.batches

    def late(self):
        found = list(batches(self))
        if not fetched.is_set():
            fetched.set()
            go_on.wait(60)
        return found

    monkeypatch.setattr(fetching.Fetcher, "batches", late)
    running = in_background(drop.execute, drop.claim(slow))
    assert fetched.wait(60)
    drop.put("A.csv", "new")
    drop.run(quick)
    go_on.set()
    assert running.result(60).totals == {"unchanged": 1}
    assert drop.files() == {"A.csv": "new"}
