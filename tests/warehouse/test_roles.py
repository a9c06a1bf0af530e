import secrets
from uuid import uuid4

import psycopg
import pytest
from django.db import connections, transaction
from psycopg import sql

from headrace.core.errors import Forbidden, HeadraceError
from headrace.local.postgres import METADATA, WAREHOUSE
from headrace.spaces import members
from headrace.spaces.models import Role
from headrace.warehouse import contents, roles
from headrace.warehouse.errors import WarehouseUnavailable
from headrace.warehouse.gates import close_gate, open_gate
from headrace.warehouse.install import install
from headrace.warehouse.owner import ALIAS
from headrace.warehouse.sessions import reading
from headrace.warehouse.tables import find_table
from tests.support.spaces import new_owner, new_user, run_on_postgres
from tests.warehouse.support import fill, overwrite

WRITES = [
    "insert into {} (id) values (9)",
    "update {} set note = null",
    "delete from {}",
    "truncate {}",
]


def assert_denied(session, attempt):
    with pytest.raises(psycopg.errors.InsufficientPrivilege), session.connection.transaction():
        attempt()


def assert_statements_denied(session, statements, table):
    for statement in statements:
        query = sql.SQL(statement).format(table.identifier)
        assert_denied(session, lambda query=query: session.connection.execute(query))


def membership(actor, member):
    return actor.space.memberships.get(user=member.user)


def test_work_is_done_as_the_members_own_role_in_the_spaces_zone(actor, member, session_of):
    logins = set()
    for one in (actor, member("developer")):
        with session_of(one) as session:
            [(login, zone)] = session.connection.execute(
                "select session_user, current_setting('TimeZone')"
            )
        logins.add(login)
        assert zone == "Asia/Shanghai"
    assert len(logins) == 2


def test_another_spaces_tables_are_refused(outsider, orders, session_of):
    with session_of(outsider) as session:
        assert_statements_denied(session, ["select * from {}", *WRITES], orders)
        assert_denied(session, lambda: session.lock_for_writing([orders]))
        assert_denied(session, lambda: session.shadow(orders))
        assert_denied(session, lambda: session.scratch(orders, 1))
        assert_denied(session, lambda: session.analyze(orders))
    with pytest.raises(HeadraceError, match="permission denied"):
        contents.count(outsider, orders)


@pytest.mark.parametrize(
    ("role", "read_only"), [("viewer", False), ("operator", False), ("developer", True)]
)
def test_viewers_operators_and_trials_read_but_cannot_write(
    member, orders, session_of, role, read_only
):
    reader = member(role)
    assert contents.count(reader, orders) == 3
    with session_of(reader, read_only=read_only) as session:
        assert_statements_denied(session, WRITES, orders)
        assert_denied(session, lambda: session.shadow(orders))
        assert_denied(session, lambda: session.swap(orders))


def test_a_developer_writes_rows_but_reaches_neither_structure_nor_system(
    member, orders, session_of
):
    with session_of(member("developer")) as session:
        for statement in WRITES:
            session.connection.execute(sql.SQL(statement).format(orders.identifier))
        statements = [
            "drop table {}",
            "alter table {} add more text",
            f"create table {orders.schema}.mine (id int)",
            "create table public.mine (id int)",
            "create schema mine",
            "select * from headrace.gate",
            "delete from headrace.journal",
            "select headrace.turn_gate(gen_random_uuid(), 1, null)",
            "select headrace.scratch('pg_catalog', 'pg_class')",
            "select * from pg_authid",
            "select pg_sleep(0)",
            "select g.pg_sleep from (select 0::float8) as s (g), unnest(array[g]) as g",
            "select set_config('role', 'none', true)",
            "select pg_advisory_xact_lock(1)",
            "select query_to_xml('select 1', true, true, '')",
            "select lo_create(0)",
            "set role headrace",
        ]
        assert_statements_denied(session, statements, orders)


def test_a_members_role_cannot_connect_to_the_metadata(actor, stores):
    login = roles.login_of(actor, writes=True)
    credentials = {"user": login, "password": roles.password_of(login)}
    psycopg.connect(stores.url_of(WAREHOUSE), **credentials).close()
    with pytest.raises(psycopg.OperationalError, match="permission denied for database"):
        psycopg.connect(stores.url_of(METADATA), **credentials)


