from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from django.db import connections
from psycopg import sql


def fill(session, target, *ids):
    statement = sql.SQL("insert into {} (id) select unnest(%s::bigint[])").format(target)
    session.connection.execute(statement, [list(ids)])


def overwrite(session, table, *ids):
    session.lock_for_writing([table])
    fill(session, session.shadow(table), *ids)
    session.swap(table)


@contextmanager
def meanwhile(work):
    """Run `work` in another thread, and give its future."""

    def run():
        try:
            return work()
        finally:
            connections.close_all()

    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(run)


def waiting(warehouse_sql, actor):
    """How many of the actor's sessions wait for a lock."""
    [(count,)] = warehouse_sql(
        "select count(*) from pg_stat_activity where wait_event_type = 'Lock' and usename like %s",
        [f"%{actor.space.key}%"],
    )
    return count


def problems(reply, status=400):
    assert reply.status_code == status, reply.content.decode()
    return {problem["place"]: problem["message"] for problem in reply.json()["problems"]}
