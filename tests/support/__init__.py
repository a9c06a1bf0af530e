"""What tests share. Fixtures are in the modules that tests/conftest.py names."""

import os
import time
from pathlib import Path

import pytest

PASSWORD = "correct-horse-battery"
REPOSITORY = Path(__file__).resolve().parents[2]


def wait_until(predicate, seconds=90):
    """Return the predicate's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := predicate()):
        if time.monotonic() > deadline:
            pytest.fail(f"{predicate} was still false after {seconds} seconds")
        time.sleep(0.05)
    return value


def unavailable(name, reason):
    """For a server or browser that cannot be had: a user's tests are skipped, CI's fail."""
    give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    give_up(f"{name} is not available: {reason}")
