"""What is refused before anything is touched. No server is needed."""

import errno
import io
import os
import random
import resource
import shlex
import stat
import sys
import tarfile
import tracemalloc
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path

import pytest

from headrace import cli
from headrace.backup import archive, blobs, dumps, homes, keys, restoring
from headrace.backup.manifest import Keys, Manifest
from headrace.cli import backups
from headrace.core.errors import HeadraceError
from headrace.files.folders.disk import DiskStore
from headrace.files.folders.places import Place
from headrace.local.home import Home, id_of_key, new_encryption_key
from headrace.spaces import secrets
from tests.backup import contents_of

KEYS = Keys(secret_key="signing", encryption_keys=[new_encryption_key(), new_encryption_key()])
BLOB = f"ab/{'c' * 30}"


def tar_of(name=BLOB, kind=tarfile.REGTYPE):
    packed, entry = io.BytesIO(), tarfile.TarInfo(name)
    entry.type, entry.linkname = kind, "../outside"
    with tarfile.open(fileobj=packed, mode="w") as stream:
        stream.addfile(entry)
    return packed.getvalue()


def write(path, carried=KEYS, **members):
    usual = {archive.METADATA: b"m", archive.WAREHOUSE: b"w", archive.GRANTS: b""}
    with archive.writing(path) as writer:
        for name, content in (usual | {archive.FILES: tar_of()} | members).items():
            with writer.add(name) as member:
                member.write(content)
        writer.describe(manifest_with(carried))
    return path


def manifest_with(carried):
    return Manifest(
        release="1",
        taken_at=datetime.now(UTC),
        postgres_major=15,
        installation="abcd1234",
        tables=3,
        files=1,
        keys=carried,
        needed_keys=[id_of_key(KEYS.encryption_keys[1])],
    )


@pytest.fixture
def home(tmp_path, monkeypatch):
    """One with data, which is the only installation that the environment names."""
    for name in [name for name in os.environ if name.startswith("HEADRACE_")]:
        monkeypatch.delenv(name)
    home = Home(tmp_path / "home")
    monkeypatch.setenv("HEADRACE_HOME", str(home.path))
    with home.claimed():
        (home.path / "postgres" / "data").mkdir(parents=True)
        (home.path / "postgres" / "data" / "rows").write_text("precious")
    return home


@pytest.fixture
def headrace(home, monkeypatch, capsys):
    """Runs a command that must leave the home as it is, and gives what it printed."""
    monkeypatch.setattr(backups, "_clear_up_when_stopped", lambda: None)

    def run(*words, status=1):
        before = contents_of(home.path)
        monkeypatch.setattr(sys, "argv", ["headrace", *map(str, words)])
        assert cli.main() == status
        assert contents_of(home.path) == before
        return "".join(capsys.readouterr())

    return run


def test_only_its_owner_can_read_a_backup(tmp_path, headrace):
    path = write(tmp_path / "备份 1")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert "is whole" in headrace("restore", path, "--check", status=0)


