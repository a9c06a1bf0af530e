"""The connectors that are put together from a link and an exporter."""

from headrace.transfer.connectors.mysql import MySQLLink
from headrace.transfer.connectors.mysql_export import MySQLExporter
from headrace.transfer.connectors.postgresql import PostgreSQLLink
from headrace.transfer.connectors.postgresql_export import PostgreSQLExporter
from headrace.transfer.connectors.relational import RelationalConnector


class PostgreSQL(RelationalConnector):
    kind = "postgresql"
    label = "PostgreSQL"
    schemes = ("postgresql", "postgres")
    default_port = 5432
    dialect = "postgres"
    options = {
        "sslmode": ("disable", "prefer", "require", "verify-ca", "verify-full"),
        "sslrootcert": (),
    }
    link_class = PostgreSQLLink
    exporter_class = PostgreSQLExporter


class MySQL(RelationalConnector):
    kind = "mysql"
    label = "MySQL / MariaDB"
    schemes = ("mysql", "mariadb")
    default_port = 3306
    dialect = "mysql"
    options = {"sslmode": ("disable", "require", "verify-ca", "verify-full"), "sslrootcert": ()}
    link_class = MySQLLink
    exporter_class = MySQLExporter
