from functools import partial

import pytest

from jobs import revisions
from tests.dependencies.chain import refusal
from tests.support.grants import done
from tests.workflows.support import at_once
from workflows.dependencies import declared


def test_a_changed_dependency_is_a_draft_until_its_job_is_submitted(chain, api):
    chain.make("x y").submit("x y")
    [row] = chain.depend("y", "x")
    assert (api.get(chain.path("y")).json()["submitted"], chain.pairs) == (False, set())
    assert chain.try_to("submit", "y").json()["number"] == 2
    assert (api.get(chain.path("y")).json()["submitted"], chain.pairs) == (True, {"x>y"})
    for rule, submitted in ("latest", False), ("same_period", True):
        changed = api.patch(f"dependencies/{row['id']}/", {"rule": rule}).json()
        assert changed["submitted"] is chain.read("y")["submitted"] is submitted
    done(api.delete(f"dependencies/{row['id']}/"))
    assert (chain.read("y")["submitted"], chain.pairs) == (False, {"x>y"})
    assert chain.submit("y").pairs == set()


def test_a_flow_s_dependencies_are_submitted_with_the_whole_flow(chain, api):
    chain.make("x", F="a").submit("x F").depend("F", "x")
    assert chain.submit("a").pairs == set()
    assert api.get(f"{chain.path('F')}canvas/").json()["changed"]
    assert chain.submit("F").pairs == {"x>a"}
    assert not api.get(f"{chain.path('F')}canvas/").json()["changed"]


@pytest.mark.parametrize(
    ("owner", "upstream", "action"),
    [("y", "x", "online"), ("y", "F", "submit"), ("G", "x", "submit")],
)
def test_the_upstream_to_submit_first_is_named(chain, api, owner, upstream, action):
    [row] = chain.make("x y", F="a", G="b").depend(owner, upstream)
    assert not row["upstream_submitted"]
    assert refusal(chain.try_to(action, owner)) == (
        400,
        f"Submit {chain.kind(upstream)} {upstream} first: {owner} depends on it.",
    )
    assert not chain.space.jobs.filter(revisions__isnull=False).exists()
    chain.submit(upstream).do(action, owner)


def test_the_manual_s_cycle_blocks_submission_and_shows_its_path(chain):
    chain.make(Two="a2 b2>c2", Three="a3 b3>c3").submit("Two Three")
    chain.depend("b2", "c3")
    chain.submit("b2").depend("b3", "c2")
    before = chain.pairs
    assert "b3 → c2 → b2 → c3 → b3" in chain.read("b3")["cycle"]
    assert refusal(chain.try_to("submit", "b3")) == (400, chain.read("b3")["cycle"])
    assert chain.try_to("submit", "Three").status_code == 400
    assert chain.pairs == before


def test_a_cycle_through_whole_flows_is_shown_job_by_job(chain):
    chain.make("x", F="a>b", G="c>d").submit("x F")
    chain.depend("G", "F")
    chain.depend("x", "G")
    chain.submit("G x").depend("F", "x")
    assert "a → x → d → c → b → a" in refusal(chain.try_to("submit", "F"))[1]


def test_two_people_cannot_make_a_cycle_between_them(chain, actor):
    chain.make("x y", F="a b").submit("x y")
    chain.depend("x", "y")
    chain.depend("y", "x")
    flow, a, b = chain.space.flows.get(), chain.id("a"), chain.id("b")
    jobs, comment = chain.space.jobs.filter(name__in="xy"), revisions.Submission()
    edges = declared.NewEdge(job=a, upstream=b), declared.NewEdge(job=b, upstream=a)
    for calls in (
        [partial(revisions.submit, actor, job, comment) for job in jobs],
        [partial(declared.connect, actor, flow, edge) for edge in edges],
    ):
        [refused] = filter(None, at_once(*calls))
        assert "cycle" in refused
    assert len(chain.pairs) == 1


def test_heads_and_tails_follow_submits_moves_and_deletions(chain, api):
    chain.make("up down", F="a>b").submit("up")
    chain.depend("F", "up")
    chain.depend("down", "F")
    assert chain.submit("F down").pairs == {"up>a", "a>b", "b>down"}
    chain.make("c")
    done(chain.try_move("c", "F"))
    done(chain.try_connect("F", "b", "c"))
    assert chain.submit("a").pairs == {"up>a", "a>b", "b>down"}
    assert chain.submit("c").pairs == {"up>a", "a>b", "b>c", "c>down"}
    done(chain.try_move("a", "F", "remove-jobs"))
    assert chain.pairs == {"a>b", "up>b", "b>c", "c>down"}
    done(api.delete(chain.path("c")))
    assert chain.pairs == {"a>b", "up>b", "b>down"}
    done(api.delete(f"{chain.path('F')}?keep_jobs=true"))
    assert chain.pairs == {"a>b"}
    assert chain.read("down")["dependencies"] == []


def test_a_move_that_would_make_a_cycle_is_refused(chain):
    chain.make("x y z w", F="a>b").submit("F x")
    chain.depend("y", "F")
    chain.depend("z", "y")
    chain.submit("y z")
    chain.depend("F", "x")
    chain.depend("w", "b")
    chain.depend("a", "w")
    for job, expected in [
        ("y", "y cannot be in flow F and depend on it as a whole."),
        ("x", "Flow F cannot both hold x and depend on it."),
        ("z", "z → y → z"),
        ("w", "w → b → a → w"),
    ]:
        assert expected in refusal(chain.try_move(job, "F"))[1]
    assert chain.pairs == {"a>b", "b>y", "y>z"}


def test_a_flow_that_an_online_job_depends_on_cannot_be_emptied(chain):
    chain.make("x", F="a b").submit("F").depend("x", "F")
    done(chain.do("online", "x").try_move("a", "F", "remove-jobs"))
    assert "depend on flow F" in refusal(chain.try_move("b", "F", "remove-jobs"))[1]
    assert chain.pairs == {"b>x"}


def test_one_entry_moves_a_job_into_the_flow_that_it_stops_depending_on(chain):
    chain.make("x", F="a").depend("x", "F")
    chain.apply(jobs=[{"name": "x", "flow": "F", "depends_on": ["a"]}])
    assert [row["on_canvas"] for row in chain.read("x")["dependencies"]] == [True]


def test_a_flow_that_an_online_job_depends_on_cannot_be_dissolved(chain, api):
    chain.make("x", F="a").submit("F").depend("x", "F")
    chain.do("online", "x")
    assert refusal(api.delete(f"{chain.path('F')}?keep_jobs=true")) == (
        409,
        "Online jobs depend on flow F (1 in all): x.",
    )


def test_too_many_pairs_of_heads_and_tails_are_refused(chain, monkeypatch):
    monkeypatch.setattr("workflows.dependencies.submission.MAX_PAIRS", 3)
    chain.make(F="a b", G="c d").submit("F").depend("G", "F")
    assert "4 pairs, and the limit is 3" in refusal(chain.try_to("submit", "G"))[1]
