import pytest

from tests.scheduling.chain import Chain


@pytest.fixture
def chain(bench):
    return Chain(bench)
