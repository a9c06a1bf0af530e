import pytest

from scheduling.models import Schedule
from tests.publishing.support import Side, production


@pytest.fixture
def dev(actor):
    return Side(actor)


@pytest.fixture
def prod(actor, outsider):
    yield production(actor, outsider)
    Schedule.objects.filter(job__space=outsider.space).update(due_at=None)
