import pytest

from headrace.denylist.models import DenyRule
from headrace.spaces.models import User
from tests.support.grants import done

RULES = "/api/v1/deny-list/"


@pytest.fixture
def root(outsider, api_as):
    """A superuser's client. The list holds for all spaces, so it is put back afterwards."""
    User.objects.filter(pk=outsider.user.pk).update(is_superuser=True, is_staff=True)
    yield api_as(outsider)
    DenyRule.objects.filter(builtin="").delete()
    DenyRule.objects.update(enabled=True)


@pytest.fixture
def deny(root):
    return lambda network, **rule: done(root.post(RULES, {"network": network, **rule})).json()


def problem(reply):
    assert reply.status_code == 400, reply.content.decode()
    (found,) = reply.json()["problems"]
    return found["place"], found["message"]
