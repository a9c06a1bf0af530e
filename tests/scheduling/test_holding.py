"""The waits that higher apps give to runs."""

from headrace.core.messages import Message
from jobs.engine import holding
from jobs.models import Kind, Wait

DAILY = "0 1 * * *"


def test_a_failure_ends_a_wait_for_the_end_but_not_one_for_success(chain):
    a, b, c = (chain.unsaved(chain.job(name, DAILY), "01 01:00", Kind.DEBUG) for name in "abc")
    chain.store(a, b, c, waits=[Wait.for_success(b, a), Wait.for_end(c, a)])
    assert chain.bench.run(b.pk)["waiting_for"] == f"It waits for run {a.pk} of a."
    assert chain.work(failing=["a 01 01:00"]) == ["a 01 01:00", "c 01 01:00"]
    assert chain.bench.run(b.pk)["waiting_for"].endswith("which it needs, did not succeed.")
    chain.act(b, "skip-upstream", 409)
    chain.act(a, "resume")
    assert chain.work() == ["a 01 01:00", "b 01 01:00"]


def test_a_run_goes_when_its_last_wait_does_and_its_longest_wait_counts_from_then(chain):
    up, job = chain.job("up", DAILY), chain.job("job", DAILY)
    run = chain.unsaved(job, "01 01:00")
    run.max_wait_minutes = 5
    held = Wait.until_released(run, "review", Message.verbatim("Under review."), stuck=True)
    chain.store(run, waits=[Wait.for_time(run, up.id, run.plan_time), held])
    assert chain.bench.run(run.pk)["waiting_for"] == "Under review. Other waits: 1."
    chain.plan("01 01:00")
    assert chain.work() == ["up 01 01:00"]

    chain.bench.queue.slots = 0
    chain.bench.queue.save()
    holding.release(run.waits.filter(kind="review"))
    run.refresh_from_db()
    assert (run.state, (run.deadline - run.released_at).seconds) == ("queued", 300)


def test_runs_made_together_wait_for_each_other_and_not_for_the_runs_they_replace(chain):
    up = chain.job("up", DAILY)
    down = chain.job("down", DAILY, up)
    chain.plan("01 01:00")
    chain.work()
    chain.store(chain.unsaved(down, "01 01:00"), chain.unsaved(up, "01 01:00"))
    assert chain.work(failing=["up 01 01:00"]) == ["up 01 01:00"]
