import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from headrace.core.cancellation import Cancellation, Cancelled
from headrace.core.messages import Message
from headrace.core.network import Denied
from headrace.transfer.remotes import Missing, RemoteError, Transient, ftp_session
from tests.remotes.conftest import content, linked, mirror, remote_of
from tests.support import wait_until
from tests.support.ftp import PASSWORD, certificate
from tests.support.sshd import unreachable_login


def permanent(match):
    return pytest.raises(RemoteError, match=match, check=lambda error: type(error) is RemoteError)


@pytest.mark.parametrize("mlsd", [True, False])
def test_gbk_names_need_the_encoding(make_ftp, mlsd):
    server = make_ftp(encoding="gbk", mlsd=mlsd)
    server.put("报表/一月.csv", b"\xd2\xbb")
    server.put("plain", b"1")
    with linked(server) as link:
        assert mirror(link) == {"plain": b"1", "报表": None, "报表/一月.csv": b"\xd2\xbb"}
        with permanent("cannot be written in gbk"):
            link.stat("😀")
    with linked(server, options={}) as link:
        found = mirror(link)
        assert found.pop("plain") == b"1"
        [unusable] = found.values()
        assert "option encoding" in str(unusable.reason)
        with pytest.raises(Missing, match="option encoding"):
            link.stat("报表")


@pytest.mark.parametrize("code", [500, 502])
def test_a_server_that_announces_mlsd_and_refuses_it_is_listed(ftp_server, code):
    ftp_server.put("a/b", b"1")
    ftp_server.replies = dict.fromkeys(["MLSD", "MLST", "EPSV"], f"{code} Unknown command.")
    with linked(ftp_server) as link:
        assert mirror(link) == {"a": None, "a/b": b"1"}
    assert ftp_server.commands.count("MLSD") == ftp_server.commands.count("EPSV") == 1


@pytest.mark.parametrize(
    ("settings", "start"),
    [
        ({}, b"type=file;size=1;modify=20260101000000; "),
        ({"mlsd": False}, b"-rw-r--r-- 1 u g 1 Mar  2 10:00 "),
        ({"listing": "dos"}, b"03-02-26  12:30AM 1 "),
    ],
)
def test_unsafe_names_and_unreadable_lines_are_reported(make_ftp, settings, start):
    server = make_ftp(**settings)
    server.put("good", b"1")
    names = [b"..", b"../up", b"/top", b"..\\up", b"a\rb", b"a\0b"]
    server.extra_lines = [b"what is this", *(start + name for name in names)]
    with linked(server) as link:
        found = mirror(link)
    assert found.pop("good") == b"1"
    assert "no known layout" in str(found.pop("what is this").reason)
    assert set(found) == {"..", "../up", "/top", "..\\up", "a\\x0db", "a\\x00b"}
    assert all("not safe" in str(one.reason) and not one.harmless for one in found.values())
    assert server.downloads == ["good"]


def test_a_file_without_an_exact_time_is_reported(make_ftp):
    server = make_ftp(mlsd=False)
    server.put("a")
    server.replies["MDTM"] = "502 Not implemented."
    with linked(server, options={"pipelining": "off"}) as link:
        assert "MDTM: 502" in str(mirror(link)["a"].reason)


def test_a_listing_past_the_limit_is_refused_and_the_rest_is_read(ftp_server, monkeypatch):
    monkeypatch.setattr(ftp_session, "MOST_ENTRIES", 3)
    for name in "a/1", "a/2", "a/3", "a/4", "b/1":
        ftp_server.put(name)
    with linked(ftp_server) as link:
        found = mirror(link)
    assert "may have 3 entries" in str(found.pop("a").reason)
    assert found == {"b": None, "b/1": b""}


@pytest.mark.parametrize("tls", [False, True])
def test_a_cut_transfer_is_worth_retrying(make_ftp, tls):
    server = make_ftp(tls=tls)
    server.put("a", b"x" * 400_000)
    server.cut["a"] = 200_000
    with linked(server) as link:
        file = link.stat("a")
        with pytest.raises(Transient, match="was cut: 426"):
            content(link, file)
        server.cut.clear()
        assert content(link, file) == b"x" * 400_000


def test_a_login_that_the_server_ended_is_renewed(ftp_server):
    ftp_server.put("a", b"1")
    with linked(ftp_server) as link:
        file = link.stat("a")
        ftp_server.hang_up()
        assert content(link, file) == b"1"
    assert ftp_server.commands.count("PASS") == 2


@pytest.mark.parametrize("tls", [False, True])
def test_a_stalled_transfer_is_stopped_on_request(make_ftp, tls):
    server, cancellation = make_ftp(tls=tls), Cancellation()
    server.put("a", b"x" * 400_000)
    server.hold("a")
    with remote_of(server).connect(cancellation, 600) as link, ThreadPoolExecutor() as pool:
        download = pool.submit(content, link, link.stat("a"))
        wait_until(lambda: server.downloads)
        cancellation.request()
        assert isinstance(download.exception(), Cancelled)


