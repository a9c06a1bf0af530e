"""Plugs channels into the YAML document, and their deliveries into the tick."""

from alerts.channels.documents import SECTION
from alerts.delivery.dispatch import start_senders
from alerts.delivery.log import forget_old_deliveries
from alerts.models import Channel
from headrace.spaces import registry, secrets
from jobs.engine import tick

# Before the jobs, whose alerts name channels.
registry.sections.insert([one.key for one in registry.sections].index("jobs"), SECTION)
tick.duties += [start_senders, forget_old_deliveries]
secrets.register(Channel, "encrypted_secrets")
