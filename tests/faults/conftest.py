import pytest

from tests.support.instances import Installation, bare_environment


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    environment = bare_environment() | {"HEADRACE_LEASE_SECONDS": "3"}
    installation = Installation(tmp_path_factory.mktemp("faults"), environment)
    try:
        yield installation.start()
    finally:
        installation.stop()
