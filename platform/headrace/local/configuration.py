"""What differs between installations."""

import os
from dataclasses import dataclass


@dataclass(frozen=True)
class Configuration:
    secret_key: str
    encryption_keys: list[str]
    database_url: str
    warehouse_url: str
    broker_url: str
    time_zone: str
    fingerprint: str


def load_configuration() -> Configuration:
    return Configuration(
        secret_key=os.environ.get("HEADRACE_SECRET_KEY", ""),
        encryption_keys=os.environ.get("HEADRACE_ENCRYPTION_KEYS", "").split(),
        database_url=os.environ.get("HEADRACE_DATABASE_URL", "postgresql://127.0.0.1:1/headrace"),
        warehouse_url=os.environ.get(
            "HEADRACE_WAREHOUSE_URL", "postgresql://127.0.0.1:1/warehouse"
        ),
        broker_url=os.environ.get("HEADRACE_BROKER_URL", "redis://127.0.0.1:1"),
        time_zone=os.environ.get("HEADRACE_TIME_ZONE", "UTC"),
        fingerprint="",
    )
