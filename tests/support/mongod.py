"""A MongoDB server on loopback, for tests and benchmarks."""

from contextlib import contextmanager

from headrace.core.errors import HeadraceError
from headrace.local import programs
from headrace.local.processes import LOOPBACK, Service, free_port
from tests.support import unavailable


@contextmanager
def mongod(home, *options):
    try:
        program = programs.fetched("mongodb", "8.0", "mongod")
    except HeadraceError as error:
        unavailable("MongoDB", error)
    port = free_port()
    name = f"mongodb-{port}"
    (home.path / name).mkdir()
    tag, log = home.tag(name), home.logs / f"{name}.log"
    command = [
        *(program, f"--dbpath={home.path / name}", f"--pidfilepath={home.path / tag}.pid"),
        *(f"--bind_ip={LOOPBACK}", f"--port={port}", "--nounixsocket"),
        *("--setParameter=diagnosticDataCollectionEnabled=false", *options),
    ]
    server = Service(name, command, tag=tag, log=log)
    server.start()
    try:
        server.wait_until(lambda: "Waiting for connections" in log.read_text())
        yield port
    finally:
        server.process.kill()  # its data is thrown away, so it need not shut down cleanly
        server.stop()
