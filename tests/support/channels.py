"""Fixtures for channels that point at servers of the test's own."""

import socket

import pytest
from django.db.models.functions import Now

from alerts.channels.services import create_channel
from alerts.channels.specs import ChannelSpec
from alerts.delivery.sending import due_deliveries, send_next
from alerts.models import Delivery, Outlet
from tests.support import wait_until
from tests.support.receivers import ChatServer, MailServer


@pytest.fixture
def smtp():
    with MailServer() as server:
        yield server


@pytest.fixture
def chat():
    with ChatServer() as server:
        yield server


@pytest.fixture
def closed_port():
    """Refuses connections, and is held so that nobody else can listen on it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def mail_settings(port, **settings):
    usual = {"host": "127.0.0.1", "security": "none", "sender": "alerts@example.com"}
    return usual | {"port": port} | settings


@pytest.fixture
def new_channel(actor, smtp, chat):
    """Makes a channel that `smtp` or `chat` accepts, unless `settings` say otherwise."""

    def make(kind, name=None, language="en", **settings):
        usual = mail_settings(smtp.port) if "mail" in kind else chat.settings(kind)
        spec = ChannelSpec(
            name=name or kind, kind=kind, language=language, settings=usual | settings
        )
        return create_channel(actor, spec)

    yield make
    # A later test's tick must not send to ports that are no longer ours. An unreadable secret
    # fails a delivery before any connection is made.
    Delivery.objects.filter(space=actor.space).delete()
    actor.space.channels.update(encrypted_secrets={"url": "gone:"})


def deliver(space):
    """Send all that is due in the space, without the rests between a bot's messages.

    A live instance on the same stores may do some of the sending.
    """
    sending = Delivery.objects.filter(space=space, state="sending")
    due = due_deliveries().filter(space=space)

    def done():
        for key in set(due.values_list("channel__outlet", flat=True)):
            if not sending.filter(due_at__gt=Now()).exists():
                Outlet.objects.filter(key=key).update(free_at=Now())
            while send_next(key):
                pass
        return not (due | sending).exists()

    wait_until(done)
    return list(Delivery.objects.filter(space=space).order_by("pk"))
