"""An OpenSearch server for tests. It has no security plugin, so it asks for no login."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import requests

from headrace.core.errors import HeadraceError
from headrace.local import programs
from headrace.local.processes import LOOPBACK, Service, free_port, unprivileged
from tests.support import unavailable
from tests.support.ports import listens

# A short life is best served by the quick compiler alone.
_JAVA = "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


@contextmanager
def opensearch(home):
    # It refuses to run as root, and the user that it runs as instead cannot enter the home.
    with TemporaryDirectory(prefix="headrace-opensearch-") as folder:
        yield from _serving(home, Path(folder))


def _serving(home, folder):
    try:
        prefix = programs.fetched("opensearch", "3.5", "java").parents[1]
    except HeadraceError as error:
        unavailable("OpenSearch", error)
    program = prefix / "libexec/opensearch"
    (program / "plugins").mkdir(exist_ok=True)  # the package lacks it
    shutil.copytree(program / "config", folder / "config")
    options = folder / "config/jvm.options"
    lines = options.read_text().splitlines()
    options.write_text("\n".join(one for one in lines if "logs/" not in one and "GC" not in one))
    account = unprivileged()
    if "user" in account:
        for path in [folder, *folder.rglob("*")]:
            os.chown(path, account["user"], account["group"])
    account["env"] |= {
        "OPENSEARCH_JAVA_HOME": str(prefix / "lib/jvm"),
        "OPENSEARCH_PATH_CONF": str(folder / "config"),
        "OPENSEARCH_TMPDIR": str(folder),
        "OPENSEARCH_JAVA_OPTS": _JAVA,
    }
    port, tag = free_port(), home.tag("opensearch")
    settings = {
        "node.name": tag,
        "discovery.type": "single-node",
        "network.host": LOOPBACK,
        "http.port": port,
        "transport.port": 0,
        "path.data": folder / "data",
        "path.logs": folder / "logs",
        "cluster.routing.allocation.disk.threshold_enabled": "false",
    }
    command = [program / "bin/opensearch", *(f"-E{key}={one}" for key, one in settings.items())]
    log = home.logs / "opensearch.log"
    server = Service("OpenSearch", command, tag=tag, log=log, **account)
    server.start()
    try:
        server.wait_until(lambda: "indices into cluster_state" in log.read_text())
        server.wait_until(lambda: listens(port))  # which may come after that line
        yield OpenSearch(port)
    finally:
        server.process.kill()  # its data is thrown away, so it need not shut down cleanly
        server.stop()


class OpenSearch:
    def __init__(self, port):
        self.port = port
        self.url = f"elasticsearch://{LOOPBACK}:{port}"
        self._session = requests.Session()
        self._session.trust_env = False

    def request(self, method, path, **options):
        return self._session.request(method, f"http://{LOOPBACK}:{self.port}{path}", **options)

    def call(self, method, path, body=None):
        reply = self.request(method, path, json=body)
        assert reply.ok, reply.text
        return reply.json()

    def create_index(self, name, fields, **more):
        """`fields` gives each its type, or its whole definition."""
        fields = {
            key: {"type": one} if isinstance(one, str) else one for key, one in fields.items()
        }
        self.call("PUT", f"/{name}", {"mappings": {"properties": fields}, **more})

    def index(self, name="sales"):
        return self.call("GET", f"/{name}?flat_settings=true")[name]

    def hits(self, name="sales", **search):
        return self.call("POST", f"/{name}/_search", {"size": 10_000, **search})["hits"]["hits"]

    def documents(self, name="sales"):
        return sorted((hit["_source"] for hit in self.hits(name)), key=lambda one: one["id"])
