"""Fixtures for MongoDB: each test gets an empty database, and a user who owns it."""

from contextlib import contextmanager

import pytest
from pymongo import MongoClient

from headrace.local.processes import LOOPBACK
from tests.support.mongod import mongod
from tests.support.receivers import self_signed
from tests.support.sources import SourceDatabase

CERTIFIED_NAME = "documents.test"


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
