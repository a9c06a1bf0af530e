"""A source table whose reader stops part-way, for as long as a test likes."""

from tests.support import wait_until

ROWS = 120_000
_PAUSED_AT = 100_000


class PausingSource:
    """Its view `events` blocks near its end until `release` is called."""

    def __init__(self, source):
        self.source = source
        source.execute(
            f"""
            create view events as
            select n as id, repeat('x', 200) as note from generate_series(1, {ROWS}) as n
            where case when n = {_PAUSED_AT} then pg_advisory_xact_lock_shared(1)::text = ''
                       else true end
            """
        )
        self._holder = source.connect()
        self._holder.execute("select pg_advisory_lock(1)")

    def document(self, name):
        """YAML for a job that appends the view to a table, both with this name."""
        return f"""
            headrace: 1
            sources:
              - {{name: {name}, url: "{self.source.url_with_password}"}}
            tables:
              - {{name: stg.{name}, columns: {{id: integer, note: text}}}}
            jobs:
              - name: {name}
                nodes:
                  - {{name: pull, type: table_import, source: {name}, table: events,
                      target: stg.{name}, mode: append}}
        """

    def wait_for_a_reader(self):
        wait_until(lambda: self._sessions("wait_event = 'advisory'"))

    def wait_until_unread(self):
        wait_until(lambda: not self._sessions("state <> 'idle'"))

    def release(self):
        self._holder.close()

    def _sessions(self, condition):
        return self.source.execute(
            "select pid from pg_stat_activity where datname = current_database()"
            f" and pid <> pg_backend_pid() and {condition}"
        )
