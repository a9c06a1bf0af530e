import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from headrace.core.errors import Refused
from jobs.engine import rules
from jobs.graphs import Graph, Node, copy_name, placed
from jobs.states import ACTIVE, PASSED, State


def graph_of(**after):
    return Graph(tuple(Node(name, name, "sql", after=tuple(keys)) for name, keys in after.items()))


@st.composite
def graphs(draw):
    nodes = []
    for number in range(draw(st.integers(1, 14))):
        after = draw(st.sets(st.sampled_from([n.key for n in nodes]), max_size=3)) if nodes else ()
        skip = draw(st.integers(0, 5)) == 0
        nodes.append(Node(f"n{number}", f"n{number}", "sql", after=tuple(sorted(after)), skip=skip))
    return Graph(tuple(draw(st.permutations(nodes))), {"z": "1", "a": "2"})


@pytest.mark.parametrize(
    ("name", "taken", "copy"),
    [
        ("a", {"a"}, "a_1"),
        ("a", {"a", "a_1"}, "a_2"),
        ("a_1", {"a", "a_1", "a_2"}, "a_11"),
        ("a_1", {"a_1", "a_11"}, "a_12"),
        ("load_orders", {"load_orders"}, "load_orders_1"),
    ],
)
def test_a_copy_gets_the_next_free_name(name, taken, copy):
    assert copy_name(name, taken) == copy


@pytest.mark.parametrize(
    ("graph", "path"),
    [(graph_of(a="a"), "a → a"), (graph_of(a="c", b="a", c="b", d=""), "a → b → c → a")],
)
def test_a_cycle_is_refused_with_its_path(graph, path):
    with pytest.raises(Refused, match=path):
        graph.check_shape()


@given(graphs())
def test_a_stored_graph_reads_back_whole(graph):
    read = Graph.from_json(json.loads(json.dumps(graph.to_json(), sort_keys=True)))
    assert (read, list(read.params), read.digest) == (graph, ["z", "a"], graph.digest)


@given(graphs())
def test_placed_nodes_follow_their_upstream_and_never_overlap(graph):
    result = placed(graph, set(graph.by_key))
    for node in result.nodes:
        assert all(result.by_key[key].x < node.x for key in node.after)
        near = [n for n in result.nodes if abs(n.x - node.x) < 216 and abs(n.y - node.y) < 60]
        assert near == [node]


@given(graphs(), st.randoms(use_true_random=False))
def test_in_any_order_of_finishing_a_node_runs_once_and_only_after_its_upstream(graph, random):
    states = dict.fromkeys(graph.by_key, State.WAITING)
    executed = []
    while True:
        states |= rules.released(graph, states)
        active = [key for key, state in states.items() if state in ACTIVE]
        assert len(active) <= rules.MAX_PARALLEL_NODES
        if not active:
            break
        assert rules.outcome(states, stopped_as=None) is None
        key = random.choice(active)
        assert all(states[upstream] in PASSED for upstream in graph.by_key[key].after)
        executed.append(key)
        states[key] = State.FAILED if random.random() < 0.15 else State.SUCCEEDED

    for node in graph.nodes:
        reached = all(states[upstream] in PASSED for upstream in node.after)
        assert executed.count(node.key) == (reached and not node.skip)
        assert (states[node.key] == State.UPSTREAM_FAILED) == (not reached)
    failed = State.FAILED in states.values()
    assert rules.outcome(states, None) == (State.FAILED if failed else State.SUCCEEDED)
