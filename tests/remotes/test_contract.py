"""What holds for every kind of file server."""

import random
from datetime import UTC, datetime

import pytest

from headrace.core.cancellation import Cancellation, Cancelled
from headrace.transfer.remotes import Changed, Missing, RemoteError, Unusable
from tests.remotes.conftest import content, linked, mirror, remote_of

LARGE = random.Random(1).randbytes(5_000_011)


def test_a_tree_arrives_unchanged(server):
    names = [".hidden", " lead", "two  spaces.csv", "-l", "a -> b", "x; y=1", "Jan 1 2020 z"]
    files = {name: name.encode() for name in [*names, "报表/一月.csv", "s p/[a]*/{b}?.txt"]}
    files |= {"empty": b"", "ends": b"a\r\nb\nc\r\xff\x00", "large": LARGE}
    for name, data in files.items():
        server.put(name, data)
    (server.root / "void").mkdir()
    directories = dict.fromkeys(["报表", "s p", "s p/[a]*", "void"])
    with linked(server) as link:
        assert mirror(link) == files | directories
        assert mirror(link, "报表/") == {"一月.csv": files["报表/一月.csv"]}
        assert mirror(link, f"{server.path}/s p/../ends") == {"ends": files["ends"]}
    assert remote_of(server).test().startswith(server.kind.upper())


def test_times_are_exact_and_changes_are_seen(server):
    moment = datetime.fromisoformat("2026-03-02T00:30:20+08:00")
    for name in "abc":
        server.put(name, b"12", moment)
    with linked(server) as link:
        files = list(link.walk(""))
        assert [(one.size, one.modified, one.modified.tzinfo) for one in files] == [
            (2, moment, UTC)
        ] * 3
        assert link.stat("a") == files[0]
        server.put("b", b"123", moment)
        (server.root / "c").unlink()
        same, grown, gone = link.restat(files)
        assert (same, grown.size, gone) == (files[0], 3, None)


def test_many_files_each_get_their_own_time_and_bytes(server):
    for number in range(600):
        server.put(f"{number:04}-{'n' * 40}", str(number), 1_700_000_000 + number)
    with linked(server) as link:
        files = list(link.walk(""))
        assert [one.modified.timestamp() - 1_700_000_000 for one in files] == list(range(600))
        assert link.restat(files) == files
        assert [int(content(link, one)) for one in files[:12]] == list(range(12))


def test_a_failed_download_leaves_the_link_usable(server):
    def full_disk(block):
        raise OSError(28, "No space left on device")

    for name in "gone", "good", "grows", "shrinks":
        server.put(name, b"12345")
    server.put("large", LARGE)
    with linked(server) as link:
        gone, good, grows, large, shrinks = link.walk("")
        (server.root / "gone").unlink()
        server.put("grows", LARGE)
        server.put("shrinks", b"1")
        with pytest.raises(Missing, match="gone"):
            content(link, gone)
        with pytest.raises(Missing, match="nowhere"):
            list(link.walk("nowhere"))
        with pytest.raises(Changed, match="grown beyond the 5 bytes"):
            content(link, grows)
        with pytest.raises(Changed, match="Only 1 of the 5 bytes"):
            content(link, shrinks)
        with pytest.raises(OSError, match="No space"):
            link.download(large, full_disk)
        with pytest.raises(RemoteError, match="line breaks"):
            link.stat("good\nmore")
        assert content(link, good) == b"12345"


def test_a_link_in_a_circle_is_not_followed(server, request):
    if "dos" in request.node.name:
        pytest.skip("this layout shows no links")
    server.put("sub/a", b"a")
    (server.root / "sub/up").symlink_to("..")
    (server.root / "same").symlink_to("sub/a")
    with linked(server) as link:
        found = mirror(link)
    loop = found.pop("sub/up")
    assert isinstance(loop, Unusable)
    assert loop.harmless
    assert found == {"same": b"a", "sub": None, "sub/a": b"a"}


def test_a_stop_request_ends_a_download(server):
    server.put("large", LARGE)
    cancellation = Cancellation()
    with remote_of(server).connect(cancellation) as link, pytest.raises(Cancelled):
        link.download(link.stat("large"), lambda block: cancellation.request())
