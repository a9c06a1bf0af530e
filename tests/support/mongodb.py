"""MongoDB servers for tests."""

from contextlib import contextmanager

import pytest
from pymongo import MongoClient

from headrace.core.errors import HeadraceError
from headrace.local import programs
from headrace.local.processes import LOOPBACK, Service, free_port
from tests.support import unavailable
from tests.support.receivers import self_signed
from tests.support.sources import SourceDatabase

CERTIFIED_NAME = "documents.test"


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


def connect(port, **settings):
    return MongoClient(LOOPBACK, port, directConnection=True, **settings)


class MongoServer:
    """Asks for passwords, offers TLS and has fail points. `root` may do anything."""

    def __init__(self, port, certificate):
        self.port, self.certificate = port, certificate
        with connect(port) as first:
            first.admin.command("createUser", "root", pwd="root", roles=["root"])
        self.root = connect(port, username="root", password="root", uuidRepresentation="standard")

    def new_source(self, role="readWrite"):
        source = SourceDatabase("mongodb", self.port)
        self.database(source).command("createUser", source.user, pwd=source.password, roles=[role])
        return source

    def database(self, source):
        return self.root[source.database]

    @contextmanager
    def failing(self, command, skip=0, **how):
        """Has the server mistreat Headrace's commands of that name."""
        data = {"failCommands": [command], "appName": "Headrace", **how}
        self.root.admin.command("configureFailPoint", "failCommand", mode={"skip": skip}, data=data)
        try:
            yield
        finally:
            self.root.admin.command("configureFailPoint", "failCommand", mode="off")

    def activity(self):
        """Headrace's connections, and every cursor that is left open."""
        listing = {"allUsers": True, "idleConnections": True, "idleCursors": True}
        ours = {"$or": [{"appName": "Headrace"}, {"type": "idleCursor"}]}
        return list(self.root.admin.aggregate([{"$currentOp": listing}, {"$match": ours}]))


@pytest.fixture(scope="session")
def mongo_server(stores, tmp_path_factory):
    _, pem = self_signed(tmp_path_factory.mktemp("mongodb"), CERTIFIED_NAME)
    tls = [f"--tlsCertificateKeyFile={pem}", f"--tlsCAFile={pem}", "--tlsMode=allowTLS"]
    others = ["--auth", "--wiredTigerCacheSizeGB=0.25", "--setParameter=enableTestCommands=1"]
    with mongod(stores.home, *tls, "--tlsAllowConnectionsWithoutCertificates", *others) as port:
        server = MongoServer(port, pem)
        with server.root:
            yield server


@pytest.fixture
def mongo_source(mongo_server):
    return mongo_server.new_source()


@pytest.fixture
def mongo(mongo_server, mongo_source):
    """The source's database, through the driver."""
    return mongo_server.database(mongo_source)
