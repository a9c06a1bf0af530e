import pytest
from django.test import Client


@pytest.fixture
def client_as(stores):
    """A client with a user's session, or a visitor's given None."""

    def signed_in(user):
        client = Client()
        if user is not None:
            client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
        return client

    return signed_in


@pytest.fixture
def client(client_as, actor):
    return client_as(actor.user)
