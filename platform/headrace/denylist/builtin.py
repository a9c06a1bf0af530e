"""The rules that every installation starts with. They follow the stores when those move."""

import os
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_network
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings

from headrace.core.messages import Message
from headrace.core.network import NetworkRule, Rule, ServerRule

NAMES = {
    "link_local": Message("Link-local addresses"),
    "cloud_metadata": Message("Metadata services of clouds"),
    "metadata": Message("Headrace's own metadata database"),
    "warehouse": Message("Headrace's own warehouse"),
    "broker": Message("Headrace's own broker"),
    "file_store": Message("Headrace's own file store"),
}
DATABASES = {"metadata": "default", "warehouse": "warehouse"}
_NETWORKS = {
    "link_local": ["169.254.0.0/16", "fe80::/10"],
    # Those that are not link-local: Alibaba Cloud's, and Amazon's for IPv6.
    "cloud_metadata": ["100.100.100.200/32", "fd00:ec2::254/128"],
}
_THIS_MACHINE = "127.0.0.1"


def rules_of(key: str) -> list[Rule]:
    if key in _NETWORKS:
        return [NetworkRule(NAMES[key], [*map(ip_network, _NETWORKS[key])])]
    return [*server_rules(key)]


def coverage_of(key: str) -> str:
    return ", ".join(
        _NETWORKS.get(key)
        or (
            f"{rule.host}:{rule.port}/{rule.database or ''}".removesuffix("/")
            for rule in server_rules(key)
        )
    )


def server_rules(key: str) -> list[ServerRule]:
    if key in DATABASES:
        database = settings.DATABASES[DATABASES[key]]
        return [ServerRule(NAMES[key], *one, str(database["NAME"])) for one in servers_of(database)]
    if key == "file_store":
        # Its port is often 443, which a failing lookup of its name must not close for everyone.
        return [ServerRule(NAMES[key], *one, owns_port=False) for one in _s3_servers()]
    broker = urlsplit(settings.BROKER_URL)
    if broker.scheme not in ("redis", "rediss"):
        return []  # a socket file, which no source or channel can name
    return [ServerRule(NAMES[key], broker.hostname or _THIS_MACHINE, broker.port or 6379)]


def _s3_servers() -> list[tuple[str, int]]:
    with suppress(ValueError):  # the store itself says what is wrong with its address
        url = urlsplit(settings.S3_ENDPOINT)
        if settings.FILE_STORE.startswith("s3://") and url.hostname:
            return [(url.hostname, url.port or (443 if url.scheme == "https" else 80))]
    return []


def servers_of(database: Mapping[str, Any]) -> list[tuple[str, int]]:
    """Each host and port that libpq may use for one of Django's databases."""

    def listed(name: str) -> list[str]:
        given = database.get(name.upper()) or database.get("OPTIONS", {}).get(name)
        return str(given or os.environ.get(f"PG{name.upper()}", "")).split(",")

    hosts = listed("hostaddr") if any(listed("hostaddr")) else listed("host")
    ports = listed("port")
    return [
        # A server behind a socket file may listen on this machine's addresses too.
        (_THIS_MACHINE if host[:1] in ("", "/", "@") else host.strip("[]"), int(port or 5432))
        for host, port in zip(hosts, ports * len(hosts), strict=False)
    ]
