"""Expansion on random graphs, against its meaning: whole flows wait for whole flows."""

import random
from itertools import pairwise, product

import pytest

from workflows.dependencies import reading
from workflows.dependencies.network import End, Link, Network

JOBS, FLOWS = range(1, 9), range(1, 4)


def random_network(rng):
    flow_of = {job: rng.choice(FLOWS) for job in JOBS if rng.random() < 0.7}
    ends = [End("job", job) for job in JOBS] * 2 + [End("flow", flow) for flow in FLOWS]
    pairs = sorted({tuple(rng.sample(ends, 2)) for _ in range(rng.randrange(9))})
    return Network(
        flow_of, [Link(one, other, "same_period") for one, other in pairs if one != other]
    )


def closure(pairs):
    reached = set(pairs)
    for middle, first, last in product(JOBS, repeat=3):
        if (first, middle) in reached and (middle, last) in reached:
            reached.add((first, last))
    return reached


def test_heads_on_tails_orders_jobs_as_all_on_all_would():
    rng, cyclic = random.Random(8), 0
    for _ in range(400):
        network = random_network(rng)
        expanded = {(job, up) for job in JOBS for up, _ in network.upstreams(job)}
        meant = closure(
            pair
            for link in network.links
            for pair in product(network.jobs_in(link.owner), network.jobs_in(link.upstream))
        )
        cycle = network.cycle()
        assert bool(cycle) == any(job == up for job, up in meant)
        assert set(pairwise(cycle)) <= expanded
        assert cycle or closure(expanded) == meant
        cyclic += bool(cycle)
    assert 50 < cyclic < 350


def test_an_edge_to_the_previous_period_leaves_both_jobs_heads_and_tails():
    flow = End("flow", 1)
    network = Network({1: 1, 2: 1}, [Link(End("job", 2), End("job", 1), "previous_period")])
    assert network.heads(flow) == network.tails(flow) == [1, 2]


def test_a_cycle_is_found_in_a_chain_of_any_length():
    ends = [End("job", job) for job in range(5000)]
    links = [Link(one, other, "same_period") for one, other in pairwise([*ends, ends[0]])]
    assert Network({}, links).cycle([7])[:2] == [7, 8]


@pytest.mark.slow
def test_after_any_changes_the_engine_reads_what_is_submitted(chain):
    rng = random.Random(1)
    chain.make("x y z", F="a>b c", G="d>e f").submit("F G x y")
    jobs = list("abcdefxyz")
    for step in range(70):
        job, flow = rng.choice(jobs), rng.choice("FG")
        one, other = rng.choices([*jobs, *"FGFG"], k=2)
        if step % 25 == 24:
            assert chain.api.delete(chain.path(job)).status_code == 204
            jobs.remove(job)
        elif step % 5 == 4:
            chain.try_move(job, flow, rng.choice(["add-jobs", "remove-jobs"]))
        else:
            added = chain.try_depend(one, other)
            if chain.try_to("submit", one).status_code == 400 and added.status_code == 201:
                chain.api.delete(f"dependencies/{added.json()[0]['id']}/")
        network = reading.submitted_network(chain.space)
        names = dict(chain.space.jobs.values_list("pk", "name"))
        assert not network.cycle()
        assert chain.pairs == {
            f"{names[up]}>{names[pk]}" for pk in names for up, _ in network.upstreams(pk)
        }
    assert len(chain.pairs) > 5
