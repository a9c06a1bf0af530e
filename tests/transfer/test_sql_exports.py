"""Exports to PostgreSQL, MySQL and MariaDB."""

import pytest

from tests.transfer.export_contract import ExportContract, Store

IN_MYSQL = {
    "real": "float",
    "text": "mediumtext",
    "bytea": "blob",
    "timestamp(6)": "datetime(6)",
    "timestamptz(6)": "timestamp(6) null",
    "interval": "time(6)",
    "uuid": "char(36)",
    "jsonb": "json",
}


class SqlStore(Store):
    def __init__(self, source):
        self.source, self.url = source, source.url_with_password

    def create(self, name, columns):
        spelled = IN_MYSQL if self.source.kind == "mysql" else {}
        fields = ", ".join(f"{one} {spelled.get(kind, kind)}" for one, kind in columns.items())
        self.source.execute(f"create table {name} ({fields}, primary key (id))")


# MySQL forbids LOAD DATA LOCAL by default and MariaDB allows it, so each has its own way tested.
SERVERS = ["postgres", *(pytest.param(one, marks=pytest.mark.slow) for one in ("mysql", "mariadb"))]


@pytest.fixture(params=SERVERS)
def shop(request):
    return request.getfixturevalue(f"{request.param}_source")


class TestContract(ExportContract):
    @pytest.fixture
    def store(self, shop):
        return SqlStore(shop)
