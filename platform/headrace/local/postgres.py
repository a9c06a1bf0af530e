"""A home's private PostgreSQL server."""

import os
import shutil
import signal
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import psycopg
from psycopg import sql

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.local import programs
from headrace.local.home import Home
from headrace.local.processes import (
    LOOPBACK,
    Service,
    end_strays,
    is_root,
    on_parent_death,
    unprivileged,
)

OLDEST_MAJOR = 15
FETCHED_MAJOR = 17
USER = "headrace"
METADATA = "headrace"
WAREHOUSE = "warehouse"

_SETTINGS = {
    "listen_addresses": LOOPBACK,
    "unix_socket_directories": "",  # a socket's path may not exceed 107 bytes
    "max_connections": "200",
    "max_locks_per_transaction": "256",
    "shared_buffers": "256MB",
    "work_mem": "16MB",
    "maintenance_work_mem": "256MB",
    "max_wal_size": "4GB",
    # Nothing replicates from this server, so filling a new table need not write its rows twice.
    "wal_level": "minimal",
    "max_wal_senders": "0",
    "client_connection_check_interval": "1s",  # ends the query of a worker that was killed
    "timezone": "UTC",
    "log_checkpoints": "off",
    "log_min_messages": "log",  # errors quote users' statements and rows
    "log_min_error_statement": "panic",
}


def url_of(home: Home, port: int, database: str) -> str:
    password = home.secrets.read()["postgres_password"]
    return f"postgresql://{USER}:{password}@{LOOPBACK}:{port}/{database}"


class Postgres(Service):
    def __init__(self, home: Home, port: int, settings: Mapping[str, str] = {}) -> None:
        self.home = home
        self.port = port
        self.folder = home.path / "postgres"
        self.programs = find_programs(major_of(home))
        self.folder.mkdir(0o700, exist_ok=True)
        _hand_over(self.folder)
        # Root's server runs as another user, who may not enter the folders above the home. It is
        # given this one already open.
        handle = os.open(self.folder, os.O_RDONLY)
        self.folder_as_seen = Path(f"/proc/self/fd/{handle}") if is_root() else self.folder
        tag = home.tag("postgres")
        chosen = {**_SETTINGS, **settings, "port": port, "cluster_name": tag}
        super().__init__(
            "PostgreSQL",
            [
                self.programs / "postgres",
                *("-D", self.folder_as_seen / "data"),
                *(f"--{name}={value}" for name, value in chosen.items()),
            ],
            tag=tag,
            log=home.logs / "postgres.log",
            stop_signal=signal.SIGINT,  # SIGTERM would wait for clients to leave
            pass_fds=[handle],
            **unprivileged(),
        )
        self.durable = chosen.get("fsync") != "off"

    def start(self) -> None:
        end_strays(self.tag)
        if not (self.folder / "data").exists():
            self._initialise()
        # No process of this server is left, but the number in the file may be another's by now.
        (self.folder / "data" / "postmaster.pid").unlink(missing_ok=True)
        super().start()

    def prepare(self) -> None:
        """Wait for the server, and make the databases that it lacks."""
        url = url_of(self.home, self.port, "postgres")
        self.wait_until(lambda: psycopg.pq.PGconn.ping(url.encode()) == psycopg.pq.Ping.OK)
        try:
            for database in METADATA, WAREHOUSE:
                create_database(url, database)
        except psycopg.Error as error:
            if "password authentication failed" in str(error):  # libpq gives no code
                how = Message("PostgreSQL refuses its password, so it may be another home's.")
                raise self.home.secrets.damaged(how) from None
            message = Message("%(name)s did not start.\n%(log)s", name=self.name, log=error)
            raise HeadraceError(message) from None

    def _initialise(self) -> None:
        # The cluster gets its name only when it is whole, so an interrupted start leaves nothing.
        unfinished = self.folder / f"{self.tag}.new"
        shutil.rmtree(unfinished, ignore_errors=True)
        password = self.folder / "password"
        password.write_text(self.home.secrets.read()["postgres_password"])
        _hand_over(password)
        done = subprocess.run(
            [
                self.programs / "initdb",
                f"--pgdata={self.folder_as_seen / unfinished.name}",
                f"--pwfile={self.folder_as_seen / password.name}",
                f"--username={USER}",
                "--auth=scram-sha-256",
                "--encoding=UTF8",
                "--locale=C.UTF-8",
                *([] if self.durable else ["--no-sync"]),
            ],
            capture_output=True,
            text=True,
            preexec_fn=on_parent_death(signal.SIGKILL),
            **self.options,
        )
        password.unlink()
        if done.returncode:
            raise HeadraceError(
                Message("%(name)s did not start.\n%(log)s", name=self.name, log=done.stderr.strip())
            )
        unfinished.rename(self.folder / "data")
        self.home.facts.update(postgres_major=major_of(self.home))


def create_database(server_url: str, name: str) -> None:
    """Make the database unless it exists."""
    with psycopg.connect(server_url, autocommit=True) as server:
        if not server.execute("select from pg_database where datname = %s", [name]).rowcount:
            server.execute(sql.SQL("create database {}").format(sql.Identifier(name)))


def major_for_new_home() -> int:
    version = programs.version_of(find_programs(None) / "postgres")
    return version[0] if version else FETCHED_MAJOR


def _hand_over(path: Path) -> None:
    if is_root():
        account = unprivileged()
        os.chown(path, account["user"], account["group"])


def major_of(home: Home) -> int | None:
    """The data's own word counts first: home.json may have been lost."""
    with suppress(OSError, ValueError):
        return int((home.data / "PG_VERSION").read_text())
    return home.facts.read().get("postgres_major")


def data_is_lost(home: Home) -> bool:
    return bool(major_of(home)) and not home.data.exists()


def find_programs(major: int | None) -> Path:
    """The folder of a fit server. Data can be opened only by the major version that wrote it."""
    packaged = [
        *Path("/usr/lib/postgresql").glob("*/bin/postgres"),
        *Path("/usr").glob("pgsql-*/bin/postgres"),
    ]
    candidates = [link.resolve() for link in programs.on_path("postgres")]
    candidates += sorted(packaged, reverse=True)
    server = programs.first_fit(
        [one for one in candidates if one.with_name("initdb").exists()],
        lambda version: version[0] == major if major else version[0] >= OLDEST_MAJOR,
    )
    return (
        server or programs.fetched("postgresql", str(major or FETCHED_MAJOR), "postgres")
    ).parent
