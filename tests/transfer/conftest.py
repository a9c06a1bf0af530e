from contextlib import closing

import psycopg
import pytest

from tests.transfer.support import ZONE, Target


@pytest.fixture(scope="module")
def _receiver(stores):
    options = f"-c TimeZone={ZONE}"
    with closing(psycopg.connect(stores.url_of("postgres"), options=options)) as connection:
        yield connection


@pytest.fixture
def target(_receiver):
    yield Target(_receiver)
    _receiver.rollback()


@pytest.fixture(params=["mysql", "mariadb"])
def mysql_like(request):
    return request.getfixturevalue(f"{request.param}_source")
