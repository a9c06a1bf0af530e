import pytest

from tests.support.spaces import session_of


@pytest.fixture
def client_as(stores):
    return session_of


@pytest.fixture
def client(client_as, actor):
    return client_as(actor.user)
