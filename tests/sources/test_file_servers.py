import pytest
import yaml

from headrace.sources import directories
from headrace.sources.services import find_source
from headrace.spaces.models import Role
from tests.support import sshd as ssh
from tests.support.grants import done


def problem(reply):
    assert reply.status_code == 400, reply.content
    [found] = reply.json()["problems"]
    return found["place"], found["message"]


def add(api, url, **fields):
    return done(api.post("sources/", {"name": "drop", "url": url, **fields})).json()


def apply(api, environment=None, **entry):
    document = yaml.safe_dump({"headrace": 1, "sources": [{"name": "drop", **entry}]})
    return api.post("apply/", {"document": document, "environment": environment or {}})


def exported(api):
    [entry] = yaml.safe_load(api.get("export/").content)["sources"]
    return entry


@pytest.mark.parametrize(
    ("url", "written", "start"),
    [
        ("ftp://feed@127.0.0.1", "ftp://feed@127.0.0.1:21", ""),
        ("ftp://127.0.0.1:2121/", "ftp://127.0.0.1:2121", ""),
        ("ftp://127.0.0.1/.", "ftp://127.0.0.1:21/.", "/"),
        ("FTP://a%40b@127.0.0.1/报表/a b/", "ftp://a%40b@127.0.0.1:21/报表/a%20b", "/报表/a b"),
        ("ftps://u@127.0.0.1?tls=implicit", "ftps://u@127.0.0.1:990?tls=implicit", ""),
    ],
)
def test_a_url_is_exported_as_it_is_meant(api, actor, url, written, start):
    for given in url, written:
        done(apply(api, url=given))
        assert exported(api)["url"] == written
        assert find_source(actor, "drop").database == start


@pytest.mark.parametrize(
    ("fields", "place", "words"),
    [
        ({"url": "ftp://127.0.0.1?encoding=klingon"}, "url", "gbk"),
        ({"url": "ftp://127.0.0.1?sslmode=require"}, "url", "no option sslmode"),
        ({"url": "ftps://127.0.0.1?fingerprint=abc"}, "url", "64 hexadecimal"),
        ({"url": "ftp://127.0.0.1/a%0Ab"}, "url", "line breaks"),
        ({"url": "sftp://127.0.0.1"}, "url", "no user"),
        ({"url": "ftp://127.0.0.1", "private_key": "x"}, "private_key", "Only an SFTP"),
        ({"url": "ftp://127.0.0.1", "max_rows_per_second": 1}, "max_rows_per_second", "database"),
        ({"url": "sftp://u@127.0.0.1", "private_key": "x"}, "private_key", "whole file"),
    ],
)
def test_bad_settings_are_refused(api, fields, place, words):
    at, message = problem(api.post("sources/", {"name": "drop", **fields}))
    assert at == place
    assert words in message


def test_a_file_server_is_no_database(api, ftp_server):
    source = add(api, ftp_server.url)
    path = f"sources/{source['id']}/"
    assert (source["holds_files"], source["importable"], source["exportable"]) == (
        True,
        False,
        False,
    )
    assert "file server" in problem(api.get(path + "tables/"))[1]
    assert "stays what it is" in problem(api.patch(path, {"kind": "mysql"}))[1]
    shop = add(api, "mysql://u@127.0.0.1:1/shop", name="shop")
    assert "not a file server" in problem(api.get(f"sources/{shop['id']}/directory/"))[1]


def test_directories_are_browsed_and_searched(api, api_as, member, ftp_server, monkeypatch):
    for name in "in/b.csv", "in/A.csv", "in/z/deep":
        ftp_server.put(name, b"123", 1_700_000_000)
    path = f"sources/{add(api, ftp_server.url + 'in')['id']}/"

    def listed(query):
        found = done(api.get(f"{path}directory/?{query}")).json()
        return found["path"], [one["name"] for one in found["entries"]], found["truncated"]

    assert "pyftpdlib" in done(api.post(path + "test/")).json()["version"]
    assert listed("") == listed("path=b.csv") == ("/in", ["z", "A.csv", "b.csv"], False)
    assert listed("path=/") == ("/", ["in"], False)
    monkeypatch.setattr(directories, "MOST_SHOWN", 1)
    assert listed("") == ("/in", ["z"], True)
    assert listed("q=B.") == ("/in", ["b.csv"], False)
    assert problem(api.get(path + "directory/?path=none"))[0] == "path"
    assert api_as(member(Role.VIEWER)).get(path + "directory/").status_code == 403


def test_trusting_another_certificate_needs_the_password_again(api):
    path = f"sources/{add(api, 'ftps://u:hunter2@127.0.0.1:1')['id']}/"
    done(api.patch(path, {"options": {"encoding": "gbk"}, "database": "out"}))
    assert problem(api.patch(path, {"options": {"sslmode": "require"}}))[0] == "password"
    done(api.patch(path, {"options": {"sslmode": "require"}, "password": "hunter2"}))


def test_an_unreachable_sftp_server_needs_its_host_key(api):
    login = ssh.unreachable_login()
    place, message = problem(
        api.post("sources/", {"name": "a", "kind": "sftp", **login, "host_key": None})
    )
    assert place == "host"
    assert "unless the key is given" in message
    done(api.post("sources/", {"name": "a", "kind": "sftp", **login}))


@pytest.mark.slow
def test_the_host_key_is_pinned_and_another_gets_no_password(api, sshd, sftp_server):
    source = add(api, sftp_server.url)
    path = f"sources/{source['id']}/"
    assert source["host_key"] == ssh.public_text()
    assert done(api.post(path + "test/")).json()["fingerprint"].startswith("SHA256:")
    assert "refused the login" in problem(api.post(path + "test/", {"password": "wrong"}))[1]

    other = {"host_key": ssh.public_text("other")}
    assert problem(api.patch(path, other))[0] == "password"
    done(api.patch(path, other | {"password": ssh.PASSWORD}))
    seen = sshd.passwords_seen()
    assert "not the pinned" in problem(api.get(path + "directory/"))[1]
    assert sshd.passwords_seen() == seen
    done(api.patch(path, {"host_key": "", "password": ssh.PASSWORD}))
    done(api.get(path + "directory/"))


@pytest.mark.slow
def test_a_private_key_comes_from_variables_and_stays_secret(api, actor, sftp_server):
    entry = {
        "url": sftp_server.url.replace(f":{ssh.PASSWORD}", ""),
        "private_key_env": "KEY",
        "password_env": "PHRASE",
    }
    key = ssh.private_text(passphrase="sesame", form="PKCS8")
    assert "KEY is not set" in problem(apply(api, **entry))[1]
    assert "passphrase" in problem(apply(api, {"KEY": key, "PHRASE": "wrong"}, **entry))[1]
    done(apply(api, {"KEY": key, "PHRASE": "sesame"}, **entry))
    stored = find_source(actor, "drop")
    assert exported(api) == {"name": "drop", "host_key": ssh.public_text(), **entry}
    for environment in {}, {"KEY": key, "PHRASE": "sesame"}:
        done(apply(api, environment, **exported(api)))
        assert find_source(actor, "drop").encrypted_private_key == stored.encrypted_private_key

    path = f"sources/{stored.pk}/"
    done(api.post(path + "test/"))
    assert b"PRIVATE" not in api.get(path).content + stored.encrypted_private_key.encode()
    assert problem(api.patch(path, {"user": "other"}))[0] == "private_key"
    assert not done(api.patch(path, {"password": ssh.PASSWORD})).json()["has_private_key"]
    done(api.post(path + "test/"))