def test_any_flipped_bit_and_any_cut_is_noticed(tmp_path):
    path, chance = write(tmp_path / "backup"), random.Random(1)
    whole = path.read_bytes()
    places = [
        *range(60),
        *range(len(whole) - 120, len(whole)),
        *chance.sample(range(len(whole)), 60),
    ]
    for place in places:
        flipped = bytearray(whole)
        flipped[place] ^= 1 << chance.randrange(8)
        for content in flipped, whole[:place]:
            path.write_bytes(content)
            causes = "damaged|cut short|has format|not a Headrace backup"
            with pytest.raises(HeadraceError, match=causes), archive.reading(path):
                pass


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda whole: whole[: len(whole) // 2], "is cut short"),
        (lambda whole: whole[:999] + b"x" + whole[1000:], "its checksum is wrong"),
        (lambda whole: whole.replace(b"format 1", b"format 2"), "has format 2"),
        (lambda whole: tar_of(), "is not a Headrace backup"),
        (lambda whole: b"", "is not a Headrace backup"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, headrace, spoil, cause):
    path = write(tmp_path / "backup")
    path.write_bytes(spoil(path.read_bytes()))
    assert cause in headrace("restore", path, "--replace")


def test_what_is_no_file_is_refused(tmp_path, headrace):
    assert "No such file" in headrace("restore", tmp_path / "absent")
    assert "is not a Headrace backup" in headrace("restore", tmp_path)


@pytest.mark.parametrize(
    "members",
    [
        {"../outside": b"x"},
        {archive.FILES: tar_of("../../../outside")},
        {archive.FILES: tar_of(f"{BLOB}/../../../../outside")},
        {archive.FILES: tar_of(kind=tarfile.SYMTYPE)},
        {archive.FILES: b"no tar"},
        {archive.GRANTS: b'["TABLE", ["a", "b"], null, "x", ["ALL; --"], false]\n'},
    ],
)
def test_an_entry_that_no_backup_has_is_refused(tmp_path, headrace, members):
    path = write(tmp_path / "backup", **members)
    assert "is not what a backup holds" in headrace("restore", path, "--replace")
    assert not list(tmp_path.rglob("outside"))


def test_a_home_with_data_or_a_running_one_is_refused(tmp_path, headrace, home):
    path = write(tmp_path / "backup")
    assert "add --replace" in headrace("restore", path)
    with home.claimed():
        assert "already running" in headrace("restore", path, "--replace")
        assert "Try again afterwards" in headrace("backup", tmp_path / "new")


def test_a_backup_does_not_go_into_an_earlier_postgresql(tmp_path, headrace):
    path = write(tmp_path / "backup")
    assert "the earlier 14" in headrace("restore", path, "--replace", "--postgres=14")


def test_protected_keys_need_their_passphrase(tmp_path, headrace, monkeypatch):
    path = write(tmp_path / "backup", keys.seal(KEYS, "口令 one"))
    assert KEYS.encryption_keys[0].encode() not in path.read_bytes()
    assert "--passphrase-env" in headrace("restore", path, "--replace")
    assert "is not set" in headrace("restore", path, "--replace", "--passphrase-env=UNSET")
    monkeypatch.setenv("WORDS", "口令 two")
    assert "passphrase is wrong" in headrace("restore", path, "--replace", "--passphrase-env=WORDS")
    monkeypatch.setenv("WORDS", "口令 one")
    assert shlex.split(
        headrace("restore", path, "--print-keys", "--passphrase-env=WORDS", status=0)
    ) == [
        "HEADRACE_SECRET_KEY=signing",
        f"HEADRACE_ENCRYPTION_KEYS={' '.join(KEYS.encryption_keys)}",
    ]


def test_a_lost_passphrase_costs_only_the_secrets(tmp_path, headrace):
    path = write(tmp_path / "backup", keys.seal(KEYS, "forgotten"))
    said = headrace("restore", path, "--replace", "--allow-missing", "--postgres=14")
    assert f"The key {id_of_key(KEYS.encryption_keys[1])} is missing" in said
    assert "the earlier 14" in said  # the step after the keys


def test_the_key_that_the_secrets_need_must_be_there(tmp_path, headrace, monkeypatch):
    lacking = f"need the key {id_of_key(KEYS.encryption_keys[1])}"
    without = write(tmp_path / "without", None)
    assert lacking in headrace("restore", without, "--replace")
    assert "without its keys" in headrace("restore", without, "--print-keys")
    monkeypatch.setenv("HEADRACE_ENCRYPTION_KEYS", KEYS.encryption_keys[0])  # it hides the backup's
    assert lacking in headrace("restore", write(tmp_path / "with"), "--replace")


def test_a_malformed_key_goes_into_neither_a_backup_nor_a_home(tmp_path, headrace, monkeypatch):
    path = write(tmp_path / "backup")
    monkeypatch.setenv("HEADRACE_ENCRYPTION_KEYS", f"{KEYS.encryption_keys[1]} cut-short")
    assert "is not a key" in headrace("restore", path, "--replace")
    assert "is not a key" in headrace("backup", tmp_path / "new")


def test_every_encrypted_field_is_named_so_that_a_backup_finds_it():
    assert {field.partition("_")[0] for _, field in secrets.fields} == {"encrypted"}


def test_a_backup_replaces_no_other_kind_of_file(tmp_path, headrace, home):
    assert "is not a backup" in headrace("backup", home.secrets.path)
    assert "No such file" in headrace("backup", tmp_path / "absent" / "backup")


def test_a_stopped_home_is_started_only_by_its_owner(tmp_path, headrace, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    assert "as its owner" in headrace("backup", tmp_path / "backup")


def test_a_backup_of_nothing_makes_no_home(tmp_path, headrace, monkeypatch):
    monkeypatch.setenv("HEADRACE_HOME", str(tmp_path / "mistyped"))
    assert "There is no database" in headrace("backup", tmp_path / "backup")
    assert [path.name for path in tmp_path.iterdir()] == ["home"]


def test_a_backup_without_room_keeps_the_one_before(tmp_path):
    path = write(tmp_path / "backup")
    before = contents_of(tmp_path)
    if (child := os.fork()) == 0:  # the limit would hold for every file of the test process
        try:
            resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
            write(path, **{archive.WAREHOUSE: bytes(200_000)})
        except HeadraceError as error:
            os._exit(0 if "cannot be written: File too large" in str(error) else 2)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    assert contents_of(tmp_path) == before


def test_files_pass_through_in_bounded_memory(tmp_path):
    original, copy = DiskStore("0" * 12, tmp_path / "a"), DiskStore("1" * 12, tmp_path / "b")
    files = []
    for megabytes in 24, 0:
        with original.writer() as blob:
            for number in range(megabytes):
                blob.write(bytes([number]) * (1 << 20))
            files.append(blobs.File(blob.finish().key, blob.size, "inbox/a"))
    lost = [files[0]._replace(size=5), files[0]._replace(blob=original.new_key())]
    tracemalloc.start()
    with archive.writing(tmp_path / "backup") as writer:
        with writer.add(archive.FILES) as member:
            outcomes = [whole for _, whole in blobs.write(original, iter(lost + files), member)]
        for name in archive.METADATA, archive.WAREHOUSE, archive.GRANTS:
            writer.add(name).close()
        writer.describe(manifest_with(None))
    with archive.reading(tmp_path / "backup") as opened:
        blobs.put_back(opened, copy)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert outcomes == [False, False, True, True]
    assert contents_of(copy.root / copy.owner) == contents_of(original.root / original.owner)
    assert peak < 12 << 20


@pytest.mark.parametrize(
    "url", ["postgresql://u:s%40cret@127.0.0.1/d", "postgresql://u@127.0.0.1/d?password=s%40cret"]
)
def test_no_password_is_in_an_argument(url):
    argument, variables = dumps.without_password(url)
    assert ("cret" in argument, variables) == (False, {"PGPASSWORD": "s@cret"})


def test_a_replaced_home_is_kept_whole_even_if_it_is_damaged(home):
    home.secrets.path.write_text("{damaged")
    before = contents_of(home.path)
    with homes.staging(home, replace=True) as staged:
        staged.secrets.update(secret_key="restored")
        aside = homes.put_in_place(staged, home)
    assert contents_of(aside) == before
    with home.claimed():
        assert home.secrets.read()["secret_key"] == "restored"
    assert not staged.path.exists()


def test_a_home_that_is_half_replaced_does_not_start(home, monkeypatch):
    def cut_off(names, source, target):
        raise SystemExit

    monkeypatch.setattr(homes, "_move", cut_off)
    with pytest.raises(SystemExit), homes.staging(home, replace=True) as staged:
        homes.put_in_place(staged, home)
    with pytest.raises(HeadraceError, match="restore --replace"), home.claimed():
        pass


@pytest.mark.parametrize("layout", ["plain", "linked", "nested"])
def test_restored_files_are_where_the_home_looks_for_them(tmp_path, home, monkeypatch, layout):
    if layout == "linked":
        (tmp_path / "large disk").mkdir()
        (home.path / "files").symlink_to("../large disk")
    if layout == "nested":
        monkeypatch.setenv("HEADRACE_FILE_STORE", str(home.path / "files" / "store"))
    (home.path / "files").mkdir(exist_ok=True)
    (home.path / "files" / "earlier").write_text("precious")
    monkeypatch.setattr(restoring, "_private_databases", lambda *_: nullcontext())
    monkeypatch.setattr(restoring, "_open", lambda *_: None)
    monkeypatch.setattr(
        restoring, "_fill", lambda opened, urls, store, *_: blobs.put_back(opened, store)
    )
    with archive.reading(write(tmp_path / "backup")) as opened:
        restoring.restore(home, opened, restoring.Options(print, replace=True))
    assert len(list(Place.current(home.path).open("").root.glob(f"*/{BLOB}"))) == 1
    [aside] = home.path.glob("replaced-*")
    assert (aside / "files" / "earlier").read_text() == "precious"


def test_a_home_whose_data_cannot_be_moved_stays_as_it_was(home, monkeypatch):
    (home.path / "files").mkdir()
    before, rename = contents_of(home.path), Path.replace

    def unless_mounted(path, target):
        if path == home.path / "files":
            raise OSError(errno.EBUSY, "busy")
        return rename(path, target)

    monkeypatch.setattr(Path, "replace", unless_mounted)
    with pytest.raises(OSError, match="busy"), homes.staging(home, replace=True) as staged:
        homes.put_in_place(staged, home)
    assert contents_of(home.path) == before
    assert not list(home.path.glob("replaced-*"))
