"""The command that reads the warehouse."""

import sys
from argparse import Namespace

import requests

from headrace.cli.client import Client
from headrace.core.errors import HeadraceError
from headrace.core.messages import Message

CHUNK_BYTES = 1 << 16


def query(arguments: Namespace) -> None:
    client = Client.connect(arguments.space)
    with client.request("POST", "query/", json={"sql": arguments.query}, stream=True) as reply:
        try:
            sys.stdout.buffer.writelines(reply.iter_content(CHUNK_BYTES))
        except requests.RequestException:
            message = Message("The query failed part-way, so the rows above are incomplete.")
            raise HeadraceError(message) from None
