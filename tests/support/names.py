"""Saving a source or channel resolves its host. In this process, that asks no name server."""

import socket

import pytest

from headrace.core import network


@pytest.fixture(autouse=True)
def host_names(monkeypatch):
    """The addresses of made-up names. A function in their place is called for each look-up."""
    known, look_up = {}, network.look_up

    def answer(host):
        if host in known:
            return known[host]() if callable(known[host]) else known[host]
        if host != "localhost":
            socket.getaddrinfo(host, None, flags=socket.AI_NUMERICHOST)
        return look_up(host)

    monkeypatch.setattr(network, "look_up", answer)
    return known
