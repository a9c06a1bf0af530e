from functools import partial

import pytest


@pytest.fixture
def headrace(live, api):
    """Runs a client command as the actor."""
    return partial(live.command, HEADRACE_URL=live.url, HEADRACE_TOKEN=api.token)
