"""`headrace files` and uploads, against a running server."""

import random
import socket

import pytest

from headrace.files.folders import tree
from tests.support.folders import files_in

pytestmark = pytest.mark.slow


@pytest.fixture
def variables(live, actor, api):
    tree.create_folder(actor, "inbox")
    return {"HEADRACE_URL": live.url, "HEADRACE_TOKEN": api.token}


def test_files_go_up_and_come_down_unchanged(live, variables, tmp_path):
    def files(*words, **options):
        return live.command("files", *words, **options, **variables).stdout

    local, data = tmp_path / "订单 #1.bin", random.Random(1).randbytes(25 << 20)
    local.write_bytes(data)
    assert files("put", local, "inbox/2026") == "inbox/2026/订单 #1.bin\n"
    assert files("put", "-", "inbox", "--name=a.csv", stdin="id\n") == "inbox/a.csv\n"
    assert files("put", "-", "inbox/", "--name=a.csv") == "inbox/a(1).csv\n"
    assert files("ls", "inbox").splitlines() == ["a(1).csv", "a.csv", "2026/订单 #1.bin"]
    with (tmp_path / "copy").open("wb") as copy:
        getting = live.spawn("files", "get", "inbox/2026/订单 #1.bin", stdout=copy, **variables)
        assert getting.communicate()[1] == ""
    assert (tmp_path / "copy").read_bytes() == data

    for words, cause in [
        (("put", local, "inbox/2026", "--clash=refuse"), "already has a file"),
        (("put", local, "inbx"), "Did you mean inbox?"),
        (("put", tmp_path, "inbox"), "Is a directory"),
        (("get", "inbox/b.csv"), "There is no file inbox/b.csv."),
    ]:
        assert cause in live.command("files", *words, status=1, **variables).stderr


def test_an_upload_that_is_cut_off_leaves_nothing(live, variables, api, actor):
    head = (
        f"POST {api.root}folders/{actor.space.folders.get().pk}/upload/?name=a HTTP/1.1\r\n"
        f"Host: 127.0.0.1\r\nAuthorization: Bearer {api.token}\r\nContent-Length: 100\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", live.port)) as connection:
        connection.sendall(head.encode() + b"half")
        connection.shutdown(socket.SHUT_WR)
        assert b"cut off" in connection.makefile("rb").read()
    assert files_in(actor, "inbox") == {}
