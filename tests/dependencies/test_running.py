"""The manual's worked examples, with scheduled runs on a queue where the test plays the worker."""

import pytest

from jobs.engine import admission
from scheduling.planning import plan_due_runs
from tests.dependencies.chain import refusal
from tests.scheduling.planner import at

INSIDE = {"a1>b1", "c1>d1", "a2>b2", "c2>d2"}
CASES = {
    "job on flow": ("test", "One", {"b1>test", "d1>test"}),
    "job on job in flow": ("test", "a1", {"a1>test"}),
    "flow on flow": ("Two", "One", {"b1>a2", "d1>a2", "b1>c2", "d1>c2"}),
    "flow on job in flow": ("Two", "a1", {"a1>a2", "a1>c2"}),
    "job in flow on flow": ("b2", "One", {"b1>b2", "d1>b2"}),
    "job in flow on job in flow": ("c2", "a1", {"a1>c2"}),
}


@pytest.mark.slow
@pytest.mark.parametrize(("owner", "upstream", "pairs"), CASES.values(), ids=CASES)
def test_a_run_waits_exactly_until_its_upstreams_have_succeeded(chain, owner, upstream, pairs):
    bench, names = chain.bench, "a1 b1 c1 d1 a2 b2 c2 d2 test"
    chain.make("test", One="a1>b1 c1>d1", Two="a2>b2 c2>d2").depend(owner, upstream)
    assert chain.submit("One Two").do("online", names).pairs == INSIDE | pairs
    plan_due_runs(at("01 01:00"))
    order, running = [], {}
    # The downstream flow goes as far as it can before each step of the upstream one.
    for _ in names.split():
        admission.admit(bench.queue.pk)
        while attempt := bench.claim():
            running[attempt.node.run.job.name] = attempt
        held = {job for up, job in (one.split(">") for one in INSIDE | pairs) if up not in order}
        waiting = chain.space.runs.filter(state="waiting").values_list("job__name", flat=True)
        assert set(waiting) == held
        assert set(running) == set(names.split()) - held - set(order)
        order.append(min(running, key=lambda name: (name.endswith("1"), name)))
        bench.succeed(running.pop(order[-1]))
    assert set(chain.space.runs.values_list("state", flat=True)) == {"succeeded"}


def test_none_of_the_four_jobs_of_a_flow_that_is_depended_on_goes_offline(chain):
    four = "task_a task_b task_c task_d"
    chain.make("test", Flow="task_a>task_b task_c>task_d").depend("test", "Flow")
    chain.submit("Flow").do("online", f"{four} test")
    for name in four.split():
        status, detail = refusal(chain.try_to("offline", name))
        assert status == 409
        assert "test" in detail
    chain.do("offline", "test task_b task_a task_d task_c")


def test_the_form_is_told_which_runs_a_rule_means(chain, api):
    chain.make("daily", F="hourly")
    hourly = {"cron": ["0 * * * ?"], "valid_from": "2090-02-01"}
    api.put(f"{chain.path('hourly')}schedule/", hourly)
    for rule, expected in {
        "same_period": (24, "03-01T00", "03-01T23"),
        "previous_period": (24, "02-28T00", "02-28T23"),
        "latest": (1, "03-01T01", "03-01T01"),
    }.items():
        [pair] = chain.read("daily", "meaning/", upstream_flow=chain.id("F"), rule=rule)["pairs"]
        assert (pair["count"], pair["first"][5:13], pair["last"][5:13]) == expected
        assert (pair["job"], pair["upstream"]) == ("daily", "hourly")
    api.delete(f"{chain.path('hourly')}schedule/")
    [pair] = chain.read("daily", "meaning/", upstream_job=chain.id("hourly"))["pairs"]
    assert pair["count"] == 0
    assert "hourly has no schedule" in pair["summary"]
