import pytest

from tests.dependencies.chain import Chain


@pytest.fixture
def chain(actor, bench, apply_yaml):
    return Chain(actor, bench, apply_yaml)
