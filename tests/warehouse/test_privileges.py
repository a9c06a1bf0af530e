"""What PostgreSQL itself lets a member's logins do. No allow-list stands in between here."""

import psycopg
import pytest
from psycopg import sql

from headrace.spaces.models import Grant
from headrace.warehouse import roles
from headrace.warehouse.install import install
from headrace.warehouse.tables import find_table
from tests.support import wait_until
from tests.support.grants import afresh, done, give, revoke, share, switch
from tests.warehouse.support import fill, meanwhile, overwrite

STATEMENTS = {"read": "select * from {}", "write": "delete from {}"}


@pytest.fixture
def rights(session_of):
    def try_out(member, table):
        allowed = set()
        with session_of(member) as session:
            for right, statement in STATEMENTS.items():
                try:
                    with session.connection.transaction():
                        session.connection.execute(sql.SQL(statement).format(table.identifier))
                except psycopg.errors.InsufficientPrivilege:
                    continue
                allowed.add(right)
        return allowed

    return try_out


@pytest.fixture
def developer(api, member, orders):
    developer = member("developer")
    switch(api)
    return developer


def test_the_switch_confines_members_but_not_administrators(api, member, orders, rights):
    developer, administrator = member("developer"), member("administrator")
    switch(api)
    assert rights(developer, orders) == rights(member("developer"), orders) == set()
    assert rights(administrator, orders) == {"read", "write"}
    switch(api, on=False)
    assert rights(developer, orders) == {"read", "write"}


def test_grants_and_revocations_reach_the_logins(api, developer, orders, rights):
    give(api, developer, "table", "stg.orders", right="write")
    assert rights(developer, orders) == {"read", "write"}
    give(api, developer, "table", "stg.orders", right="read")
    assert rights(developer, orders) == {"read"}
    revoke(api, developer, "stg.orders")
    assert rights(developer, orders) == set()


def test_a_grant_never_exceeds_the_role(api, actor, developer, orders, rights):
    give(api, developer, "table", "stg.orders", right="write")
    path = f"members/{actor.space.memberships.get(user=developer.user).pk}/"
    for role, expected in [("viewer", {"read"}), ("developer", {"read", "write"})]:
        done(api.patch(path, {"role": role}))
        assert rights(afresh(developer), orders) == expected


def test_a_layers_grant_follows_tables_in_and_out(api, actor, developer, orders, rights):
    give(api, developer, "table", "dws.*", right="write")
    done(api.post("tables/", {"name": "dws.new", "columns": [{"name": "id", "type": "bigint"}]}))
    assert rights(developer, find_table(actor, "dws.new")) == {"read", "write"}
    for name, expected in [("dws.orders", {"read", "write"}), ("ads.orders", set())]:
        done(api.patch(f"tables/{orders.pk}/", {"name": name}))
        assert rights(developer, find_table(actor, name)) == expected


def test_a_grant_follows_a_renamed_table_and_ends_with_a_dropped_one(
    api, actor, developer, orders, rights
):
    give(api, developer, "table", "stg.orders")
    done(api.patch(f"tables/{orders.pk}/", {"name": "ods.sales"}))
    assert rights(developer, find_table(actor, "ods.sales")) == {"read"}
    done(api.delete(f"tables/{orders.pk}/"))
    for name in ("stg.orders", "ods.sales"):
        done(api.post("tables/", {"name": name, "columns": [{"name": "id", "type": "bigint"}]}))
        assert rights(developer, find_table(actor, name)) == set()


def test_changes_made_during_an_overwrite_hold_after_its_swap(
    api, actor, member, developer, orders, rights, session_of, ids
):
    newcomer, leaver = member("viewer"), member("developer")
    for one in (developer, leaver):
        give(api, one, "table", "stg.orders", right="write")
    with session_of(actor) as session:
        session.lock_for_writing([orders])
        fill(session, session.shadow(orders), 7)
        revoke(api, developer, "stg.orders")
        give(api, newcomer, "table", "stg.orders")
        done(api.delete(f"members/{actor.space.memberships.get(user=leaver.user).pk}/"))
        session.swap(orders)
        session.commit({})
    assert (ids(), rights(developer, orders), rights(newcomer, orders)) == ([7], set(), {"read"})


def test_a_grant_waits_for_a_swap_and_lands_on_the_new_table(
    api, actor, developer, orders, rights, session_of, warehouse_sql
):
    blocked = "select from pg_locks where mode = 'AccessShareLock' and not granted"
    with session_of(actor) as session:
        overwrite(session, orders, 7)
        with meanwhile(lambda: give(api, developer, "table", "stg.orders")) as granting:
            wait_until(lambda: warehouse_sql(blocked))
            session.commit({})
            granting.result()
    assert rights(developer, orders) == {"read"}


def test_a_confined_member_keeps_their_grant_through_their_own_overwrite(
    api, developer, orders, rights, session_of, ids
):
    give(api, developer, "table", "stg.orders", right="write")
    with session_of(developer) as session:
        overwrite(session, orders, 7)
        session.commit({})
    assert (ids(), rights(developer, orders)) == ([7], {"read", "write"})


def test_a_member_who_returns_has_none_of_their_grants(api, actor, developer, orders, rights):
    give(api, developer, "table", "stg.orders")
    done(api.delete(f"members/{actor.space.memberships.get(user=developer.user).pk}/"))
    done(api.post("members/", {"username": developer.user.username, "role": "developer"}))
    assert rights(developer, orders) == set()


def test_starting_mends_privileges_that_a_crash_left_behind(
    api, actor, developer, orders, rights, warehouse_sql
):
    give(api, developer, "table", "stg.orders")
    Grant.objects.filter(user=developer.user).delete()
    login = roles.login_of(developer, writes=True)
    warehouse_sql(f"grant {roles.writers(actor.space)} to {login}")
    assert rights(developer, orders) == {"read", "write"}
    install([actor.space])
    assert rights(developer, orders) == set()


def test_a_shared_table_alone_can_be_read_until_it_is_withdrawn(
    api, actor, outsider, orders, rights, session_of
):
    done(api.post("tables/", {"name": "stg.kept", "columns": [{"name": "id", "type": "bigint"}]}))
    share(api, actor, outsider, "stg.orders")
    with session_of(actor) as session:
        overwrite(session, orders, 7)
        session.commit({})
    assert rights(outsider, orders) == {"read"}
    assert rights(outsider, find_table(actor, "stg.kept")) == set()
    done(api.delete(f"shares/{api.get('shares/').json()['results'][0]['id']}/"))
    assert rights(outsider, orders) == set()


def test_a_table_that_was_dropped_behind_our_back_holds_up_no_grant(
    api, developer, orders, rights, warehouse_sql
):
    done(api.post("tables/", {"name": "stg.gone", "columns": [{"name": "id", "type": "bigint"}]}))
    warehouse_sql("drop table {stg}.gone")
    give(api, developer, "table", "stg.*")
    assert rights(developer, orders) == {"read"}