@pytest.mark.parametrize("change", ["password 'another'", "set TimeZone = 'UTC'", "nologin"])
def test_a_role_that_was_changed_still_works(actor, warehouse_sql, change):
    warehouse_sql(f"alter role {roles.login_of(actor, writes=False)} {change}")
    with reading(actor) as connection:
        assert connection.execute("show TimeZone").fetchone() == ("Asia/Shanghai",)


def test_a_removed_member_loses_their_session_and_their_login(
    actor, api, member, orders, session_of, ids
):
    developer = member("developer")

    def work():
        with session_of(developer) as session:
            overwrite(session, orders, 7)
            assert api.delete(f"members/{membership(actor, developer).pk}/").status_code == 204
            session.commit({})

    with pytest.raises(WarehouseUnavailable):
        work()
    with pytest.raises(Forbidden, match="no longer a member"):
        contents.count(developer, orders)
    assert ids() == [1, 2, 3]


def test_a_demoted_member_only_reads_until_promoted_again(
    actor, api, member, orders, session_of, ids
):
    developer = member("developer")
    path = f"members/{membership(actor, developer).pk}/"

    def append():
        with session_of(developer) as session:
            fill(session, orders.identifier, 7)
            session.commit({})

    api.patch(path, {"role": "viewer"})
    with pytest.raises(Forbidden):
        append()
    assert contents.count(developer, orders) == 3
    api.patch(path, {"role": "developer"})
    append()
    assert 7 in ids()


def test_a_removal_that_was_rolled_back_leaves_the_member_able_to_work(actor, member, orders):
    viewer = member("viewer")
    with transaction.atomic():
        members.remove_member(actor, membership(actor, viewer), members.HandOver())
        transaction.set_rollback(True)
    assert contents.count(viewer, orders) == 3


def test_errors_name_layers_and_leave_values_alone(actor, orders, session_of):
    missing = pytest.raises(HeadraceError, match=r'"stg\.absent" does not exist')
    with missing, session_of(actor) as session:
        session.connection.execute(f"select from {orders.schema}.absent")
    with pytest.raises(HeadraceError, match=f'"{orders.schema}"'), session_of(actor) as session:
        session.connection.execute(f"select '{orders.schema}'::int")


@pytest.fixture
def modest_warehouse(stores):
    """Another warehouse on the same server, whose owner may create roles and nothing more."""
    name, password = f"modest_{secrets.token_hex(4)}", secrets.token_hex()
    server = stores.url_of("postgres")
    run_on_postgres(server, f"create role {name} login createrole password '{password}'")
    run_on_postgres(server, f"grant {roles.all_members()} to {name} with admin option")
    run_on_postgres(server, f"create database {name} owner {name}")
    connection = connections[ALIAS]
    original = dict(connection.settings_dict)
    connection.close()
    connection.settings_dict.update(NAME=name, USER=name, PASSWORD=password)
    yield name
    connection.close()
    connection.settings_dict.update(original)
    run_on_postgres(server, f"drop database {name} with (force)")


def test_the_platform_role_need_not_be_a_superuser(modest_warehouse, stores, api_as, session_of):
    install([])
    owner = new_owner()
    developer = members.grant(owner.space, new_user("developer"), Role.DEVELOPER)
    api = api_as(owner)
    columns = [{"name": "id", "type": "bigint"}]
    api.post("tables/", {"name": "stg.orders", "columns": columns, "primary_key": ["id"]})
    table = find_table(owner, "stg.orders")
    key = uuid4()

    def given_up():
        with session_of(developer, token=open_gate(key, 1).token) as session:
            overwrite(session, table, 1)
            close_gate(key, 1)
            session.commit({})

    with pytest.raises(WarehouseUnavailable):
        given_up()
    with session_of(developer, token=open_gate(key, 2).token) as session:
        assert session.connection.info.dbname == modest_warehouse
        overwrite(session, table, 2, 3)
        session.commit({})
    with session_of(developer, read_only=True) as session:
        fill(session, sql.Identifier(session.scratch(table, None), "orders"), 4)
        assert_statements_denied(session, ["delete from {}"], table)
    assert api.patch(f"tables/{table.pk}/", {"name": "ods.orders"}).status_code == 200
    assert api.get(f"tables/{table.pk}/count/").json() == {"rows": 2}

    run_on_postgres(stores.url_of(modest_warehouse), "select headrace.restrict_functions()")
    with session_of(developer) as session:
        assert_statements_denied(session, ["select pg_sleep(0)"], table)
    assert api.delete(f"members/{membership(owner, developer).pk}/").status_code == 204
    with pytest.raises(Forbidden):
        contents.count(developer, table)
