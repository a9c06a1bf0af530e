"""The databases and the broker: those that the environment names, else private ones."""

import psycopg
import redis

from headrace.core.errors import HeadraceError
from headrace.core.messages import Message
from headrace.local import broker, postgres
from headrace.local.configuration import from_environment, variable
from headrace.local.home import Home
from headrace.local.processes import free_port

_DATABASES = {"database_url": postgres.METADATA, "warehouse_url": postgres.WAREHOUSE}


class Stores:
    """`servers` are the private ones, not yet started; `urls` are their addresses."""

    def __init__(self, home: Home) -> None:
        self.servers: list[postgres.Postgres | broker.Broker] = []
        self.urls: dict[str, str] = {}
        if any(map(from_environment, _DATABASES)):
            check_databases()
        elif postgres.data_is_lost(home):
            message = Message(
                "%(path)s is missing. Put it back or restore a backup. To begin empty, set "
                "HEADRACE_HOME to another folder.",
                path=home.data,
            )
            raise HeadraceError(message)
        else:
            # The port is kept when it can be, for sources and tools that point at this server.
            port = free_port(home.facts.read().get("postgres_port", 0))
            home.facts.update(postgres_port=port)
            self.servers.append(postgres.Postgres(home, port))
            self.urls |= {
                key: postgres.url_of(home, port, name) for key, name in _DATABASES.items()
            }
        if from_environment("broker_url"):
            check_broker()
        else:
            private = broker.Broker(home, free_port())
            self.servers.append(private)
            self.urls["broker_url"] = private.url


def check_databases() -> None:
    urls = {from_environment(key) for key in _DATABASES}
    if len(urls) == 1 or not all(url.startswith(("postgresql://", "postgres://")) for url in urls):
        raise HeadraceError(
            Message(
                "Set HEADRACE_DATABASE_URL and HEADRACE_WAREHOUSE_URL to the postgresql:// "
                "addresses of two different databases, or set neither."
            )
        )
    for key in _DATABASES:
        try:
            with psycopg.connect(from_environment(key), connect_timeout=10) as connection:
                major = connection.info.server_version // 10_000
        except psycopg.OperationalError as error:
            raise _unusable(key, str(error).strip()) from None
        except psycopg.Error:  # its text would quote the address, password and all
            raise _unusable(key, Message("It is not a valid address.")) from None
        if major < postgres.OLDEST_MAJOR:
            needed = postgres.OLDEST_MAJOR
            raise _unusable(key, Message("PostgreSQL %(major)s or later is needed.", major=needed))


def check_broker() -> None:
    try:
        broker.ping(from_environment("broker_url"))
    except redis.RedisError as error:
        raise _unusable("broker_url", error) from None
    except ValueError:
        raise _unusable("broker_url", Message("It is not a valid address.")) from None


def _unusable(key: str, reason: object) -> HeadraceError:
    return HeadraceError(
        Message("%(variable)s cannot be used: %(reason)s", variable=variable(key), reason=reason)
    )
