"""The commands that list, download and upload the files in folders."""

import os
import shutil
import stat
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import requests

from headrace.cli.client import Client, Json, Rejected
from headrace.core.errors import HeadraceError
from headrace.core.messages import Message

_BLOCK = 1 << 20


def list_files(arguments: Namespace) -> None:
    client = Client.connect(arguments.space)
    if not arguments.folder.strip("/"):
        for folder in client.all("folders/"):
            print(f"{folder['path']}/")
        return
    folder = client.get("folders/find/", path=arguments.folder)
    for file in client.all(f"folders/{folder['id']}/files/"):
        print(file["path"].removeprefix(f"{folder['path']}/"))


def get(arguments: Namespace) -> None:
    client = Client.connect(arguments.space)
    file = client.get("files/find/", path=arguments.path)
    with client.request("GET", f"files/{file['id']}/content/", stream=True) as reply:
        try:
            sys.stdout.buffer.writelines(reply.iter_content(_BLOCK))
        except requests.RequestException:
            raise HeadraceError(Message("The download was cut off, and is incomplete.")) from None


def put(arguments: Namespace) -> None:
    if arguments.file == "-" and not arguments.name:
        raise HeadraceError(Message("Give the file a name with --name."))
    name = arguments.name or Path(arguments.file).name
    client = Client.connect(arguments.space)
    with _opened(arguments.file) as stream:
        body = _Body(stream)
        folder = _found_or_made(client, arguments.folder.strip("/"))
        route = f"folders/{folder['id']}/upload/"
        query = {"name": name, "clash": arguments.clash}
        # A refusal that comes while the bytes are being sent looks like a broken connection.
        client.get(route, **query, size=len(body))
        headers = {"Content-Type": "application/octet-stream"}
        data = body if len(body) else b""
        reply = client.request("POST", route, params=query, data=data, headers=headers)
    print(reply.json()["path"])


def _found_or_made(client: Client, path: str) -> Json:
    """Only a subfolder is made, so that a mistyped name is noticed."""

    def exists(one: str) -> bool:
        return bool(client.get("folders/", path=one)["results"])

    if not exists(path) and exists(path.partition("/")[0]):
        try:
            return client.post("folders/", path=path)
        except Rejected:
            if not exists(path):  # else another upload has just made it
                raise
    return client.get("folders/find/", path=path)


class _Body:
    """As many bytes as the file had at first, since the request has announced that length."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._size = os.fstat(stream.fileno()).st_size - stream.tell()

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[bytes]:
        left = self._size
        while left:
            block = self._stream.read(min(left, _BLOCK))
            left -= len(block)
            if not block or (not left and self._stream.read(1)):
                message = Message("The file changed while it was sent, and nothing was stored.")
                raise HeadraceError(message)
            yield block


@contextmanager
def _opened(name: str) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        try:
            stream: IO[bytes] = sys.stdin.buffer
            if name != "-":
                stream = stack.enter_context(Path(name).open("rb"))
            if not stat.S_ISREG(os.fstat(stream.fileno()).st_mode):  # a pipe has no length
                pipe, stream = stream, stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(pipe, stream, _BLOCK)
                stream.seek(0)
        except OSError as error:
            message = Message(
                "%(path)s cannot be read: %(reason)s", path=name, reason=error.strerror
            )
            raise HeadraceError(message) from None
        yield stream
