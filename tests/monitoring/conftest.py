import pytest

from jobs.engine.retention import forget_runs
from tests.support.runs import JOB


@pytest.fixture
def new_job(actor, apply_yaml):
    def make(name):
        apply_yaml(JOB.replace("daily_sales", name))
        return actor.space.jobs.get(name=name)

    yield make
    forget_runs(actor.space.runs.all())


@pytest.fixture
def job(new_job):
    return new_job("sales")
