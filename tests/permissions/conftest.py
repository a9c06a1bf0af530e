import pytest

from tests.support.grants import switch

SPACE = """
headrace: 1
tables:
  - {name: stg.open, columns: {id: integer}}
  - {name: stg.secret, columns: {id: integer}}
  - {name: dws.result, columns: {id: integer}}
"""


@pytest.fixture
def developer(api, apply_yaml, member):
    """A member of a space with three tables and both switches on."""
    apply_yaml(SPACE)
    switch(api)
    return member("developer")


@pytest.fixture
def theirs(api_as, developer):
    return api_as(developer)
