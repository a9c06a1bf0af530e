"""The web server's command line."""

import os

from headrace.local.processes import python

THREADS = 8
MOST_PROCESSES = 4


def address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def web_command(host: str, port: int, tag: str | None = None) -> list[str]:
    return python(
        "gunicorn",
        "headrace.wsgi",
        f"--bind={address(host, port)}",
        f"--workers={min(os.cpu_count() or 1, MOST_PROCESSES)}",
        f"--threads={THREADS}",
        "--preload",
        "--chdir=/",  # gunicorn imports from its folder first
        "--config=python:headrace.local",  # no settings, and no ./gunicorn.conf.py either
        "--graceful-timeout=3",
        "--log-level=warning",
        "--no-control-socket",
        tag=tag,
    )
