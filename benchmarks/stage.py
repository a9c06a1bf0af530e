"""A Headrace installation and source servers that live as long as one benchmark."""

import os
import platform
import signal
import tempfile
import time
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import yaml

from benchmarks import orders
from headrace.cli.client import Client
from headrace.local import postgres
from headrace.local.processes import LOOPBACK
from tests.support import mysql
from tests.support.instances import Installation, bare_environment

SPACE = "default"
SHOP = "shop"
ENGINES = {"postgresql": "PostgreSQL", "mysql": "MySQL"}
_POLL_SECONDS = 0.5


class Stage:
    def __init__(self, installation, cleanup):
        self.installation = installation
        self._cleanup = cleanup
        self.api = Client(
            installation.url, installation.home.secrets.read()["token"], SPACE, local=True
        )
        port = urlsplit(installation.home.running.read()["warehouse_url"]).port
        self.warehouse_url = postgres.url_of(installation.home, port, postgres.WAREHOUSE)
        self.urls = {"postgresql": postgres.url_of(installation.home, port, SHOP)}
        self.mysql_port = None
        postgres.create_database(self.warehouse_url, SHOP)

    def sql(self, statement, url=None):
        with psycopg.connect(url or self.warehouse_url, autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def fill(self, engine, table, rows):
        """Make a table of orders in that engine's database, which is also a source of its name."""
        if engine == "postgresql":
            for statement in orders.in_postgresql(table, rows):
                self.sql(statement, self.urls[engine])
        else:
            self.mysql_port = self.mysql_port or self._start_mysql()
            connection = mysql.connect(self.mysql_port, database=SHOP)
            mysql.run_on_mysql(connection, "; ".join(orders.in_mysql(table, rows)))
        self.apply(sources=[{"name": engine, "url": self.urls[engine]}])

    def apply(self, **sections):
        document = yaml.safe_dump({"headrace": 1, **sections}, sort_keys=False)
        self.api.post("apply/", document=document)

    def add_import(self, name, engine, table, target, **config):
        node = {"name": "pull", "type": "table_import", "source": engine, "table": table}
        self.apply(jobs=[{"name": name, "nodes": [node | {"target": target} | config]}])

    def run(self, job):
        """Run a job, and return the seconds from the request being stored to the run's end."""
        run = self.api.post(f"jobs/{self.api.job(job)['id']}/runs/")
        while not run["finished"]:
            time.sleep(_POLL_SECONDS)
            run = self.api.get(f"runs/{run['id']}/")
        if run["state"] != "succeeded":
            raise SystemExit(f"The job {job} did not succeed: {run}")
        asked, ended = (datetime.fromisoformat(run[key]) for key in ("created_at", "finished_at"))
        return (ended - asked).total_seconds()

    def empty(self, table):
        """Give each measurement the same start: no rows, and nothing left to write out."""
        self.sql(f"truncate {table}")
        self.sql("checkpoint")
        os.sync()

    def machine(self):
        [(version,)] = self.sql("show server_version")
        return (
            f"{os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()}, "
            f"PostgreSQL {version.split()[0]}, load average {os.getloadavg()[0]:.1f} at the start."
        )

    def _start_mysql(self):
        port = self._cleanup.enter_context(mysql.mysql(self.installation.home))
        mysql.run_on_mysql(
            mysql.connect(port),
            "set global innodb_buffer_pool_size = 1073741824;"
            "set global innodb_redo_log_capacity = 1073741824;"
            f"create database {SHOP} character set utf8mb4",
        )
        self.urls["mysql"] = f"mysql://root@{LOOPBACK}:{port}/{SHOP}"
        return port


@contextmanager
def staged(**variables):
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the data is removed
    with ExitStack() as cleanup:
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="headrace-benchmark-"))
        installation = Installation(Path(folder), bare_environment() | variables)
        cleanup.callback(installation.stop)
        stage = Stage(installation.start(), cleanup)
        print(stage.machine(), end="\n\n", flush=True)
        yield stage


def print_table(header, rows):
    for cells in [header, ["---"] * len(header), *rows]:
        print(f"| {' | '.join(cells)} |")
    print(flush=True)


def verdict(target, met):
    """Print how a target fared, and return whether it was met."""
    print(f"- {'Met' if met else 'MISSED'}: {target}.", flush=True)
    return met
