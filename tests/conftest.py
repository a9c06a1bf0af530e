"""Tests use real servers and commit for real. Each is isolated by a space of its own."""

import atexit

import pytest
from django.utils import timezone, translation
from hypothesis import settings

from tests.support.stores import Stores

# Plugins and test modules import models, so Django is set up before any of them is loaded.
_stores = Stores()
atexit.register(_stores.close)
_stores.configure_django()

pytest_plugins = [f"tests.support.{name}" for name in ["spaces", "sources", "instances", "jobs"]]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def stores():
    """PostgreSQL, migrated, and Redis."""
    _stores.start()
    return _stores


@pytest.fixture(autouse=True)
def _forget_language_and_zone():
    yield
    translation.deactivate()
    timezone.deactivate()