def test_a_stalled_transfer_is_given_up(ftp_server):
    ftp_server.put("a", b"x" * 400_000)
    with linked(ftp_server) as link:
        file = link.stat("a")
    ftp_server.hold("a")
    with (
        pytest.raises(Transient, match="answer"),
        remote_of(ftp_server).connect(Cancellation(), 0.3) as link,
    ):
        content(link, file)


def test_data_comes_from_the_address_of_the_login(make_ftp):
    server = make_ftp(masquerade_address="127.0.0.2")
    server.put("a", b"1")
    server.replies["EPSV"] = "500 Unknown command."
    with linked(server) as link:
        assert mirror(link) == {"a": b"1"}


def test_the_deny_list_covers_both_connections(ftp_server):
    class Ports:
        name = Message("test")

        def __init__(self, denied):
            self.denies = lambda address, port, database: denied(port)

    with pytest.raises(Denied):
        remote_of(ftp_server, [Ports(lambda port: True)]).test()
    assert ftp_server.commands == []
    with pytest.raises(Denied):
        remote_of(ftp_server, [Ports(lambda port: port != ftp_server.port)]).test()
    assert "EPSV" in ftp_server.commands
    assert "MLSD" not in ftp_server.commands


def test_failed_logins_name_their_cause(ftp_server):
    closed = unreachable_login()["port"]
    with pytest.raises(Transient, match="Nothing listens"):
        remote_of(ftp_server, port=closed).test()
    with permanent("refused the login of feed: 530"):
        remote_of(ftp_server, password="wrong").test()
    with permanent("line break"):
        remote_of(ftp_server, password="two\nlines").test()
    with permanent("does not offer TLS"):
        remote_of(ftp_server, kind="ftps").test()
    with permanent("explicit or implicit"):
        remote_of(ftp_server, kind="ftps", options={"tls": "implicit"}).test()
    ftp_server.replies["EPSV"] = f"229 Entering passive mode (|||{closed}|)."
    with pytest.raises(Transient, match="firewall"):
        remote_of(ftp_server).test()
    ftp_server.replies["PASS"] = f"530 Too many users for PASS {PASSWORD}"
    with pytest.raises(Transient, match=r"PASS \*\*\*$"):
        remote_of(ftp_server).test()


def test_no_login_is_sent_to_an_untrusted_certificate(make_ftp):
    server, fingerprint = make_ftp(tls=True), certificate().fingerprint
    with permanent(f"not trusted: self.signed.*{fingerprint}"):
        remote_of(server, options={}).test()
    with permanent(f"{fingerprint}, not the pinned"):
        remote_of(server, options={"fingerprint": "0" * 64}).test()
    with permanent("sslrootcert"):
        remote_of(server, options={"sslrootcert": str(server.root / "none")}).test()
    assert "USER" not in server.commands
    with permanent("Choose the kind FTPS"):
        remote_of(server, kind="ftp", options={}).test()
    for options in (
        {"sslrootcert": str(server.certificate)},
        {"sslmode": "require"},
        {"fingerprint": "sha256 Fingerprint=" + bytes.fromhex(fingerprint).hex(":").upper()},
    ):
        assert "pyftpdlib" in remote_of(server, options=options).test()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["vsftpd", "sftp_server"])
def test_what_a_real_server_cannot_give_is_reported(request, kind):
    server = request.getfixturevalue(kind)
    server.put("closed/a")
    server.put("secret", b"1").chmod(0)
    server.put(os.fsdecode("报表.csv".encode("gbk")), b"gbk")
    os.mkfifo(server.root / "pipe")
    (server.root / "broken").symlink_to("nowhere")
    (server.root / "closed").chmod(0o111)
    with linked(server) as link:
        found = {one.name: one for one in link.walk("")}
        with pytest.raises(RemoteError, match="secret"):
            content(link, found.pop("secret"))
    harmless = {name: one.harmless for name, one in found.items()}
    assert harmless == {
        "closed": False,
        "pipe": True,
        "broken": True,
        "\\xb1\\xa8\\xb1\\xed.csv": False,
    }
    with linked(server, options={**remote_of(server).address.options, "encoding": "gbk"}) as link:
        assert mirror(link, "报表.csv") == {"报表.csv": b"gbk"}


@pytest.mark.slow
def test_sftp_fills_the_gaps_of_short_reads(sftp_server, monkeypatch):
    monkeypatch.setattr("headrace.transfer.remotes.sftp._OPENSSH_BLOCK", 1 << 20)
    data = os.urandom(3_000_000)
    sftp_server.put("a", data)
    with linked(sftp_server) as link:
        assert mirror(link) == {"a": data}
    with permanent("Choose the kind SFTP"):
        remote_of(sftp_server, kind="ftp").test()
