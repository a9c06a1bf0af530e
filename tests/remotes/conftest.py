from dataclasses import replace

import pytest

from headrace.core.cancellation import Cancellation
from headrace.core.network import DenyList
from headrace.sources.addresses import read_url
from headrace.transfer.connectors import Address
from headrace.transfer.remotes import Entry, Sftp, Unusable, remote_classes
from tests.support import sshd

_PYFTPD = {
    "mlsd": {},
    "unix": {"mlsd": False},
    "dos": {"listing": "dos"},
    "explicit": {"tls": True},
    "implicit": {"tls": "implicit"},
}
_OTHERS = [pytest.param(name, marks=pytest.mark.slow) for name in ("vsftpd", "sftp_server")]


@pytest.fixture(params=[*_PYFTPD, *_OTHERS])
def server(request, make_ftp):
    if request.param in _PYFTPD:
        return make_ftp(**_PYFTPD[request.param])
    return request.getfixturevalue(request.param)


def remote_of(server, rules=(), **changes):
    address = Address(**read_url(server.url), deny_list=DenyList(rules))
    address = replace(address, **{"database": server.path, **changes})
    if address.kind == "sftp":
        return Sftp(address, sshd.public_text())
    return next(one for one in remote_classes() if one.kind == address.kind)(address)


def linked(server, **changes):
    return remote_of(server, **changes).connect(Cancellation())


def content(link, entry):
    received = bytearray()
    link.download(entry, received.extend)
    return bytes(received)


def mirror(link, path=""):
    """Each file's bytes, None for each directory, and the `Unusable` for the rest."""

    def value(entry: Entry | Unusable):
        if isinstance(entry, Unusable):
            return entry
        return None if entry.is_directory else content(link, entry)

    return {"/".join(entry.parts): value(entry) for entry in link.walk(path)}
