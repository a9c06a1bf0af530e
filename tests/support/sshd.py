"""OpenSSH's server on loopback. It runs without privileges, for an account that only it knows."""

import os
import shutil
import socket
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import pytest
from cryptography.hazmat.primitives import serialization as formats
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from headrace.local import programs
from headrace.local.processes import LOOPBACK, Service, free_port, unprivileged
from tests.support import unavailable

USER, PASSWORD = "etl", "ssh-pass-7391"
_PASSWORD_HASH = (
    "$6$headrace$QC0W5DxMSuJUPQ9SDTAXO3OndyYS4lEAeqToQQuuuj56VnbC"
    "svGXmS4In61F0ELZ2mwsBG9URl3tDmJPcdRTI/"
)
_MAKERS = {
    "ed25519": ed25519.Ed25519PrivateKey.generate,
    "ecdsa": lambda: ec.generate_private_key(ec.SECP256R1()),
    "rsa": lambda: rsa.generate_private_key(65537, 2048),
}


@cache
def _key(owner, kind):
    return _MAKERS[kind]()


def private_text(owner="user", kind="ed25519", passphrase="", form="OpenSSH"):
    lock = formats.BestAvailableEncryption(passphrase.encode()) if passphrase else None
    written = _key(owner, kind).private_bytes(
        formats.Encoding.PEM, getattr(formats.PrivateFormat, form), lock or formats.NoEncryption()
    )
    return written.decode()


def public_text(owner="server", kind="ed25519"):
    key = _key(owner, kind).public_key()
    return key.public_bytes(formats.Encoding.OpenSSH, formats.PublicFormat.OpenSSH).decode()


@cache
def _closed_port():
    """Bound, so that nothing else gets it, but not listening."""
    held = socket.socket()
    held.bind((LOOPBACK, 0))
    return held


def unreachable_login():
    address = {"host": LOOPBACK, "port": _closed_port().getsockname()[1]}
    return address | {"user": USER, "password": PASSWORD, "host_key": public_text()}


def _fetched(package, version):
    # Not `programs.fetched`: neither package has a program that answers to --version.
    prefix = programs.cache_folder() / f"{package}-{version}"
    try:
        programs._fetch(f"{package}={version}", prefix)
    except (OSError, subprocess.CalledProcessError) as error:
        unavailable(package, error)
    return prefix


class Sshd:
    def __init__(self, folder):
        self.folder, self.port, self.log = folder, free_port(), folder / "log"
        self.login = {"host": LOOPBACK, "port": self.port, "user": USER, "password": PASSWORD}
        options = unprivileged()
        user, group = options.get("user", os.getuid()), options.get("group", os.getgid())
        settings = [
            f"ListenAddress {LOOPBACK}:{self.port}",
            *(f"HostKey {folder}/host_{kind}" for kind in _MAKERS),
            f"AuthorizedKeysFile {folder}/authorized",
            f"SetEnv TMPDIR={folder}/tmp",
            "Subsystem sftp internal-sftp",
            *["StrictModes no", "PidFile none", "PerSourcePenalties no", "DisableForwarding yes"],
        ]
        files = {
            "config": "\n".join(settings),
            "passwd": f"{USER}:{_PASSWORD_HASH}:{user}:{group}::{folder}:/bin/sh",
            "group": f"{USER}:x:{group}:",
            "authorized": "\n".join(public_text("user", kind) for kind in _MAKERS),
            **{f"host_{kind}": private_text("server", kind) for kind in _MAKERS},
        }
        (folder / "tmp").mkdir()
        for name, text in files.items():
            (folder / name).write_text(text + "\n")
            (folder / name).chmod(0o600)
        for path in folder, *folder.iterdir():
            os.chown(path, user, group)
        options["env"] |= {
            "LD_PRELOAD": str(_fetched("nss_wrapper", "1.1") / "lib/libnss_wrapper.so"),
            "NSS_WRAPPER_PASSWD": str(folder / "passwd"),
            "NSS_WRAPPER_GROUP": str(folder / "group"),
        }
        [program, *_] = _fetched("openssh", "10.5").glob("*bin/sshd")
        command = [program, "-D", "-e", "-f", folder / "config"]
        self.service = Service("sshd", command, tag=str(folder / "config"), log=self.log, **options)

    def passwords_seen(self):
        return self.log.read_text().count(" password for ")


@pytest.fixture(scope="session")
def sshd():
    # Not pytest's own folder, which other users cannot enter.
    folder = Path(tempfile.mkdtemp(prefix="headrace-sshd-"))
    server = Sshd(folder)
    server.service.start()
    try:
        server.service.wait_until(lambda: "Server listening" in server.log.read_text())
        yield server
    finally:
        server.service.stop()
        shutil.rmtree(folder)
