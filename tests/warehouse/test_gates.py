import threading
from uuid import uuid4

import pytest

from headrace.core.cancellation import Cancellation, Cancelled
from headrace.core.errors import HeadraceError
from headrace.warehouse.errors import WarehouseUnavailable
from headrace.warehouse.gates import GateClosed, close_gate, forget_gates, open_gate
from headrace.warehouse.install import install
from tests.support import wait_until
from tests.warehouse.support import fill, meanwhile

RECEIPT = {"rows": 1, "outputs": [{"title": "订单"}]}
STEPS = [
    lambda session, table: session.lock_for_writing([table]),
    lambda session, table: fill(session, session.shadow(table), 7),
    lambda session, table: session.swap(table),
    lambda session, table: session.connection.execute("select 1"),
]
GIVING_UP = {"closed": lambda key: close_gate(key, 1), "reopened": lambda key: open_gate(key, 2)}


@pytest.fixture
def key(stores):
    return uuid4()


@pytest.fixture
def append(actor, orders, session_of):
    def run(token, row_id):
        with session_of(actor, token=token) as session:
            session.lock_for_writing([orders])
            fill(session, orders.identifier, row_id)
            session.commit(RECEIPT)

    return run


def test_the_receipt_commits_with_the_rows_and_admits_nobody_after(key, append, ids):
    first = open_gate(key, 1)
    assert first.receipt is None
    append(first.token, 7)
    with pytest.raises(GateClosed):
        append(first.token, 8)
    assert close_gate(key, 1) == RECEIPT
    second = open_gate(key, 2)
    assert second.receipt == RECEIPT
    with pytest.raises(GateClosed):
        append(second.token, 9)
    assert ids() == [1, 2, 3, 7]


@pytest.mark.parametrize("give_up", GIVING_UP.values(), ids=GIVING_UP)
def test_a_stale_token_cannot_enter(key, append, ids, give_up):
    token = open_gate(key, 1).token
    give_up(key)
    with pytest.raises(GateClosed):
        append(token, 7)
    assert ids() == [1, 2, 3]


@pytest.mark.parametrize("frozen_after", range(len(STEPS)))
@pytest.mark.parametrize("give_up", GIVING_UP.values(), ids=GIVING_UP)
def test_an_attempt_given_up_at_any_point_cannot_commit_or_block_the_next(
    actor, orders, key, session_of, append, ids, give_up, frozen_after
):
    def attempt():
        with session_of(actor, token=open_gate(key, 1).token) as session:
            for step in STEPS[:frozen_after]:
                step(session, orders)
            give_up(key)
            append(open_gate(key, 3).token, 50)
            for step in STEPS[frozen_after:]:
                step(session, orders)
            session.commit(RECEIPT)

    with pytest.raises(WarehouseUnavailable):
        attempt()
    assert ids() == [1, 2, 3, 50]


def test_an_attempt_given_up_between_its_receipt_and_its_commit_leaves_neither(
    actor, orders, key, session_of, ids
):
    token = open_gate(key, 1).token

    def attempt():
        with session_of(actor, token=token) as session:
            fill(session, orders.identifier, 7)
            session.connection.execute("select headrace.finish(%s, '{}')", [token])
            assert close_gate(key, 1) is None
            session.connection.commit()

    with pytest.raises(WarehouseUnavailable):
        attempt()
    assert ids() == [1, 2, 3]


def test_when_closing_races_a_commit_the_receipt_tells_which_won(actor, orders, session_of, ids):
    for row_id in range(10, 20):
        key, ready = uuid4(), threading.Barrier(2)

        def attempt(key=key, row_id=row_id, ready=ready):
            with session_of(actor, token=open_gate(key, 1).token) as session:
                fill(session, orders.identifier, row_id)
                ready.wait(60)
                session.commit(RECEIPT)

        with meanwhile(attempt):
            ready.wait(60)
            receipt = close_gate(key, 1)
        assert (receipt == RECEIPT) == (row_id in ids())


def test_a_closed_or_overtaken_generation_cannot_open(key):
    assert close_gate(key, 1) is None
    with pytest.raises(GateClosed):
        open_gate(key, 1)
    open_gate(key, 2**40)
    with pytest.raises(GateClosed):
        open_gate(key, 2)


def test_closing_an_old_generation_leaves_a_later_one_at_work(actor, orders, key, session_of, ids):
    with session_of(actor, token=open_gate(key, 2).token) as session:
        fill(session, orders.identifier, 7)
        assert close_gate(key, 1) is None
        forget_gates([key])
        install([actor.space])
        session.commit(RECEIPT)
    assert close_gate(key, 1) == RECEIPT
    assert 7 in ids()


def test_a_forgotten_gate_starts_afresh(key, append):
    append(open_gate(key, 1).token, 7)
    forget_gates([key])
    forget_gates([])
    assert open_gate(key, 1).receipt is None


def test_rows_cannot_commit_without_a_receipt(actor, orders, session_of, ids):
    def attempt():
        with session_of(actor) as session:
            fill(session, orders.identifier, 7)
            session.connection.commit()

    with pytest.raises(HeadraceError, match="before it has finished"):
        attempt()
    assert ids() == [1, 2, 3]


def test_a_stop_request_ends_the_running_query(actor, session_of, warehouse_sql):
    cancellation = Cancellation()
    endless = f"select count(*) from (select generate_series(1, 1e12)) as {actor.space.key}"

    def attempt():
        with session_of(actor, cancellation=cancellation) as session:
            session.connection.execute(endless)

    def running():
        return warehouse_sql("select pid from pg_stat_activity where query = %s", [endless])

    def stopped():
        cancellation.request()
        return future.done()

    with meanwhile(attempt) as future:
        try:
            wait_until(running)
        finally:
            wait_until(stopped)
    assert isinstance(future.exception(), Cancelled)
    wait_until(lambda: not running())
